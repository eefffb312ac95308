package render

import (
	"github.com/log2span/log2span/internal/analysis"
)

const (
	walMetric     = "etcd_disk_wal_fsync_duration_seconds"
	commitMetric  = "etcd_disk_backend_commit_duration_seconds"
	networkMetric = "etcd_network_peer_round_trip_time_seconds"
	// kube-prometheus-stack drops container_cpu_cfs_throttled_seconds_total, and keeps this one.
	throttlingMetric = "container_cpu_cfs_throttled_periods_total"
	// The old name is deprecated in 1.34, which adds the new one, and hidden from 1.37.
	objectsMetric = "apiserver_resource_objects (apiserver_storage_objects before 1.34)"
)

// wordings has what is true of a cause in any log. A title's %s is its main subject.
var wordings = [analysis.Causes]struct{ title, detail, next string }{
	analysis.EtcdUnreachable: {
		"Outage: %s could not reach etcd",
		"A stopped etcd and a cut network look alike from there.",
		"See whether etcd was running at that address: its log, its container's restarts, and the node's OOM kills. If it was, check the network and any proxy between them.",
	},
	analysis.MemberDown: {
		"Requests hung or piled up as the etcd member %s went away or came back",
		"The member's clients move to the others and ask again for what they had, and calls that it had taken must time out.",
		"Find why it went: a rollout, a reboot or an OOM kill. If that was planned, move its clients off it first, and take one member at a time.",
	},
	analysis.MemberSlow: {
		"Slow disk or CPU on the etcd member %s",
		"The log cannot tell disk from CPU, since it reports a WAL sync only above 1 s.",
		"On that member check " + walMetric + " (p99 should be under 10 ms) and " + commitMetric + ", then CPU throttling.",
	},
	analysis.QuorumSlow: {
		"etcd waited for a quorum: the network between members, or most followers' disks",
		"The leader itself waited for raft, but sent its heartbeats on time, and no member's store was slow.",
		"Check " + networkMetric + " first, then " + walMetric + " on the followers.",
	},
	analysis.SlowSQL: {
		"kine's database was slow", "kine prints a statement from 1 s on.",
		"Check the database's disk, locks and size, and that kine's compaction keeps up.",
	},
	analysis.WALSync: {
		"Slow disk under the etcd member %s: WAL syncs stalled",
		"No write commits while a sync runs, and reads queue behind the writes.",
		"Check " + walMetric + " (p99 should be under 10 ms), and the volume's latency, IOPS limit and other users.",
	},
	analysis.LeaderChange: {
		"etcd changed leader",
		"Nothing commits without a leader, and a write sent to the old one waits until it times out.",
		"Read the old leader's log just before the election: a restart, a slow disk or a lost network. Check etcd_server_leader_changes_seen_total.",
	},
	analysis.Defragmentation: {
		"etcd was being defragmented",
		"A member serves no read or write until its defragmentation ends.",
		"Find who runs it (etcdctl defrag, a cron job, an operator). Do one member at a time, with clients kept off it.",
	},
	analysis.Compaction: {
		"Requests waited while etcd compacted",
		"Compaction takes the store's lock for one batch after another; these waits began during one, on the same member.",
		"Check etcd_debugging_mvcc_db_compaction_pause_duration_milliseconds and " + commitMetric + ", and which keys are rewritten most.",
	},
	analysis.FrozenEtcd: {
		"etcd stood still",
		"The apiserver kept sending calls and etcd logged none of them as slow, though it prints any over 100 ms: it was not running, " +
			"or the calls did not reach it. An etcd log that was cut short, or that lacks the member in use, looks the same.",
		"Look on etcd's host for a paused VM or container, CPU throttling or swapping (a gap in its metrics, " +
			throttlingMetric + ", /proc/pressure), then at the network from the apiserver.",
	},
	analysis.Paused: {
		"%s stood still, or got the CPU only in turns",
		"Nothing began or ended in it, and then requests with no wait in common did so together. Whatever step they were in seems slow.",
		"Look on its host for a paused VM, CPU throttling or swapping: " + throttlingMetric + ", /proc/pressure, go_gc_duration_seconds.",
	},
	analysis.LargeRead: {
		"Large reads: %s", "",
		"Have the client use an informer, or pages (limit), selectors or resourceVersion=0. " + objectsMetric + " has each resource's count.",
	},
	analysis.SlowList: {
		"Slow lists: %s",
		"No smaller call to etcd was slow meanwhile, and no line says why these were.",
		"Check " + objectsMetric + " and apiserver_response_sizes for the resource.",
	},
	analysis.Webhook: {
		"Slow webhook: %s", "",
		"Check the webhook's pods and the network to them, its timeoutSeconds and rules, and apiserver_admission_webhook_admission_duration_seconds.",
	},
	analysis.Response: {
		"Slow response writing: %s",
		"The apiserver had the answer, and spent this time encoding and sending it: a large response, a slow client or a slow network.",
		"Check apiserver_response_sizes, and the client's CPU and network. Pages and protobuf make responses smaller.",
	},
	analysis.APFQueue: {
		"Requests queued in priority and fairness",
		"Their priority level had no free seat.",
		"Give that client a FlowSchema of its own, or lower its rate. Check apiserver_flowcontrol_current_inqueue_requests and apiserver_flowcontrol_rejected_requests_total.",
	},
	analysis.Raft: {
		"etcd waited for raft or a read index, with no sign of why",
		"The log cannot tell disk from network here: it reports a WAL sync only above 1 s, and no such sync or election covers these waits.",
		"For the disk, check " + walMetric + " and " + commitMetric + "; for the network, " + networkMetric + ".",
	},
	analysis.Backend: {
		"etcd waited inside its store, with no sign of why",
		"Small reads and writes were slow in steps that wait for the store's lock, and later writes queued behind them. " +
			"A database commit holds that lock, but the log cannot tell a slow commit from a lack of CPU.",
		"Check " + commitMetric + " (p99 should be under 25 ms), then CPU throttling and memory pressure on etcd's host.",
	},
	analysis.EtcdNoSteps: {
		"Requests were slow in etcd, which printed no steps for them",
		"The log cannot tell disk from network or CPU. etcd prints no trace for a write that fails, and none at all in the capnslog format.",
		"For the disk, check " + walMetric + " and " + commitMetric + "; for the network, " + networkMetric + ". etcd 3.4 prints steps with --logger=zap.",
	},
	analysis.EtcdWait: {
		"The apiserver waited for etcd", "",
		"For the disk, check " + walMetric + "; for the network, " + networkMetric + ", and etcd_request_duration_seconds on the apiserver.",
	},
	analysis.WatchCache: {
		"Reads waited for the watch cache to catch up", "",
		"Check apiserver_watch_cache_read_wait_seconds, and whether etcd's watches lag (etcd_debugging_mvcc_slow_watcher_total).",
	},
	analysis.APIServer: {
		`Time inside the apiserver, in "%s"`,
		"A step times the work before its name: reading the request, admission (with any webhook call under 500 ms), encoding or encryption.",
		"Check the apiserver's CPU and throttling, apiserver_admission_step_admission_duration_seconds and, with a KMS plugin, " +
			"apiserver_storage_transformation_duration_seconds.",
	},
	analysis.Unexplained: {
		"Time that no printed step covers, in %s",
		"The logs cannot tell where it went: an audit event has no steps, and a block leaves out short ones and the one that it failed in.",
		"Check CPU throttling, and apiserver_request_duration_seconds against etcd_request_duration_seconds.",
	},
}
