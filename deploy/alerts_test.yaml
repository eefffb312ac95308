# Each alert is silent for the first 20 minutes of its series, and then fires.
rule_files: [alerts.yaml]
tests:
  - interval: 1m
    input_series:
      - {series: 'log2span_events_total{instance="cp-1",kind="etcd-unreachable"}', values: 0x20 50x20}
    alert_rule_test:
      - {alertname: EtcdUnreachable, eval_time: 20m}
      - alertname: EtcdUnreachable
        eval_time: 22m
        exp_alerts:
          - exp_labels: {instance: cp-1, kind: etcd-unreachable, severity: critical}
            exp_annotations:
              summary: An apiserver on cp-1 keeps failing to connect to etcd.
  - interval: 1m
    input_series:
      - {series: 'log2span_events_total{instance="cp-1",kind="alarm"}', values: 0x20 1x20}
    alert_rule_test:
      - {alertname: EtcdAlarm, eval_time: 20m}
      - alertname: EtcdAlarm
        eval_time: 22m
        exp_alerts:
          - exp_labels: {instance: cp-1, kind: alarm, severity: critical}
            exp_annotations:
              summary: etcd has raised an alarm, and refuses writes.
  - interval: 1m
    input_series:
      - {series: 'log2span_events_total{instance="cp-1",kind="leader-changed"}', values: 0x5 1x14 2+1x20}
    alert_rule_test:
      - {alertname: EtcdLeaderChangesOften, eval_time: 20m}
      - alertname: EtcdLeaderChangesOften
        eval_time: 30m
        exp_alerts:
          - exp_labels: {instance: cp-1, kind: leader-changed, severity: warning}
            exp_annotations:
              summary: etcd changed leader over three times in an hour.
  - interval: 1m
    input_series:
      - {series: 'log2span_events_total{instance="cp-1",kind="slow-fdatasync"}', values: 0x5 1x14 2+1x20}
    alert_rule_test:
      - {alertname: EtcdSlowDisk, eval_time: 20m}
      - alertname: EtcdSlowDisk
        eval_time: 30m
        exp_alerts:
          - exp_labels: {instance: cp-1, kind: slow-fdatasync, severity: warning}
            exp_annotations:
              summary: WAL syncs on cp-1 take over a second.
  - interval: 1m
    input_series:
      - {series: 'log2span_slow_seconds_total{instance="cp-1",cause="member-slow"}', values: 0+1x20 50+30x20}
    alert_rule_test:
      - {alertname: ControlPlaneSlow, eval_time: 20m}
      - alertname: ControlPlaneSlow
        eval_time: 35m
        exp_alerts:
          - exp_labels: {instance: cp-1, cause: member-slow, severity: warning}
            exp_annotations:
              summary: Requests wait for over a tenth of the time, with the cause member-slow.
  - interval: 1m
    input_series:
      - {series: 'log2span_lag_seconds{instance="cp-1"}', values: 1x20 60+60x20}
    alert_rule_test:
      - {alertname: Log2spanBehind, eval_time: 20m}
      - alertname: Log2spanBehind
        eval_time: 35m
        exp_alerts:
          - exp_labels: {instance: cp-1, severity: warning}
            exp_annotations:
              summary: The receiver is down or too slow. Mend it before the logs are rotated away.
  - interval: 1m
    input_series:
      - {series: 'log2span_gaps_total{instance="cp-1"}', values: 0x20 1x20}
    alert_rule_test:
      - {alertname: Log2spanLosesTraces, eval_time: 20m}
      - alertname: Log2spanLosesTraces
        eval_time: 22m
        exp_alerts:
          - exp_labels: {instance: cp-1, severity: warning}
            exp_annotations:
              summary: Logs were rotated away unread, or the receiver refuses spans.
  - interval: 1m
    input_series:
      - {series: 'log2span_logs{instance="cp-1"}', values: 2x20 0x20}
    alert_rule_test:
      - {alertname: Log2spanReadsNothing, eval_time: 20m}
      - alertname: Log2spanReadsNothing
        eval_time: 35m
        exp_alerts:
          - exp_labels: {instance: cp-1, severity: warning}
            exp_annotations:
              summary: No log matches, or one cannot be read. Check the patterns, the mounts and the UID.
  - interval: 1m
    input_series:
      - {series: 'log2span_state_failures_total{instance="cp-1"}', values: 0x20 1x20}
    alert_rule_test:
      - {alertname: Log2spanStateFails, eval_time: 20m}
      - alertname: Log2spanStateFails
        eval_time: 22m
        exp_alerts:
          - exp_labels: {instance: cp-1, severity: warning}
            exp_annotations:
              summary: The state cannot be written. Free its disk before a restart.
