{{- if not .Values.existingSecret }}
{{- if and (hasPrefix "glsh_enrol_" (toString .Values.token)) (not .Values.name) (not .Values.env.GOLIASH_AGENT_NAME) }}
{{- fail "with an enrolment token, set name to this cluster's name" }}
{{- end }}
apiVersion: v1
kind: Secret
metadata:
  {{- include "goliash-agent.metadata" . | nindent 2 }}
data:
  token: {{ required "set token, or existingSecret" .Values.token | b64enc }}
{{- end }}
