apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: {{ .Release.Name }}-write
  labels: &labels
    app.kubernetes.io/name: {{ .Chart.Name }}
    app.kubernetes.io/instance: {{ .Release.Name }}
    app.kubernetes.io/component: write
    app.kubernetes.io/version: {{ quote .Chart.AppVersion }}
    app.kubernetes.io/part-of: memberlist
spec:
  replicas: 2
  selector: {matchLabels: *labels}
  template:
    metadata: {labels: *labels}
    spec:
      containers:
        - {name: loki, image: "grafana/loki:{{ .Chart.AppVersion }}"}
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: {{ .Release.Name }}-backend
  labels: &labels
    app.kubernetes.io/name: {{ .Chart.Name }}
    app.kubernetes.io/instance: {{ .Release.Name }}
    app.kubernetes.io/component: backend
    app.kubernetes.io/version: {{ quote .Chart.AppVersion }}
    app.kubernetes.io/part-of: memberlist
spec:
  selector: {matchLabels: *labels}
  template:
    metadata: {labels: *labels}
    spec:
      containers:
        - {name: loki-sc-rules, image: "kiwigrid/k8s-sidecar:1.30.7"}
        - {name: loki, image: "grafana/loki:{{ .Chart.AppVersion }}"}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ .Release.Name }}-query-frontend
  labels: &labels
    app.kubernetes.io/name: {{ .Chart.Name }}
    app.kubernetes.io/instance: {{ .Release.Name }}
    app.kubernetes.io/component: query-frontend
    app.kubernetes.io/version: {{ quote .Chart.AppVersion }}
spec:
  selector: {matchLabels: *labels}
  template:
    metadata: {labels: *labels}
    spec:
      containers:
        - {name: query-frontend, image: "grafana/loki:{{ .Chart.AppVersion }}"}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ .Release.Name }}-gateway
  labels: &labels
    app.kubernetes.io/name: {{ .Chart.Name }}
    app.kubernetes.io/instance: {{ .Release.Name }}
    app.kubernetes.io/component: gateway
    app.kubernetes.io/version: {{ quote .Chart.AppVersion }}
spec:
  selector: {matchLabels: *labels}
  template:
    metadata: {labels: *labels}
    spec:
      containers:
        - {name: nginx, image: "nginxinc/nginx-unprivileged:1.29-alpine"}
