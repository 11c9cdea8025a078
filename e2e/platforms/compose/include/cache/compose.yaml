services:
  cache: { image: "redis:6" }
