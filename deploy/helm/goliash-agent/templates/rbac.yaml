{{- if .Values.rbac.create }}
{{- /* Roles outside the release's namespace carry its name, so that two releases never claim the same one. */}}
{{- $name := printf "%s:%s" .Release.Namespace (include "goliash-agent.name" .) }}
{{- $kind := .Values.rbac.namespaces | empty | ternary "ClusterRole" "Role" }}
{{- $collected := .Values.rbac.namespaces | default (list "") }}
{{- $all := $collected }}
{{- if and .Values.rbac.namespaces .Values.rbac.readGitOps }}
{{- $all = concat $collected (.Values.rbac.gitOpsNamespaces | default list) | uniq }}
{{- end }}
{{- range $namespace := $all }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $kind }}
metadata:
  name: {{ quote $name }}
  {{- with $namespace }}
  namespace: {{ quote . }}
  {{- end }}
rules:
  {{- if $.Values.rbac.readGitOps }}
  - apiGroups: [argoproj.io]
    resources: [applications]
    verbs: [get, list, watch]
  - apiGroups: [helm.toolkit.fluxcd.io]
    resources: [helmreleases]
    verbs: [get, list, watch]
  - apiGroups: [kustomize.toolkit.fluxcd.io]
    resources: [kustomizations]
    verbs: [get, list, watch]
  - apiGroups: [source.toolkit.fluxcd.io]
    resources: [gitrepositories, helmcharts, helmrepositories, ocirepositories]
    verbs: [get, list, watch]
  {{- end }}
  {{- if has $namespace $collected }}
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
  {{- if $.Values.rbac.readScanReports }}
  - apiGroups: [aquasecurity.github.io]
    resources: [vulnerabilityreports]
    verbs: [get, list]
  {{- end }}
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
