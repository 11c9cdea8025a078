name: second
services:
  web: { image: "web:2", labels: { team: b }, deploy: { labels: [c=d] } }
  replaced: !override { image: "replaced:2" }
  relabelled:
    labels: !override { new: label }
  trimmed:
    labels:
      gone: !reset null
    deploy: !reset {}
  removed: !reset null
  built:
    image: !reset null
  later: { image: "later:1" }
