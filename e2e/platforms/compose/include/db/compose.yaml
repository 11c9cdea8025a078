name: ignored
services:
  db: { image: "postgres:${VERSION}-${TAG}" }
