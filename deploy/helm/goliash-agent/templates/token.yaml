{{- if not .Values.existingSecret }}
apiVersion: v1
kind: Secret
metadata:
  {{- include "goliash-agent.metadata" . | nindent 2 }}
data:
  token: {{ required "set token, or existingSecret" .Values.token | b64enc }}
{{- end }}
