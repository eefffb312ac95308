# Each alert is silent for the first 20 minutes of its series, and then fires. The named tests try the limits.
rule_files: [alerts.yaml]
evaluation_interval: 15s
tests:
  - interval: 1m
    input_series:
      - {series: 'log2span_events_total{instance="cp-1",kind="etcd-unreachable"}', values: 0x20 400+100x20}
    alert_rule_test:
      - {alertname: EtcdUnreachable, eval_time: 20m}
      - alertname: EtcdUnreachable
        eval_time: 25m
        exp_alerts:
          - exp_labels: {instance: cp-1, kind: etcd-unreachable, severity: critical}
            exp_annotations:
              summary: An apiserver on cp-1 keeps failing to connect to etcd.
      - {alertname: EtcdUnreachable, eval_time: 45m}
  - name: an outage with one attempt to connect in 150 s keeps firing
    interval: 30s
    input_series:
      - {series: 'log2span_events_total{instance="cp-1",kind="etcd-unreachable"}', values: 0x9 1x4 2x4 3x4 4x4 5x4 6x4}
    promql_expr_test:
      - expr: count_over_time(ALERTS{alertstate="firing"}[599s])
        eval_time: 19m30s
        exp_samples:
          - {labels: '{alertname="EtcdUnreachable",alertstate="firing",instance="cp-1",kind="etcd-unreachable",severity="critical"}', value: 40}
  - name: a restart of 15 s that two scrapes share, with its slow requests, fires nothing
    interval: 15s
    input_series:
      - {series: 'log2span_events_total{kind="etcd-unreachable"}', values: 0x80 300 400x160}
      - {series: 'log2span_slow_seconds_total{cause="member-down"}', values: 0x80 10 25x160}
    promql_expr_test: &nothing-fires
      - {expr: 'count_over_time(ALERTS{alertstate="firing"}[1h])', eval_time: 1h, exp_samples: []}
  - name: the same with a scrape a minute
    interval: 1m
    input_series:
      - {series: 'log2span_events_total{kind="etcd-unreachable"}', values: 0x20 300 400x40}
      - {series: 'log2span_slow_seconds_total{cause="member-down"}', values: 0x20 10 25x40}
    promql_expr_test: *nothing-fires
  - name: one restart of a node, with all that fails meanwhile, fires nothing
    interval: 1m
    input_series:
      - {series: 'log2span_events_total{kind="apiserver-started"}', values: 0x20 1x40}
      - {series: 'log2span_events_total{kind="member-started"}', values: 0x20 2x40}
      - {series: 'log2span_events_total{kind="no-leader"}', values: 0x20 42647x40}
      - {series: 'log2span_failure_seconds_total{cause="no-quorum"}', values: 0x20 10 40x40}
      - {series: 'log2span_failure_seconds_total{cause="restart"}', values: 0x20 10 40x40}
      - {series: 'log2span_failure_seconds_total{cause="aggregated-api"}', values: 0x20 60 120x40}
    promql_expr_test: *nothing-fires
  - interval: 1m
    input_series:
      - {series: 'log2span_failure_seconds_total{instance="cp-1",cause="no-quorum"}', values: 0x20 60+60x4 300x20}
    alert_rule_test:
      - {alertname: EtcdHasNoLeader, eval_time: 20m}
      - alertname: EtcdHasNoLeader
        eval_time: 22m
        exp_alerts:
          - exp_labels: {instance: cp-1, cause: no-quorum, severity: critical}
            exp_annotations:
              summary: etcd on cp-1 has had no leader for over a minute. See which members are down.
      - {alertname: EtcdHasNoLeader, eval_time: 31m}
  - name: a crash loop at the kubelet's slowest keeps firing
    interval: 1m
    input_series:
      - {series: 'log2span_events_total{instance="cp-1",kind="apiserver-started"}', values: 0x20 1x5 2x5 3x5 4x5 5x5 6x5 7x5 8x5}
    alert_rule_test:
      - {alertname: ControlPlaneKeepsRestarting, eval_time: 38m}
      - alertname: ControlPlaneKeepsRestarting
        eval_time: 62m
        exp_alerts:
          - exp_labels: {instance: cp-1, kind: apiserver-started, severity: critical}
            exp_annotations:
              summary: An apiserver or etcd on cp-1 has started four times in half an hour.
  - interval: 1m
    input_series:
      - {series: 'log2span_failure_seconds_total{instance="cp-1",cause="kms"}', values: 0x20 60+60x20}
    alert_rule_test:
      - {alertname: ControlPlaneKeepsFailing, eval_time: 24m}
      - alertname: ControlPlaneKeepsFailing
        eval_time: 27m
        exp_alerts:
          - exp_labels: {instance: cp-1, cause: kms, severity: warning}
            exp_annotations:
              summary: The logs on cp-1 have shown the failure kms for over five minutes.
  - name: a member that refuses writes, long after it raised the alarm
    interval: 1m
    input_series:
      - {series: 'log2span_events_total{instance="cp-1",kind="apply-failed"}', values: 0x20 9+9x20}
    alert_rule_test:
      - alertname: EtcdAlarm
        eval_time: 40m
        exp_alerts:
          - exp_labels: {instance: cp-1, kind: apply-failed, severity: critical}
            exp_annotations:
              summary: etcd has raised an alarm, and refuses writes.
  - name: three changes of leader and two slow syncs fire nothing
    interval: 1m
    input_series:
      - {series: 'log2span_events_total{kind="leader-changed"}', values: 0x20 1x4 2x4 3x30}
      - {series: 'log2span_events_total{kind="slow-fdatasync"}', values: 0x20 2x40}
    promql_expr_test: *nothing-fires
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
