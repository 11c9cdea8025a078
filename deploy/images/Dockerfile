# The script `build` beside this file fills the context. Nothing is pulled.
FROM scratch AS base
ENV PATH=/usr/local/bin
USER 65532:65532

FROM base AS goliash-agent
COPY goliash-agent/ /
COPY --chown=65532:65532 empty/ /var/lib/goliash-agent/
ENV GOLIASH_DATA_DIR=/var/lib/goliash-agent TMPDIR=/var/lib/goliash-agent
VOLUME /var/lib/goliash-agent
HEALTHCHECK --interval=10s --start-period=30s CMD ["goliash-agent", "-healthcheck"]
ENTRYPOINT ["goliash-agent"]

FROM base AS goliash
COPY goliash/ /
COPY --chown=65532:65532 empty/ /var/lib/goliash/
# The database defaults to a file in the working folder. With TMPDIR there too, the root can be read-only.
WORKDIR /var/lib/goliash
ENV TMPDIR=/var/lib/goliash
VOLUME /var/lib/goliash
EXPOSE 8080
HEALTHCHECK --interval=10s --start-period=5m CMD ["goliash", "healthcheck"]
ENTRYPOINT ["goliash"]
CMD ["serve"]
