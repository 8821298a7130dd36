# IBM publishes its redistributable Linux client for x86-64 only.
FROM --platform=linux/amd64 golang:1.26-bookworm AS build
# Unset, these take the defaults in install-mq-client.sh.
ARG MQ_VERSION
ARG MQ_URL
ARG MQ_SHA256
WORKDIR /src
COPY deploy/install-mq-client.sh deploy/
RUN deploy/install-mq-client.sh
COPY go.mod go.sum ./
RUN go mod download
COPY . .
ARG VERSION=dev
RUN go build -tags ibmmq -trimpath -ldflags "-s -X boqd/internal/cli.Version=$VERSION" -o /out/boqd ./cmd/boqd

FROM --platform=linux/amd64 debian:bookworm-slim
RUN apt-get update \
    && apt-get install -y --no-install-recommends ca-certificates tzdata \
    && rm -rf /var/lib/apt/lists/*
RUN useradd --uid 10001 --user-group --no-create-home --home-dir /tmp --shell /usr/sbin/nologin boqd \
    && install -d -o 10001 -g 0 -m 0770 /var/lib/boqd
COPY --from=build /opt/mqm /opt/mqm
COPY --from=build /out/boqd /usr/local/bin/boqd

# The MQ client writes its logs under /tmp, and the default database is /var/lib/boqd/boqd.db.
# That is not declared a volume: an anonymous one would pass the storage check and still be deleted with the container.
ENV HOME=/tmp \
    MQ_OVERRIDE_DATA_PATH=/tmp \
    XDG_STATE_HOME=/var/lib \
    BOQD_REQUIRE_DURABLE_STORAGE=1 \
    IbmMQReprocessing__Dashboard__Listen=:8080
USER 10001:10001
EXPOSE 8080
HEALTHCHECK --interval=30s --timeout=10s --start-period=10s CMD ["boqd", "health"]
ENTRYPOINT ["boqd"]
CMD ["run"]
