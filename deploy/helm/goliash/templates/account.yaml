apiVersion: v1
kind: ServiceAccount
metadata:
  {{- include "goliash.metadata" . | nindent 2 }}
  annotations: {{ toJson .Values.serviceAccount.annotations }}
