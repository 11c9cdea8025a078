version: "3.9"
x-image: &image
  image: registry.test/shop:${TAG}
x-labels: &labels
  team: payments
  tier: web
x-base: &base
  <<: *image
  labels: *labels
x-other: &other
  image: other:1
  scale: 2

services:
  web:
    <<: *base
    labels:
      <<: *labels
      goliash.service: shop
      tier: front
  earlier-alias-wins:
    <<: [*base, *other]
  own-key-wins:
    image: own:2
    <<: *base
  whole: *other
  scalars:
    image: >-
      folded:1
    labels:
      number: 8080
      decimal: 1.10
      quoted: "1.10"
      flag: true
      word: yes
      nothing:
      with.dots/and-slash: "a: b # c"
