apiVersion: v2
name: csi-driver-nfs
description: A storage driver that comes last among its helpers
version: 1.0.0
appVersion: "4.11.0"
