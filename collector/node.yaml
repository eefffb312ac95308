# One control-plane node: its etcd, kube-apiserver and audit logs go in, spans come out.
#
#   CLUSTER=prod-1 OTLP_ENDPOINT=tempo:4317 otelcol-log2span \
#     --feature-gates stanza.synchronousLogEmitter --config node.yaml
#
# Without that gate, file_log can swap two batches of a file, and so cut a block.
receivers:
  file_log:
    include:
      - ${env:POD_LOGS:-/var/log/pods}/kube-system_etcd-*/etcd/*.log
      - ${env:POD_LOGS:-/var/log/pods}/kube-system_kube-apiserver-*/kube-apiserver/*.log
      - ${env:AUDIT_LOGS:-/var/log/kubernetes}/**/*audit.log
    max_log_size: 64MiB # an audit event can hold a whole list
    resource:
      k8s.cluster.name: "${env:CLUSTER}"
    # No operator is needed: the connector reads the runtime's lines as they
    # are, and takes the pod and the node from the path.
    include_file_path: true
    include_file_record_number: true # so that lines sent again after a crash are read once
    preserve_trailing_whitespaces: true # a runtime may cut a long line after a space
    start_at: beginning
    storage: file_storage
    retry_on_failure: {enabled: true, max_interval: 2s, max_elapsed_time: 0} # wait, never drop

processors:
  memory_limiter: {check_interval: 1s, limit_mib: 400}

connectors:
  log2span:
    storage: file_storage
    max_held_spans: 100000

exporters:
  otlp_grpc:
    endpoint: ${env:OTLP_ENDPOINT}
    tls:
      insecure: ${env:OTLP_INSECURE:-false}
    sending_queue: {block_on_overflow: true, queue_size: 100, storage: file_storage}
    retry_on_failure: {max_elapsed_time: 0}

extensions:
  file_storage:
    directory: ${env:STATE_DIR:-/var/lib/otelcol-log2span}
    create_directory: true
    fsync: true # or a power cut can lose what was acknowledged

service:
  extensions: [file_storage]
  pipelines:
    logs: {receivers: [file_log], processors: [memory_limiter], exporters: [log2span]}
    traces: {receivers: [log2span], exporters: [otlp_grpc]}
