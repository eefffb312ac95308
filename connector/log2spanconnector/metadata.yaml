display_name: log2span Connector
type: log2span
scope_name: github.com/log2span/log2span/connector/log2spanconnector

status:
  class: connector
  stability:
    beta: [logs_to_traces]

tests:
  config:
    accept_loss: true

telemetry:
  metrics:
    connector_log2span_clusters:
      enabled: true
      stability: development
      description: Clusters that have state in the connector.
      unit: "{cluster}"
      sum: {value_type: int, monotonic: false}
    connector_log2span_damaged:
      enabled: true
      stability: development
      description: Lines and blocks that could not be converted whole. The Collector's log names each.
      unit: "{problem}"
      sum: {value_type: int, monotonic: true}
    connector_log2span_events:
      enabled: true
      stability: development
      description: Events of the control planes, by the attribute kind. One that several logs tell of counts once.
      unit: "{event}"
      sum: {value_type: int, monotonic: true}
    connector_log2span_evictions:
      enabled: true
      stability: development
      description: Streams and clusters that were closed early, because of max_streams or max_clusters.
      unit: "{eviction}"
      sum: {value_type: int, monotonic: true}
    connector_log2span_failure_time:
      enabled: true
      stability: development
      description: Time for which the logs show a failure, whether or not a request was slow, by the attribute cause.
      unit: s
      sum: {value_type: double, monotonic: true}
    connector_log2span_records:
      enabled: true
      stability: development
      description: Log records read.
      unit: "{record}"
      sum: {value_type: int, monotonic: true}
    connector_log2span_records_without_cluster:
      enabled: true
      stability: development
      description: Log records that lack the cluster attribute, and whose traces are therefore not joined.
      unit: "{record}"
      sum: {value_type: int, monotonic: true}
    connector_log2span_request_time:
      enabled: true
      stability: development
      description: Sum of the durations of all API requests, by the attributes client, verb and status.
      unit: s
      sum: {value_type: double, monotonic: true, async: true}
    connector_log2span_requests:
      enabled: true
      stability: development
      description: All API requests of audit logs and httplog lines, by the attributes client, verb and status. Beyond the top clients, client is other.
      unit: "{request}"
      sum: {value_type: int, monotonic: true, async: true}
    connector_log2span_requests_within:
      enabled: true
      stability: development
      description: Those requests that took at most the seconds in the attribute le, as the buckets of a histogram count them.
      unit: "{request}"
      sum: {value_type: int, monotonic: true, async: true}
    connector_log2span_slow_time:
      enabled: true
      stability: development
      description: Time in which a slow request was waiting, by the attribute cause.
      unit: s
      sum: {value_type: double, monotonic: true}
    connector_log2span_spans_dropped:
      enabled: true
      stability: development
      description: Spans that the next component refused for good or, without storage, had not taken by the end of shutdown.
      unit: "{span}"
      sum: {value_type: int, monotonic: true}
    connector_log2span_spans_held:
      enabled: true
      stability: development
      description: Spans that wait for a lagging stream, a join or the next component.
      unit: "{span}"
      sum: {value_type: int, monotonic: false}
    connector_log2span_spans_sent:
      enabled: true
      stability: development
      description: Spans that the next component accepted.
      unit: "{span}"
      sum: {value_type: int, monotonic: true}
    connector_log2span_streams:
      enabled: true
      stability: development
      description: Log streams that have state in the connector.
      unit: "{stream}"
      sum: {value_type: int, monotonic: false}
    connector_log2span_traces_ambiguous:
      enabled: true
      stability: development
      description: Traces of etcd that were given links, since several requests fit.
      unit: "{trace}"
      sum: {value_type: int, monotonic: true}
    connector_log2span_traces_duplicate:
      enabled: true
      stability: development
      description: Copies of a held trace that were dropped.
      unit: "{trace}"
      sum: {value_type: int, monotonic: true}
    connector_log2span_traces_early:
      enabled: true
      stability: development
      description: Traces whose wait for a lagging stream or a join was cut short, to bound memory.
      unit: "{trace}"
      sum: {value_type: int, monotonic: true}
    connector_log2span_traces_joined:
      enabled: true
      stability: development
      description: Traces of etcd that were given an apiserver parent.
      unit: "{trace}"
      sum: {value_type: int, monotonic: true}
    connector_log2span_traces_late:
      enabled: true
      stability: development
      description: Traces that came after their partners may have been sent.
      unit: "{trace}"
      sum: {value_type: int, monotonic: true}
