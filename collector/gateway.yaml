# A fleet's gateway: it takes the logs of many clusters from agent.yaml, joins
# within each cluster, and sends the spans on.
#
#   LISTEN=10.0.0.5:4317 OTLP_ENDPOINT=tempo:4317 otelcol-log2span --config gateway.yaml
#
# STATE_DIR must outlast the process and belong to this gateway alone, as a StatefulSet's volume does.
receivers:
  otlp:
    protocols:
      grpc:
        endpoint: ${env:LISTEN:-localhost:4317}
        # Plain text, for agents with GATEWAY_INSECURE=true. Otherwise add
        # tls: {cert_file: FILE, key_file: FILE}

processors:
  # No batch processor: it would acknowledge logs that the connector then refuses.
  memory_limiter: {check_interval: 1s, limit_mib: 1800, spike_limit_mib: 300}

connectors:
  log2span:
    storage: file_storage
    cluster_attribute: k8s.cluster.name

exporters:
  otlp_grpc:
    endpoint: ${env:OTLP_ENDPOINT}
    tls:
      insecure: ${env:OTLP_INSECURE:-false}
    sending_queue: {block_on_overflow: true, queue_size: 100, storage: file_storage} # wait, never drop
    retry_on_failure: {max_elapsed_time: 0}

extensions:
  file_storage:
    directory: ${env:STATE_DIR:-/var/lib/otelcol-log2span}
    create_directory: true
    fsync: true # or a power cut can lose what was acknowledged

service:
  extensions: [file_storage]
  pipelines:
    logs: {receivers: [otlp], processors: [memory_limiter], exporters: [log2span]}
    traces: {receivers: [log2span], exporters: [otlp_grpc]}
