apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ .Release.Name }}-controller
  labels: &labels
    app.kubernetes.io/name: {{ .Chart.Name }}
    app.kubernetes.io/instance: {{ .Release.Name }}
    app.kubernetes.io/component: controller
    app.kubernetes.io/version: {{ quote .Chart.AppVersion }}
spec:
  selector: {matchLabels: *labels}
  template:
    metadata: {labels: *labels}
    spec:
      containers:
        - {name: controller, image: "quay.io/metallb/controller:v{{ .Chart.AppVersion }}"}
---
apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: {{ .Release.Name }}-speaker
  labels: &labels
    app.kubernetes.io/name: {{ .Chart.Name }}
    app.kubernetes.io/instance: {{ .Release.Name }}
    app.kubernetes.io/component: speaker
    app.kubernetes.io/version: {{ quote .Chart.AppVersion }}
spec:
  selector: {matchLabels: *labels}
  template:
    metadata: {labels: *labels}
    spec:
      tolerations: [{operator: Exists}]
      containers:
        - {name: frr, image: "quay.io/frrouting/frr:9.1.0"}
        - {name: frr-metrics, image: "quay.io/frrouting/frr:9.1.0"}
        - {name: reloader, image: "quay.io/frrouting/frr:9.1.0"}
        - {name: speaker, image: "quay.io/metallb/speaker:v{{ .Chart.AppVersion }}"}
