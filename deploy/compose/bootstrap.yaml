# Applied each time the server starts. What stands here is read-only in the interface.
environments:
  - name: local
targets:
  - name: this-host
    environment: local
    platform: docker
    poll_interval_seconds: 30
