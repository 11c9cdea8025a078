# Lets the account in account.yaml read the image pull secrets of one namespace, for GOLIASH_READ_PULL_SECRETS=true.
# Kubernetes cannot limit this to pull secrets; add resourceNames to limit it to those that you name.
#   kubectl apply -n NAMESPACE -f rbac-pull-secrets.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: goliash-agent-pull-secrets
rules:
  - apiGroups: [""]
    resources: [secrets]
    verbs: [get]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: goliash-agent-pull-secrets
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: goliash-agent-pull-secrets
subjects:
  - kind: ServiceAccount
    name: goliash-agent
    namespace: goliash
