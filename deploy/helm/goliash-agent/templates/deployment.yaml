apiVersion: apps/v1
kind: Deployment
metadata:
  {{- include "goliash-agent.metadata" . | nindent 2 }}
spec:
  # A second agent would report the same targets again, and cannot share the data folder.
  replicas: 1
  strategy: {type: Recreate}
  selector:
    matchLabels:
      {{- include "goliash-agent.selector" . | nindent 6 }}
  template:
    metadata:
      labels:
        {{- include "goliash-agent.selector" . | nindent 8 }}
        {{- range $key, $value := .Values.podLabels }}
        {{ $key }}: {{ quote $value }}
        {{- end }}
      annotations: {{ toJson .Values.podAnnotations }}
    spec:
      serviceAccountName: {{ include "goliash-agent.name" . }}
      # They would be variables that start with GOLIASH_.
      enableServiceLinks: false
      securityContext: {{ toJson .Values.podSecurityContext }}
      imagePullSecrets: {{ toJson .Values.imagePullSecrets }}
      nodeSelector: {{ toJson .Values.nodeSelector }}
      tolerations: {{ toJson .Values.tolerations }}
      affinity: {{ toJson .Values.affinity }}
      containers:
        - name: goliash-agent
          image: {{ required "set image to the one that you built and pushed" .Values.image | quote }}
          resources: {{ toJson .Values.resources }}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          envFrom:
            {{- range .Values.envFromSecrets }}
            - secretRef: {name: {{ quote . }}}
            {{- end }}
          env:
            - {name: GOLIASH_SERVER_URL, value: {{ required "set serverUrl to the server's address" .Values.serverUrl | quote }}}
            # As a file, so that a new token needs no restart.
            - {name: GOLIASH_AGENT_TOKEN_FILE, value: /etc/goliash-agent/token/token}
            {{- with .Values.name }}
            - {name: GOLIASH_AGENT_NAME, value: {{ quote . }}}
            {{- end }}
            {{- with .Values.rbac.namespaces }}
            - {name: GOLIASH_AGENT_SCOPE, value: {{ join "," . | quote }}}
            {{- end }}
            - {name: GOLIASH_READ_PULL_SECRETS, value: {{ quote .Values.rbac.readPullSecrets }}}
            {{- range $name, $value := .Values.env }}
            - {name: {{ quote $name }}, value: {{ quote $value }}}
            {{- end }}
          livenessProbe:
            exec: {command: [goliash-agent, -healthcheck]}
            periodSeconds: 30
            timeoutSeconds: 5
          volumeMounts:
            - {name: data, mountPath: /var/lib/goliash-agent}
            - {name: token, mountPath: /etc/goliash-agent/token, readOnly: true}
            {{- if .Values.credentialsSecret }}
            - {name: credentials, mountPath: /etc/goliash-agent/credentials, readOnly: true}
            {{- end }}
            {{- range .Values.extraVolumeMounts }}
            - {{ toJson . }}
            {{- end }}
      volumes:
        - name: data
          {{- if .Values.existingClaim }}
          persistentVolumeClaim: {claimName: {{ quote .Values.existingClaim }}}
          {{- else }}
          emptyDir: {}
          {{- end }}
        - name: token
          secret: {secretName: {{ .Values.existingSecret | default (include "goliash-agent.name" .) | quote }}}
        {{- with .Values.credentialsSecret }}
        - name: credentials
          secret: {secretName: {{ quote . }}}
        {{- end }}
        {{- range .Values.extraVolumes }}
        - {{ toJson . }}
        {{- end }}
