# An agent for a whole swarm. Its swarm target needs no settings.
version: "3.8"

services:
  agent:
    image: ${GOLIASH_AGENT_IMAGE:?set it to the image that you pushed}
    environment:
      GOLIASH_SERVER_URL: ${GOLIASH_SERVER_URL:?set it to the server's address}
      GOLIASH_AGENT_TOKEN_FILE: /run/secrets/goliash-agent-token
      GOLIASH_AGENT_NAME: ${GOLIASH_AGENT_NAME:-}
      GOLIASH_AGENT_PLATFORM: swarm
      DOCKER_HOST: tcp://socket-proxy:2375
    secrets: [goliash-agent-token]
    volumes: ["data:/var/lib/goliash-agent"]
    networks: [default, socket]
    read_only: true
    cap_drop: [ALL]
    deploy:
      labels: {goliash.service: goliash-agent}

  # Access to a manager's socket amounts to root on every node. This passes on only reads of services, tasks, nodes and the swarm's id.
  socket-proxy:
    image: ${SOCKET_PROXY_IMAGE:-tecnativa/docker-socket-proxy:0.3.0}
    environment: {SERVICES: "1", TASKS: "1", NODES: "1", INFO: "1", EVENTS: "0"}
    volumes: ["${DOCKER_SOCKET:-/var/run/docker.sock}:/var/run/docker.sock:ro"]
    networks: [socket]
    deploy:
      labels: {goliash.service: socket-proxy}
      endpoint_mode: dnsrr
      placement:
        constraints: [node.role == manager]

networks:
  socket:
    internal: true

volumes:
  data:

secrets:
  goliash-agent-token:
    external: true
    name: ${GOLIASH_AGENT_SECRET:?set it to the secret that holds the token}
