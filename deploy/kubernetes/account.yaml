# The account that the agent runs as. It has no rights until rbac-cluster.yaml or rbac-namespace.yaml is applied.
apiVersion: v1
kind: Namespace
metadata:
  name: goliash
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: goliash-agent
  namespace: goliash
