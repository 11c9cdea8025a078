name: first
services:
  web: { image: "web:1", labels: [team=a, tier=web], deploy: { replicas: 2, labels: { a: b } } }
  replaced: { image: "replaced:1", labels: { old: label }, scale: 4 }
  relabelled: { image: "relabelled:1", labels: { old: label } }
  trimmed: { image: "trimmed:1", labels: { kept: a, gone: b }, deploy: { replicas: 5 } }
  removed: { image: "removed:1" }
  built: { image: "built:1", build: . }
  later: { labels: { early: label } }
---
services:
  second-document: { image: "second:1" }
