# A fleet's agent: it sends a node's control-plane logs to the gateway that the
# cluster's name picks, so that all logs of a cluster meet in one connector.
# It needs no log2span component, so an existing Collector can do this.
#
#   CLUSTER=prod-1 NODE_NAME=cp-1 GATEWAYS='[gateway-0:4317, gateway-1:4317]' otelcol-log2span \
#     --feature-gates stanza.synchronousLogEmitter --config agent.yaml
#
# Without that gate, file_log can swap two batches of a file, and so cut a block.
receivers:
  file_log:
    include:
      - ${env:POD_LOGS:-/var/log/pods}/kube-system_etcd-*/etcd/*.log
      - ${env:POD_LOGS:-/var/log/pods}/kube-system_kube-apiserver-*/kube-apiserver/*.log
    resource:
      k8s.cluster.name: "${env:CLUSTER}"
    include_file_path: true
    include_file_record_number: true # so that lines sent again after a crash are read once
    preserve_trailing_whitespaces: true # a runtime may cut a long line after a space
    poll_interval: 1s # a gateway pays more for a request than for its lines
    start_at: beginning
    storage: file_storage
    retry_on_failure: {enabled: true, max_interval: 2s, max_elapsed_time: 0} # wait, never drop
  file_log/audit:
    include: ["${env:AUDIT_LOGS:-/var/log/kubernetes}/**/*audit.log"]
    resource:
      k8s.cluster.name: "${env:CLUSTER}"
      host.name: "${env:NODE_NAME:-unknown}" # the path is the same on every node
    operators:
      # An event's bodies can hold secrets, and need not leave the node.
      - type: regex_replace
        if: 'body contains "Object\":"'
        field: body
        regex: ',"(request|response)Object":.*,"requestReceivedTimestamp":'
        replace_with: ',"requestReceivedTimestamp":'
    max_log_size: 64MiB # they can also hold a whole list
    include_file_path: true
    include_file_record_number: true
    poll_interval: 1s
    start_at: beginning
    storage: file_storage
    retry_on_failure: {enabled: true, max_interval: 2s, max_elapsed_time: 0}

processors:
  memory_limiter: {check_interval: 1s, limit_mib: 200}

exporters:
  load_balancing:
    # The default key, the service, would part etcd from its apiserver.
    routing_key: attributes
    routing_attributes: [k8s.cluster.name]
    resolver:
      # Every agent must have the same list. For a headless Service use
      # dns: {hostname: NAME} instead.
      static:
        hostnames: ${env:GATEWAYS}
    # The files are the queue. With no other, a file's lines stay in order, and
    # its offset moves on only when a gateway has taken them.
    sending_queue: {enabled: false}
    protocol:
      otlp:
        timeout: 30s
        tls:
          insecure: ${env:GATEWAY_INSECURE:-false}
        sending_queue: {enabled: false}
        retry_on_failure: {enabled: false}

extensions:
  file_storage:
    directory: ${env:STATE_DIR:-/var/lib/otelcol-log2span}
    create_directory: true
    fsync: true # or a power cut can damage the stored positions

service:
  extensions: [file_storage]
  pipelines:
    logs: {receivers: [file_log, file_log/audit], processors: [memory_limiter], exporters: [load_balancing]}
