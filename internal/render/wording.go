package render

import (
	"fmt"
	"strings"
	"time"

	"github.com/log2span/log2span/internal/analysis"
	"github.com/log2span/log2span/internal/text"
)

const (
	walMetric     = "etcd_disk_wal_fsync_duration_seconds"
	commitMetric  = "etcd_disk_backend_commit_duration_seconds"
	networkMetric = "etcd_network_peer_round_trip_time_seconds"
)

// wordings has what is true of a cause in any log. A title's %s is its main subject.
var wordings = [analysis.Causes]struct{ title, detail, next string }{
	analysis.WALSync: {
		"Slow disk under etcd: WAL syncs stalled",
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
			"container_cpu_cfs_throttled_seconds_total, /proc/pressure), then at the network from the apiserver.",
	},
	analysis.Paused: {
		"A whole process stood still: %s",
		"Nothing began or ended in it, and then requests with no wait in common ended together.",
		"Look on its host for a paused VM, CPU throttling or swapping: container_cpu_cfs_throttled_seconds_total, /proc/pressure, go_gc_duration_seconds.",
	},
	analysis.LargeRead: {
		"Large reads: %s", "",
		"Have the client use an informer, or pages (limit), selectors or resourceVersion=0. apiserver_storage_objects has each resource's count.",
	},
	analysis.SlowList: {
		"Slow lists: %s",
		"No smaller call to etcd was slow meanwhile, which points to the lists' size, but the log does not show it.",
		"Check apiserver_storage_objects and apiserver_response_sizes for the resource, or add etcd's log, which has the size of each slow range.",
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
		"Requests queued in priority and fairness, behind those of %s",
		"Their priority level had no free seat.",
		"Give that client a FlowSchema of its own, or lower its rate. Check apiserver_flowcontrol_current_inqueue_requests and apiserver_flowcontrol_rejected_requests_total.",
	},
	analysis.Raft: {
		"etcd waited for raft or a read index, with no sign of why",
		"The log cannot tell disk from network here: it reports a WAL sync only above 1 s, and no such sync or election covers these waits.",
		"For the disk, check " + walMetric + " and " + commitMetric + "; for the network, " + networkMetric + ". A cluster of one member has no network to wait for.",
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
	analysis.Component: {
		"Slow work outside API requests: %s", "",
		"Open the traces for their steps. A slow Reflector list usually waits for the apiserver, so read its log for the same time.",
	},
	analysis.Unexplained: {
		"Time that no printed step covers, in %s",
		"Logs leave out short steps, nested traces under 500 ms and the step that a request failed in.",
		"Run the apiserver with -v=4 (or, with text logging, --vmodule=trace=4) to print every step. If short steps add up, check CPU throttling.",
	},
}

// word fills in a finding's text.
func word(r *analysis.Report, f *analysis.Finding) {
	w := wordings[f.Cause]
	f.Title, f.Next = w.title, w.next
	if strings.Contains(w.title, "%s") {
		subject := "unnamed"
		if len(f.Subjects) > 0 {
			subject = f.Subjects[0].Name
			if 10*f.Subjects[0].Time < 8*f.Time {
				subject += " (" + text.Percent(float64(f.Subjects[0].Time)/float64(f.Time)) + " of it) and others"
			}
		}
		f.Title = fmt.Sprintf(w.title, subject)
	}

	var detail []string
	say := func(format string, args ...any) { detail = append(detail, fmt.Sprintf(format, args...)) }
	if f.Requests > 0 {
		failed := ""
		if f.Failed > 0 {
			failed = fmt.Sprintf(" (%d failed)", f.Failed)
		}
		say("This held up %s%s for up to %s.", text.Count(f.Requests, "request"), failed, text.Duration(f.Longest))
	}
	if f.Stalls > 0 {
		which, layout := "One stall", "15:04:05.000"
		if r.Start.Format(time.DateOnly) != r.End.Format(time.DateOnly) {
			layout = time.DateOnly + " " + layout
		}
		if f.Stalls > 1 {
			which = fmt.Sprintf("The longest of %d stalls", f.Stalls)
		}
		say("%s lasted %s and released %d at once at %s.", which,
			text.Duration(f.WorstStall.Length), f.WorstStall.Requests, f.WorstStall.End.Format(layout))
	}
	wordCause(r, f, say)
	if w.detail != "" {
		say("%s", w.detail)
	}
	if f.Cause >= analysis.Raft && f.Cause <= analysis.EtcdWait && 3*f.BesideRead >= f.Time {
		say("A large read was running during %s of this time, and may be behind it.", text.Percent(float64(f.BesideRead)/float64(f.Time)))
	}
	f.Detail = strings.Join(detail, " ")
}

// wordCause adds what these logs say of one cause in particular.
func wordCause(r *analysis.Report, f *analysis.Finding, say func(string, ...any)) {
	etcdLogs, otherLogs := r.EtcdLogs, r.OtherLogs
	if etcdLogs > 1 && len(f.Subjects) > 0 && f.Cause.Shared() && f.Cause != analysis.Paused && f.Cause != analysis.EtcdWait && f.Cause != analysis.LeaderChange {
		say("The member most affected is %s.", f.Subjects[0].Name)
	}
	switch f.Cause {
	case analysis.WALSync:
		if syncs := eventCount(r, "slow fdatasync"); syncs.Count > 0 { // a filter can have left them all out
			say("etcd logged %s of up to %s.", text.Count(syncs.Count, "slow fdatasync"), text.Duration(syncs.Longest))
		}
		if f.Requests < analysis.MinStall {
			say("With so few requests behind it, an etcd that was paused during the sync would look the same.")
		}
	case analysis.LargeRead, analysis.Response:
		if f.Read.Large() {
			say("The largest had %s.", size(f.Read))
		}
		if f.Cause == analysis.Response && f.LargeList {
			f.Title = strings.Replace(f.Title, "writing", "writing for large lists", 1)
		}
		if f.Cause == analysis.LargeRead && otherLogs == 0 {
			f.Next = "Add the apiserver's log, which names the client. " + f.Next
		}
	case analysis.Webhook:
		if f.TimedOut > 0 {
			f.Title = strings.Replace(f.Title, "Slow", "Slow or timed-out", 1)
			say("%s ended unanswered at a whole number of seconds, as a timeout does.", text.Count(f.TimedOut, "call"))
		}
	case analysis.Raft:
		if n := eventCount(r, "late heartbeat").Count; n > 0 {
			say("The leader logged %s, which points to its disk or CPU.", text.Count(n, "late heartbeat"))
		}
	case analysis.Backend:
		if f.Step != "" {
			say(`The largest part is in "%s".`, f.Step)
		}
	case analysis.EtcdWait:
		if f.Stalls > 0 && 3*f.Released >= f.Requests {
			f.Title += ", which stalled and then answered many calls at once"
		}
		switch {
		case etcdLogs == 0:
			say("The apiserver's log alone cannot tell a slow disk from the network, an election or a frozen etcd.")
			f.Next = "Add etcd's log for this time. " + f.Next
		case r.ClocksDisagree:
			say("etcd's log seems to be in another time zone, so it could not be matched.")
			f.Next = "Give the apiserver's zone with --timezone. " + f.Next
		default:
			say("The etcd logs given do not show this time, so they cannot tell why. They may cover another period or member, " +
				"or the calls timed out, or were held up in the network or in a paused apiserver.")
			f.Next = "Add every member's log for this time. " + f.Next
		}
	}
}

func size(z analysis.Size) string {
	var parts []string
	if z.Keys > 0 {
		parts = append(parts, text.Count(z.Keys, "object"))
	}
	if z.Bytes > 0 {
		parts = append(parts, text.Bytes(z.Bytes))
	}
	return strings.Join(parts, " and ")
}

func notes(r *analysis.Report) []string {
	notes := []string{
		"Logs hold only requests above a threshold (etcd 100 ms, kube-apiserver 500 ms), so these are not the cluster's percentiles. " +
			"Slow time is time in which any of them was waiting, counted once.",
	}
	if n := r.Streams; n > 0 {
		notes = append(notes, fmt.Sprintf("Left out as long by design: %s (watch, log, exec or proxy).", text.Count(n, "stream")))
	}
	if r.Members > r.EtcdLogs {
		notes = append(notes, fmt.Sprintf("The logs name %d etcd members but are those of %d; the cause may be on another.", r.Members, r.EtcdLogs))
	}
	if r.ClocksDisagree {
		notes = append(notes, "The apiserver's and etcd's logs seem to be in different time zones, so one stall may count twice; give --timezone.")
	}
	return notes
}

func eventCount(r *analysis.Report, name string) analysis.EventCount {
	for _, count := range r.Events {
		if count.Name == name {
			return count
		}
	}
	return analysis.EventCount{}
}

// wordAll fills in all the text of a report.
func wordAll(r *analysis.Report) {
	for i := range r.Findings {
		word(r, &r.Findings[i])
		wordEvidence(r.Findings[i].Evidence)
	}
	for _, incident := range r.Incidents {
		wordEvidence(incident.Members)
	}
	r.Notes = notes(r)
}

func wordEvidence(all []analysis.Evidence) {
	for i := range all {
		e := &all[i]
		if e.Term != "" {
			e.Text = strings.Join(strings.Fields(e.Member+" "+e.Name+" "+e.Leader), " ") + " at term " + e.Term
			continue
		}
		e.Text = e.Name + " took " + text.Duration(e.Duration)
		switch in := text.Duration(e.StepTime); {
		case e.Step == analysis.GapName:
			e.Text += ", " + in + " of it in no printed step"
		case e.Webhook != "":
			e.Text += ", " + in + " of it in " + e.Webhook
		case e.Step != "" && e.Step != e.Name:
			e.Text += fmt.Sprintf(`, %s of it in "%s"`, in, e.Step)
		}
		if e.Read.Large() {
			e.Text += ", for " + size(e.Read)
		}
		if e.Failure != "" {
			e.Text += ", and failed: " + e.Failure
		}
	}
}
