apiVersion: v2
name: loki
description: One program in several roles, half of them labelled as part of something else, behind an nginx
version: 1.0.0
appVersion: "3.5.3"
