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
      - alert: EtcdHasNoLeader
        # An election, or the restart of a sole member, takes seconds.
        expr: increase(log2span_failure_seconds_total{cause="no-quorum"}[5m]) > 60
        labels: {severity: critical}
        annotations:
          summary: etcd on {{ $labels.instance }} has had no leader for over a minute. See which members are down.
      - alert: EtcdAlarm
        # Once raised, an alarm lasts until it is disarmed. Meanwhile a member logs only the writes that it refuses.
        expr: increase(log2span_events_total{kind=~"alarm|apply-failed"}[10m]) > 0
        labels: {severity: critical}
        annotations:
          summary: etcd has raised an alarm, and refuses writes.
      - alert: ControlPlaneKeepsRestarting
        # The kubelet waits up to five minutes before each start. k3s starts etcd twice for one restart.
        expr: increase(log2span_events_total{kind=~"apiserver-started|member-started"}[30m]) >= 4
        labels: {severity: critical}
        annotations:
          summary: An apiserver or etcd on {{ $labels.instance }} has started four times in half an hour.
      - alert: ControlPlaneKeepsFailing
        # A rollout of a webhook or of an aggregated API fails for a minute or two.
        expr: increase(log2span_failure_seconds_total{cause=~"certificate|aggregated-api|auth|conversion-webhook|kms|follower-behind"}[10m]) > 300
        labels: {severity: warning}
        annotations:
          summary: The logs on {{ $labels.instance }} have shown the failure {{ $labels.cause }} for over five minutes.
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
