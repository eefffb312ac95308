# An OpenTelemetry Collector between "log2span follow" and a tracing backend.
# It uses only components of the standard distribution.
#
#   LISTEN=0.0.0.0:4317 OTLP_ENDPOINT=jaeger:4317 OTLP_INSECURE=true otelcol --config collector.yaml
#
# It has no batch processor and no queue on purpose. Either would acknowledge
# spans that only its memory holds; without them the acknowledgement is the
# backend's, and while that is down the spans wait in the nodes' logs.
receivers:
  otlp:
    protocols:
      grpc:
        endpoint: ${env:LISTEN:-localhost:4317}
        # Plain text. For https:// add tls: {cert_file: FILE, key_file: FILE}

processors:
  memory_limiter: {check_interval: 1s, limit_mib: 400, spike_limit_mib: 100}

exporters:
  otlp_grpc:
    endpoint: ${env:OTLP_ENDPOINT}
    tls:
      insecure: ${env:OTLP_INSECURE:-false}
    timeout: 10s # under log2span's 15 s, so that it hears of a failure
    sending_queue: {enabled: false}
    retry_on_failure: {enabled: false} # log2span retries

service:
  pipelines:
    traces: {receivers: [otlp], processors: [memory_limiter], exporters: [otlp_grpc]}
