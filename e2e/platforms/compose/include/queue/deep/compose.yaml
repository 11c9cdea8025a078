services:
  queue: { image: "nats:${VERSION:-2.10}" }
