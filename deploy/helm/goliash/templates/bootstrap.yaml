apiVersion: v1
kind: ConfigMap
metadata:
  {{- include "goliash.metadata" . | nindent 2 }}
data:
  bootstrap.yaml: |
    {{- toYaml .Values.bootstrap | nindent 4 }}
