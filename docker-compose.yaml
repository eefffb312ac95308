# Jaeger, filled with the sample logs:    docker compose up
# Tempo and Grafana as well:              docker compose --profile tempo up
# Your own logs instead of the samples:   LOGS=/path/to/logs docker compose up
#
# Only Grafana asks for a password, and it is the default one, so ports are published on loopback only.
name: log2span

x-convert: &convert
  build:
    context: .
    dockerfile: deploy/Dockerfile
  volumes:
    - type: bind
      source: ${LOGS:-./testdata/samples}
      target: /logs
      read_only: true
      bind: {create_host_path: false}
  user: ${LOGS_USER:-65532:65532}
  cap_drop: [ALL]
  # For a backend that starts slowly. Span IDs come from content, so a second try adds no trace.
  restart: on-failure:3

services:
  jaeger:
    image: jaegertracing/jaeger:2.20.0
    command: [--config, /etc/jaeger/jaeger.yaml]
    environment:
      OTEL_TRACES_SAMPLER: always_off # no traces of Jaeger's own queries
    volumes:
      - ./deploy/compose/jaeger.yaml:/etc/jaeger/jaeger.yaml:ro
      - ./deploy/compose/jaeger-ui.json:/etc/jaeger/jaeger-ui.json:ro
    ports:
      - 127.0.0.1:16686:16686 # web UI and query API
      - 127.0.0.1:4317:4317 # OTLP over gRPC
      - 127.0.0.1:4318:4318 # OTLP over HTTP

  convert-to-jaeger:
    <<: *convert
    command: [convert, /logs, --endpoint, "http://jaeger:4317", --ui, "http://127.0.0.1:16686"]
    depends_on: [jaeger]

  tempo:
    profiles: [tempo]
    image: grafana/tempo:3.0.3
    command: [-target=all, -config.file=/etc/tempo.yaml]
    volumes:
      - ./deploy/compose/tempo.yaml:/etc/tempo.yaml:ro
    ports:
      - 127.0.0.1:3200:3200 # query API
      - 127.0.0.1:14317:4317 # OTLP over gRPC; Jaeger has the usual port

  grafana:
    profiles: [tempo]
    image: grafana/grafana:13.0.1
    # Log in as admin, with the password admin. Grafana supports anonymous users only as viewers, who may not use Explore.
    environment:
      GF_ANALYTICS_REPORTING_ENABLED: "false"
    volumes:
      - ./deploy/compose/grafana-datasources.yaml:/etc/grafana/provisioning/datasources/tempo.yaml:ro
    ports:
      - 127.0.0.1:3000:3000
    depends_on: [tempo]

  convert-to-tempo:
    <<: *convert
    profiles: [tempo]
    command: [convert, /logs, --endpoint, "http://tempo:4317"]
    depends_on: [tempo]
