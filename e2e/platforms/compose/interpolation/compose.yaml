name: shop_${COUNT}
services:
  plain: { image: "a:$TAG" }
  defaults:
    image: ${REGISTRY:-registry.test:5000}/a:${EMPTY:-2}${EMPTY-x}
  dashes:
    image: a:${UNSET-v4.1-3.0.2}
  nested:
    image: a:${UNSET:-${EMPTY:-$TAG}}
  alternative:
    image: a:1${TAG:+-set}${EMPTY:+-no}${EMPTY+-empty}${UNSET+-no}
  required:
    image: a:${TAG:?give a tag}
    deploy:
      replicas: ${COUNT}
  project:
    image: ${COMPOSE_PROJECT_NAME}/a:1
    scale: 0
  labelled:
    image: a@sha256:aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa
    labels:
      - price=$$5 or $${TAG}
      - rule=Host(`a.test`) && x=y
      - key-${COUNT}=${TAG}
      - unset=${UNSET}
      - bare
    deploy:
      labels:
        key-${COUNT}: not in keys
