services:
  web:
    extends: { file: base/services.yaml, service: app }
    labels: { tier: web }
  worker:
    extends: web
    image: worker:${TAG}
    scale: 2
  cron:
    extends: { service: worker }
    labels: !override [only=this]
