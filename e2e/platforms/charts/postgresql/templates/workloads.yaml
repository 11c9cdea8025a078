apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: {{ .Release.Name }}-primary
  labels: &labels
    app.kubernetes.io/name: {{ .Chart.Name }}
    app.kubernetes.io/instance: {{ .Release.Name }}
    app.kubernetes.io/component: primary
    app.kubernetes.io/version: {{ quote .Chart.AppVersion }}
spec:
  selector: {matchLabels: *labels}
  template:
    metadata: {labels: *labels}
    spec:
      containers:
        - {name: metrics, image: "bitnami/postgres-exporter:0.17.1"}
        - {name: postgresql, image: "bitnami/postgresql:{{ .Values.tag }}"}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ .Release.Name }}-pooler
  labels: &labels
    app.kubernetes.io/name: {{ .Chart.Name }}
    app.kubernetes.io/instance: {{ .Release.Name }}
    app.kubernetes.io/component: pooler
    app.kubernetes.io/version: {{ quote .Chart.AppVersion }}
spec:
  replicas: 2
  selector: {matchLabels: *labels}
  template:
    metadata: {labels: *labels}
    spec:
      containers:
        - {name: pgbouncer, image: "bitnami/pgbouncer:1.24.1"}
