services:
  app:
    extends: { file: labels.yaml, service: labelled }
    image: app:${TAG}
  unused: { image: "unused:1" }
