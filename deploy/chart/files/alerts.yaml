# Prometheus rules for "log2span follow --listen".
# Check them with: promtool test rules deploy/alerts_test.yaml
groups:
  - name: control-plane
    rules:
      - alert: EtcdUnreachable
        # The number of failures says nothing: a restart of etcd brings hundreds. They must go on for about
        # a minute, which is "for" less the range. The range bridges gRPC's longest pause between attempts, 144 s.
        expr: increase(log2span_events_total{kind="etcd-unreachable"}[3m]) > 0
        for: 4m
        labels: {severity: critical}
        annotations:
          summary: An apiserver on {{ $labels.instance }} keeps failing to connect to etcd.
      - alert: EtcdAlarm
        expr: increase(log2span_events_total{kind="alarm"}[10m]) > 0
        labels: {severity: critical}
        annotations:
          summary: etcd has raised an alarm, and refuses writes.
      - alert: EtcdLeaderChangesOften
        # Not "> 3": increase extrapolates, so the three changes of a rolling restart come to a little more.
        expr: increase(log2span_events_total{kind="leader-changed"}[1h]) >= 4
        labels: {severity: warning}
        annotations:
          summary: etcd changed leader over three times in an hour.
      - alert: EtcdSlowDisk
        expr: increase(log2span_events_total{kind="slow-fdatasync"}[15m]) >= 3
        labels: {severity: warning}
        annotations:
          summary: WAL syncs on {{ $labels.instance }} take over a second.
      - alert: ControlPlaneSlow
        expr: rate(log2span_slow_seconds_total[5m]) > 0.1
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: Requests wait for over a tenth of the time, with the cause {{ $labels.cause }}.
  - name: log2span
    rules:
      - alert: Log2spanBehind
        expr: log2span_lag_seconds > 300
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: The receiver is down or too slow. Mend it before the logs are rotated away.
      - alert: Log2spanLosesTraces
        # A gap from before the start is counted before the first scrape.
        expr: >-
          increase(log2span_gaps_total[1h]) > 0
          or (log2span_gaps_total > 0 and time() - process_start_time_seconds < 3600)
          or increase(log2span_spans_rejected_total[1h]) > 0
        labels: {severity: warning}
        annotations:
          summary: Logs were rotated away unread, or the receiver refuses spans.
      - alert: Log2spanReadsNothing
        expr: log2span_logs == 0 or log2span_logs_unreadable > 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: No log matches, or one cannot be read. Check the patterns, the mounts and the UID.
      - alert: Log2spanStateFails
        expr: increase(log2span_state_failures_total[10m]) > 0
        labels: {severity: warning}
        annotations:
          summary: The state cannot be written. Free its disk before a restart.
