# Lets the account in account.yaml read the workloads of one namespace. For each of the target's include_namespaces:
#   kubectl apply -n NAMESPACE -f rbac-namespace.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: goliash-agent
rules:
  # ReplicaSets and Jobs link a pod to its Deployment or CronJob.
  - apiGroups: [""]
    resources: [pods]
    verbs: [get, list, watch]
  - apiGroups: [apps]
    resources: [deployments, statefulsets, daemonsets, replicasets]
    verbs: [get, list, watch]
  - apiGroups: [batch]
    resources: [cronjobs, jobs]
    verbs: [get, list, watch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: goliash-agent
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: goliash-agent
subjects:
  - kind: ServiceAccount
    name: goliash-agent
    namespace: goliash
