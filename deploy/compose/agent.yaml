# An agent for this host's containers. Its docker target needs no settings.
name: goliash-agent
include: [socket-proxy.yaml]

services:
  agent:
    image: ${GOLIASH_AGENT_IMAGE:-goliash-agent:local}
    restart: unless-stopped
    environment:
      GOLIASH_SERVER_URL: ${GOLIASH_SERVER_URL:?set it to the server's address}
      GOLIASH_AGENT_TOKEN: ${GOLIASH_AGENT_TOKEN:?set it to the agent's token}
      GOLIASH_AGENT_NAME: ${GOLIASH_AGENT_NAME:-}
      DOCKER_HOST: tcp://socket-proxy:2375
    labels: {goliash.service: goliash-agent}
    volumes: ["data:/var/lib/goliash-agent"]
    networks: [default, socket]
    depends_on: [socket-proxy]
    read_only: true
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]

volumes:
  data:
