{{- if not .Values.postgresql.existingSecret }}
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  {{- include "goliash.metadata" . | nindent 2 }}
  annotations:
    helm.sh/resource-policy: keep
spec:
  accessModes: [ReadWriteOnce]
  {{- with .Values.persistence.storageClass }}
  storageClassName: {{ quote . }}
  {{- end }}
  resources:
    requests: {storage: {{ quote .Values.persistence.size }}}
{{- end }}
