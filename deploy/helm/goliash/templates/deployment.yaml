{{- $postgresql := .Values.postgresql.existingSecret }}
{{- $ingressUrl := and .Values.ingress.host (printf "%s://%s" (empty .Values.ingress.tlsSecret | ternary "http" "https") .Values.ingress.host) }}
{{- /* With SQLite no other pod could take over, so a drain would only put off the next start. */}}
{{- $drain := empty $postgresql | ternary 0 (int .Values.drainSeconds) }}
{{- if and (gt (int .Values.replicas) 1) (not $postgresql) }}
{{- fail "several replicas need PostgreSQL; set postgresql.existingSecret" }}
{{- end }}
apiVersion: apps/v1
kind: Deployment
metadata:
  {{- include "goliash.metadata" . | nindent 2 }}
spec:
  replicas: {{ .Values.replicas }}
  {{- if $postgresql }}
  strategy:
    type: RollingUpdate
    rollingUpdate: {maxUnavailable: 0}
  {{- else }}
  # SQLite's volume serves one node at a time.
  strategy: {type: Recreate}
  {{- end }}
  selector:
    matchLabels:
      {{- include "goliash.selector" . | nindent 6 }}
  template:
    metadata:
      labels:
        {{- include "goliash.selector" . | nindent 8 }}
        {{- range $key, $value := .Values.podLabels }}
        {{ $key }}: {{ quote $value }}
        {{- end }}
      # The bootstrap file is read only at a start, which a new checksum brings about.
      annotations: {{ merge (dict "checksum/bootstrap" (toJson .Values.bootstrap | sha256sum)) .Values.podAnnotations | toJson }}
    spec:
      serviceAccountName: {{ include "goliash.name" . }}
      # They would be variables that start with GOLIASH_.
      enableServiceLinks: false
      terminationGracePeriodSeconds: {{ add $drain 20 }}
      securityContext: {{ toJson .Values.podSecurityContext }}
      imagePullSecrets: {{ toJson .Values.imagePullSecrets }}
      nodeSelector: {{ toJson .Values.nodeSelector }}
      tolerations: {{ toJson .Values.tolerations }}
      affinity: {{ toJson .Values.affinity }}
      # The server has no rights in the cluster. The goliash-agent chart reads it.
      automountServiceAccountToken: false
      topologySpreadConstraints:
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels:
              {{- include "goliash.selector" . | nindent 14 }}
      containers:
        - name: goliash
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
            - {name: GOLIASH_BOOTSTRAP_FILE, value: /etc/goliash/bootstrap.yaml}
            {{- with .Values.publicUrl | default $ingressUrl }}
            - {name: GOLIASH_PUBLIC_URL, value: {{ quote . }}}
            {{- end }}
            {{- with $postgresql }}
            - {name: GOLIASH_DATABASE_URL, valueFrom: {secretKeyRef: {name: {{ quote . }}, key: url}}}
            - {name: GOLIASH_SECRET_KEY, valueFrom: {secretKeyRef: {name: {{ quote . }}, key: secret-key}}}
            {{- end }}
            - {name: GOLIASH_DRAIN, value: {{ $drain }}s}
            {{- range $name, $value := .Values.env }}
            - {name: {{ quote $name }}, value: {{ quote $value }}}
            {{- end }}
          ports:
            - {name: http, containerPort: 8080}
          # After an upgrade, a start can have the whole log to fold.
          startupProbe:
            httpGet: {path: /healthz, port: http}
            periodSeconds: 2
            failureThreshold: 300
          livenessProbe:
            httpGet: {path: /healthz, port: http}
            timeoutSeconds: 5
          readinessProbe:
            httpGet: {path: /readyz, port: http}
            periodSeconds: 5
            timeoutSeconds: 5
          volumeMounts:
            - {name: data, mountPath: /var/lib/goliash}
            - {name: bootstrap, mountPath: /etc/goliash, readOnly: true}
            {{- range .Values.extraVolumeMounts }}
            - {{ toJson . }}
            {{- end }}
      volumes:
        - name: data
          {{- if $postgresql }}
          emptyDir: {}
          {{- else }}
          persistentVolumeClaim: {claimName: {{ include "goliash.name" . }}}
          {{- end }}
        - name: bootstrap
          projected:
            sources:
              - configMap: {name: {{ include "goliash.name" . }}}
              {{- with .Values.bootstrapSecret }}
              - secret: {name: {{ quote . }}}
              {{- end }}
        {{- range .Values.extraVolumes }}
        - {{ toJson . }}
        {{- end }}
