apiVersion: v2
name: web-shop
description: Two workloads of its own, and a bundled Redis
version: 1.2.0
appVersion: "3.0.0"
