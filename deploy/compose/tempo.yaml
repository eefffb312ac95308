# Tempo as one process, set up for spans that are up to two years (17520h) old.
server:
  http_listen_port: 3200

distributor:
  receivers:
    otlp:
      protocols:
        grpc: {endpoint: "0.0.0.0:4317"}

# A span older than the slack is found by its ID but missed by search.
live_store:
  wal:
    ingestion_time_range_slack: 17520h

storage:
  trace:
    backend: local
    local: {path: /var/tempo/blocks}
    wal:
      path: /var/tempo/wal
      ingestion_time_range_slack: 17520h
    # Old spans are searched only in flushed blocks, so notice new blocks soon.
    blocklist_poll: 30s

query_frontend:
  search:
    max_duration: 17520h # by default one search covers a week

overrides:
  defaults:
    compaction:
      block_retention: 17520h # else a block of old spans expires at once
    ingestion:
      max_traces_per_user: 0 # this limit drops spans after acknowledging them

usage_report:
  reporting_enabled: false
