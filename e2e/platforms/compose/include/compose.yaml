include:
  - db/compose.yaml
  - path: [cache/compose.yaml, cache/override.yaml]
    env_file: cache/versions.env
  - path: queue/compose.yaml
services:
  web: { image: "web:${TAG}" }
  db: { labels: { from: the including file } }
