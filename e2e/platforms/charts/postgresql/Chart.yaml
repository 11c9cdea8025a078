apiVersion: v2
name: postgresql
description: A database and its pooler under one name label
version: 1.0.0
appVersion: "17.6.0"
