apiVersion: v1
kind: Service
metadata:
  {{- include "goliash.metadata" . | nindent 2 }}
spec:
  selector:
    {{- include "goliash.selector" . | nindent 4 }}
  ports:
    - {name: http, port: 8080, targetPort: http}
