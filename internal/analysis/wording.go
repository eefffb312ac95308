package analysis

import (
	"fmt"
	"strings"
	"time"

	"github.com/log2span/log2span/internal/summary"
	"github.com/log2span/log2span/internal/termtext"
)

const (
	walMetric     = "etcd_disk_wal_fsync_duration_seconds"
	commitMetric  = "etcd_disk_backend_commit_duration_seconds"
	networkMetric = "etcd_network_peer_round_trip_time_seconds"
)

// wordings has what is true of a cause in any log. A title's %s is its main subject.
var wordings = [Causes]struct{ title, detail, next string }{
	WALSync: {
		"Slow disk under etcd: WAL syncs stalled",
		"No write commits while a sync runs, and reads queue behind the writes.",
		"Check " + walMetric + " (p99 should be under 10 ms), and the volume's latency, IOPS limit and other users.",
	},
	LeaderChange: {
		"etcd changed leader",
		"Nothing commits without a leader, and a write sent to the old one waits until it times out.",
		"Read the old leader's log just before the election: a restart, a slow disk or a lost network. Check etcd_server_leader_changes_seen_total.",
	},
	Defragmentation: {
		"etcd was being defragmented",
		"A member serves no read or write until its defragmentation ends.",
		"Find who runs it (etcdctl defrag, a cron job, an operator). Do one member at a time, with clients kept off it.",
	},
	Compaction: {
		"Requests waited while etcd compacted",
		"Compaction takes the store's lock for one batch after another; these waits began during one, on the same member.",
		"Check etcd_debugging_mvcc_db_compaction_pause_duration_milliseconds and " + commitMetric + ", and which keys are rewritten most.",
	},
	FrozenEtcd: {
		"etcd stood still",
		"The apiserver kept sending calls and etcd logged none of them as slow, though it prints any over 100 ms: it was not running, " +
			"or the calls did not reach it. An etcd log that was cut short, or that lacks the member in use, looks the same.",
		"Look on etcd's host for a paused VM or container, CPU throttling or swapping (a gap in its metrics, " +
			"container_cpu_cfs_throttled_seconds_total, /proc/pressure), then at the network from the apiserver.",
	},
	Paused: {
		"A whole process stood still: %s",
		"Nothing began or ended in it, and then requests with no wait in common ended together.",
		"Look on its host for a paused VM, CPU throttling or swapping: container_cpu_cfs_throttled_seconds_total, /proc/pressure, go_gc_duration_seconds.",
	},
	LargeRead: {
		"Large reads: %s", "",
		"Have the client use an informer, or pages (limit), selectors or resourceVersion=0. apiserver_storage_objects has each resource's count.",
	},
	SlowList: {
		"Slow lists: %s",
		"No smaller call to etcd was slow meanwhile, which points to the lists' size, but the log does not show it.",
		"Check apiserver_storage_objects and apiserver_response_sizes for the resource, or add etcd's log, which has the size of each slow range.",
	},
	Webhook: {
		"Slow webhook: %s", "",
		"Check the webhook's pods and the network to them, its timeoutSeconds and rules, and apiserver_admission_webhook_admission_duration_seconds.",
	},
	Response: {
		"Slow response writing: %s",
		"The apiserver had the answer, and spent this time encoding and sending it: a large response, a slow client or a slow network.",
		"Check apiserver_response_sizes, and the client's CPU and network. Pages and protobuf make responses smaller.",
	},
	Raft: {
		"etcd waited for raft or a read index, with no sign of why",
		"The log cannot tell disk from network here: it reports a WAL sync only above 1 s, and no such sync or election covers these waits.",
		"For the disk, check " + walMetric + " and " + commitMetric + "; for the network, " + networkMetric + ". A cluster of one member has no network to wait for.",
	},
	Backend: {
		"etcd waited inside its store, with no sign of why",
		"Small reads and writes were slow in steps that wait for the store's lock, and later writes queued behind them. " +
			"A database commit holds that lock, but the log cannot tell a slow commit from a lack of CPU.",
		"Check " + commitMetric + " (p99 should be under 25 ms), then CPU throttling and memory pressure on etcd's host.",
	},
	EtcdNoSteps: {
		"Requests were slow in etcd, which printed no steps for them",
		"The log cannot tell disk from network or CPU. etcd prints no trace for a write that fails, and none at all in the capnslog format.",
		"For the disk, check " + walMetric + " and " + commitMetric + "; for the network, " + networkMetric + ". etcd 3.4 prints steps with --logger=zap.",
	},
	EtcdWait: {
		"The apiserver waited for etcd", "",
		"For the disk, check " + walMetric + "; for the network, " + networkMetric + ", and etcd_request_duration_seconds on the apiserver.",
	},
	WatchCache: {
		"Reads waited for the watch cache to catch up", "",
		"Check apiserver_watch_cache_read_wait_seconds, and whether etcd's watches lag (etcd_debugging_mvcc_slow_watcher_total).",
	},
	APIServer: {
		`Time inside the apiserver, in "%s"`,
		"A step times the work before its name: reading the request, admission (with any webhook call under 500 ms), encoding or encryption.",
		"Check the apiserver's CPU and throttling, apiserver_admission_step_admission_duration_seconds and, with a KMS plugin, " +
			"apiserver_storage_transformation_duration_seconds.",
	},
	Component: {
		"Slow work outside API requests: %s", "",
		"Open the traces for their steps. A slow Reflector list usually waits for the apiserver, so read its log for the same time.",
	},
	Unexplained: {
		"Time that no printed step covers, in %s",
		"Logs leave out short steps, nested traces under 500 ms and the step that a request failed in.",
		"Run the apiserver with -v=4 (or, with text logging, --vmodule=trace=4) to print every step. If short steps add up, check CPU throttling.",
	},
}

// word fills in a finding's text.
func (a *Analyzer) word(f *Finding, t *tally) {
	w := wordings[f.Cause]
	f.Title, f.Next = w.title, w.next
	if strings.Contains(w.title, "%s") {
		subject := "unnamed"
		if len(f.Subjects) > 0 {
			if subject = f.Subjects[0].Name; 10*f.Subjects[0].Time < 8*f.Time {
				subject += " (" + termtext.Percent(float64(f.Subjects[0].Time)/float64(f.Time)) + " of it) and others"
			}
		}
		f.Title = fmt.Sprintf(w.title, subject)
	}

	var detail []string
	say := func(format string, args ...any) { detail = append(detail, fmt.Sprintf(format, args...)) }
	if t.requests > 0 {
		failed := ""
		if t.failed > 0 {
			failed = fmt.Sprintf(" (%d failed)", t.failed)
		}
		say("This held up %s%s for up to %s.", summary.Count(t.requests, "request"), failed, termtext.Duration(t.longest))
	}
	if t.stalls > 0 {
		which, layout := "One stall", "15:04:05.000"
		if a.report.Start.Format(time.DateOnly) != a.report.End.Format(time.DateOnly) {
			layout = time.DateOnly + " " + layout
		}
		if t.stalls > 1 {
			which = fmt.Sprintf("The longest of %d stalls", t.stalls)
		}
		say("%s lasted %s and released %d at once at %s.", which,
			termtext.Duration(time.Duration(t.worst.length())), t.worst.requests, utc(t.worst.end).Format(layout))
	}
	a.wordCause(f, t, say)
	if w.detail != "" {
		say("%s", w.detail)
	}
	if f.Cause >= Raft && f.Cause <= EtcdWait && 3*t.besideRead >= t.time {
		say("A large read was running during %s of this time, and may be behind it.", termtext.Percent(float64(t.besideRead)/float64(t.time)))
	}
	f.Detail = strings.Join(detail, " ")
}

// wordCause adds what these logs say of one cause in particular.
func (a *Analyzer) wordCause(f *Finding, t *tally, say func(string, ...any)) {
	etcdLogs, otherLogs := a.processes.count()
	if etcdLogs > 1 && len(f.Subjects) > 0 && f.Cause.shared() && f.Cause != Paused && f.Cause != EtcdWait && f.Cause != LeaderChange {
		say("The member most affected is %s.", f.Subjects[0].Name)
	}
	switch f.Cause {
	case WALSync:
		if syncs := a.seen[slowSync]; syncs.Count > 0 { // a filter can have left them all out
			say("etcd logged %s of up to %s.", summary.Count(syncs.Count, "slow fdatasync"), termtext.Duration(syncs.Longest))
		}
		if t.requests < minStall {
			say("With so few requests behind it, an etcd that was paused during the sync would look the same.")
		}
	case LargeRead, Response:
		if t.read.large() {
			say("The largest had %s.", t.read)
		}
		if worst := t.examples.Values(); f.Cause == Response && worst[0].item.list && worst[0].item.read.large() {
			f.Title = strings.Replace(f.Title, "writing", "writing for large lists", 1)
		}
		if f.Cause == LargeRead && otherLogs == 0 {
			f.Next = "Add the apiserver's log, which names the client. " + f.Next
		}
	case Webhook:
		if t.timedOut > 0 {
			f.Title = strings.Replace(f.Title, "Slow", "Slow or timed-out", 1)
			say("%s ended unanswered at a whole number of seconds, as a timeout does.", summary.Count(t.timedOut, "call"))
		}
	case Raft:
		if n := a.seen[lateHeartbeat].Count; n > 0 {
			say("The leader logged %s, which points to its disk or CPU.", summary.Count(n, "late heartbeat"))
		}
	case Backend:
		if steps := t.steps.top(&a.report, 1); len(steps) > 0 {
			say(`The largest part is in "%s".`, steps[0].Name)
		}
	case EtcdWait:
		if t.stalls > 0 && 3*t.released >= t.requests {
			f.Title += ", which stalled and then answered many calls at once"
		}
		switch {
		case etcdLogs == 0:
			say("The apiserver's log alone cannot tell a slow disk from the network, an election or a frozen etcd.")
			f.Next = "Add etcd's log for this time. " + f.Next
		case a.report.ClocksDisagree:
			say("etcd's log seems to be in another time zone, so it could not be matched.")
			f.Next = "Give the apiserver's zone with --timezone. " + f.Next
		default:
			say("The etcd logs given do not show this time, so they cannot tell why. They may cover another period or member, " +
				"or the calls timed out, or were held up in the network or in a paused apiserver.")
			f.Next = "Add every member's log for this time. " + f.Next
		}
	}
}

func (z size) String() string {
	var parts []string
	if z.keys > 0 {
		parts = append(parts, summary.Count(z.keys, "object"))
	}
	if z.bytes > 0 {
		parts = append(parts, termtext.Bytes(z.bytes))
	}
	return strings.Join(parts, " and ")
}

func (a *Analyzer) notes() []string {
	notes := []string{
		"Logs hold only requests above a threshold (etcd 100 ms, kube-apiserver 500 ms), so these are not the cluster's percentiles. " +
			"Slow time is time in which any of them was waiting, counted once.",
	}
	if n := a.report.Streams; n > 0 {
		notes = append(notes, fmt.Sprintf("Left out as long by design: %s (watch, log, exec or proxy).", summary.Count(n, "stream")))
	}
	if etcd, _ := a.processes.count(); a.processes.membersMissing() {
		notes = append(notes, fmt.Sprintf("The logs name %d etcd members but are those of %d; the cause may be on another.", len(a.processes.members), etcd))
	}
	if a.report.ClocksDisagree {
		notes = append(notes, "The apiserver's and etcd's logs seem to be in different time zones, so one stall may count twice; give --timezone.")
	}
	return notes
}
