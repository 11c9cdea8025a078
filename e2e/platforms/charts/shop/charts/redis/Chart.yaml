apiVersion: v2
name: redis
version: 20.1.0
appVersion: "7.4.0"
