# Access to Docker's socket amounts to root on the host. This passes on only reads of containers, images and the engine's id.
services:
  socket-proxy:
    image: ${SOCKET_PROXY_IMAGE:-tecnativa/docker-socket-proxy:0.3.0}
    restart: unless-stopped
    environment: {CONTAINERS: "1", IMAGES: "1", INFO: "1", EVENTS: "0"}
    labels: {goliash.service: socket-proxy}
    volumes: ["${DOCKER_SOCKET:-/var/run/docker.sock}:/var/run/docker.sock:ro"]
    networks: [socket]

networks:
  socket:
    internal: true
