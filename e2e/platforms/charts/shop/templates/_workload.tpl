{{- define "workload" }}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ .root.Release.Name }}-{{ .name }}
  labels:
    helm.sh/chart: {{ printf "%s-%s" .root.Chart.Name .root.Chart.Version | replace "+" "_" | trunc 63 | trimSuffix "-" }}
    app.kubernetes.io/name: {{ .name }}
    app.kubernetes.io/instance: {{ .root.Release.Name }}
spec:
  selector:
    matchLabels: {run: {{ .name }}}
  template:
    metadata:
      labels: {run: {{ .name }}}
    spec:
      containers:
        - {name: {{ .name }}, image: "registry.example.com/shop/{{ .name }}:{{ .root.Chart.AppVersion }}"}
{{- end }}
