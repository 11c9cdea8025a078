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
        - {name: csi-provisioner, image: "registry.k8s.io/sig-storage/csi-provisioner:v5.2.0"}
        - {name: csi-resizer, image: "registry.k8s.io/sig-storage/csi-resizer:v1.13.1"}
        - {name: liveness-probe, image: "registry.k8s.io/sig-storage/livenessprobe:v2.15.0"}
        - {name: nfs, image: "registry.k8s.io/sig-storage/nfsplugin:v{{ .Chart.AppVersion }}"}
---
apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: {{ .Release.Name }}-node
  labels: &labels
    app.kubernetes.io/name: {{ .Chart.Name }}
    app.kubernetes.io/instance: {{ .Release.Name }}
    app.kubernetes.io/component: node
    app.kubernetes.io/version: {{ quote .Chart.AppVersion }}
spec:
  selector: {matchLabels: *labels}
  template:
    metadata: {labels: *labels}
    spec:
      tolerations: [{operator: Exists}]
      containers:
        - {name: liveness-probe, image: "registry.k8s.io/sig-storage/livenessprobe:v2.15.0"}
        - {name: node-driver-registrar, image: "registry.k8s.io/sig-storage/csi-node-driver-registrar:v2.13.0"}
        - {name: nfs, image: "registry.k8s.io/sig-storage/nfsplugin:v{{ .Chart.AppVersion }}"}
