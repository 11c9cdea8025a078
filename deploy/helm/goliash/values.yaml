# The image that you built and pushed, such as registry.example.com/goliash:0.1.0.
image: ""
# Where people and agents reach the server. The default is the ingress's address.
publicUrl: ""

# More than one needs PostgreSQL.
replicas: 1
# With PostgreSQL: how long a stopping pod serves on, so that the ingress has time to drop it.
drainSeconds: 10

postgresql:
  # A Secret with the keys url (postgres://...) and secret-key (openssl rand -hex 32). Without one, SQLite is used.
  existingSecret: ""

# SQLite's volume. It outlives the release.
persistence:
  size: 5Gi
  storageClass: ""

ingress:
  # Without a host there is no Ingress.
  host: ""
  className: ""
  tlsSecret: ""
  annotations: {}

# The bootstrap file's content, and a Secret whose keys become files beside it, for token_file and url_file.
bootstrap: {}
bootstrapSecret: ""

resources:
  requests: {cpu: 100m, memory: 128Mi}
  limits: {memory: 1Gi}

# More settings, such as {GOLIASH_LOG_FORMAT: json}, and the names of Secrets whose keys are settings.
env: {}
envFromSecrets: []

serviceAccount:
  # For a cloud identity, such as eks.amazonaws.com/role-arn.
  annotations: {}

imagePullSecrets: []
podLabels: {}
podAnnotations: {}
podSecurityContext:
  runAsNonRoot: true
  runAsUser: 65532
  fsGroup: 65532
  seccompProfile: {type: RuntimeDefault}
nodeSelector: {}
tolerations: []
affinity: {}
# Such as the file that GOLIASH_CA_FILE names.
extraVolumes: []
extraVolumeMounts: []
