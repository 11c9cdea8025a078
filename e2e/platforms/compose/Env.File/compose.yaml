services:
  target-wins: { image: "a:${TAG}" }
  derived: { image: "${IMAGE}" }
  quoted:
    image: a:${SPACED}
    labels: { single: "${SINGLE}", double: "${DOUBLE}", hash: "${HASH}" }
