apiVersion: v2
name: ingress-nginx
description: An ingress controller, and a 404 backend whose version looks newer
version: 1.0.0
appVersion: "1.4.0"
