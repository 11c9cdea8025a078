services:
  cache: { image: "redis:${VERSION}" }
