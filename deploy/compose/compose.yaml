# A server that shows this host's containers. Its log has the link that creates the first owner.
name: goliash
include: [socket-proxy.yaml]

services:
  goliash:
    image: ${GOLIASH_IMAGE:-goliash:local}
    restart: unless-stopped
    ports: ["127.0.0.1:8080:8080"]
    environment:
      GOLIASH_PUBLIC_URL: ${GOLIASH_PUBLIC_URL:-http://localhost:8080}
      GOLIASH_BOOTSTRAP_FILE: /etc/goliash/bootstrap.yaml
      DOCKER_HOST: tcp://socket-proxy:2375
    labels: {goliash.service: goliash}
    volumes:
      - data:/var/lib/goliash
      - ./bootstrap.yaml:/etc/goliash/bootstrap.yaml:ro
    networks: [default, socket]
    depends_on: [socket-proxy]
    read_only: true
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]
    stop_grace_period: 20s

volumes:
  data:
