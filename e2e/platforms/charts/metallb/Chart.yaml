apiVersion: v2
name: metallb
description: A speaker whose pod lists a routing daemon first
version: 1.0.0
appVersion: "0.15.2"
