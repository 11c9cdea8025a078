{{- if .Values.rbac.create }}
{{- /* Roles outside the release's namespace carry its name, so that two releases never claim the same one. */}}
{{- $name := printf "%s:%s" .Release.Namespace (include "goliash-agent.name" .) }}
{{- $kind := .Values.rbac.namespaces | empty | ternary "ClusterRole" "Role" }}
{{- range $namespace := .Values.rbac.namespaces | default (list "") }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $kind }}
metadata:
  name: {{ quote $name }}
  {{- with $namespace }}
  namespace: {{ quote . }}
  {{- end }}
rules:
  - apiGroups: [""]
    resources: [pods]
    verbs: [get, list, watch]
  # ReplicaSets and Jobs link a pod to its Deployment or CronJob.
  - apiGroups: [apps]
    resources: [deployments, statefulsets, daemonsets, replicasets]
    verbs: [get, list, watch]
  - apiGroups: [batch]
    resources: [cronjobs, jobs]
    verbs: [get, list, watch]
  {{- if $.Values.rbac.readNamespaces }}
  # In a Role this covers only the Role's own namespace, which cannot be listed.
  - apiGroups: [""]
    resources: [namespaces]
    verbs: {{ $namespace | empty | ternary "[get, list, watch]" "[get]" }}
  {{- end }}
  {{- if and $.Values.rbac.readNodes (empty $namespace) }}
  - apiGroups: [""]
    resources: [nodes]
    verbs: [list]
  {{- end }}
  {{- if $.Values.rbac.readPullSecrets }}
  - apiGroups: [""]
    resources: [secrets]
    verbs: [get]
    {{- with $.Values.rbac.pullSecretNames }}
    resourceNames: {{ toJson . }}
    {{- end }}
  {{- end }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $kind }}Binding
metadata:
  name: {{ quote $name }}
  {{- with $namespace }}
  namespace: {{ quote . }}
  {{- end }}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: {{ $kind }}
  name: {{ quote $name }}
subjects:
  - kind: ServiceAccount
    name: {{ include "goliash-agent.name" $ }}
    namespace: {{ quote $.Release.Namespace }}
{{- end }}
{{- end }}
