# The image that you built and pushed, such as registry.example.com/goliash-agent:0.1.0.
image: ""
serverUrl: ""
# An enrolment token or the agent's own, or else a Secret that holds it under the key token.
token: ""
existingSecret: ""
# With an enrolment token: the name of this cluster's agent and target.
name: ""

rbac:
  # false leaves the rights to you.
  create: true
  # Rights in only these namespaces, which an enrolled target then reads. Empty means the cluster.
  namespaces: []
  # Lets the agent read namespaces' labels, which can name an environment and an owner.
  readNamespaces: true
  # Lets the agent tell AKS, which has a calendar of its own, from other Kubernetes. Only with cluster-wide rights.
  readNodes: true
  # Lets the agent read Argo CD's and Flux's objects, which say where a workload is changed.
  readGitOps: true
  # With rights in only some namespaces: which of argocd and flux-system to read those objects in as well.
  gitOpsNamespaces: []
  # Lets the agent read Trivy Operator's vulnerability reports.
  readScanReports: true
  # Lets the agent check private registries with the pull secrets of running pods. Kubernetes cannot limit that
  # right to one type, so it covers every Secret in the namespaces above, unless pullSecretNames lists them.
  readPullSecrets: false
  pullSecretNames: []

# A Secret whose keys are credentials: a registry's host, or a target's credentials_ref. NAME.hosts lists where NAME may go.
credentialsSecret: ""
# A PersistentVolumeClaim for unsent snapshots. Without one they last as long as the pod.
existingClaim: ""

resources:
  requests: {cpu: 20m, memory: 64Mi}
  limits: {memory: 512Mi}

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
