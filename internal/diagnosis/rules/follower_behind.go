package rules

import (
	"cmp"
	"slices"
	"time"

	"github.com/log2span/log2span/internal/diagnosis/model"
	"github.com/log2span/log2span/internal/kube"
	"github.com/log2span/log2span/internal/text"
)

// FollowerBehind is a member that lost raft messages, was too far behind to take writes, or had to be sent a snapshot.
var FollowerBehind = &Rule{
	ID: "follower-behind", Label: "member behind", Culprit: true, Detect: detectLag, Refine: refineLag,
	Words: Words{
		Phrase: "the lag of the etcd member", Of: "on",
		Title:  "The etcd member %s fell behind",
		Detail: "Its own clients wait until it has caught up, and the cluster has one member fewer to lose.",
		Next: "Give that member as fast a disk and as much CPU as the others, and more bandwidth on the peer port (2380). " +
			"To see how far behind it is, compare the raft indexes in `etcdctl endpoint status --cluster --write-out=table`.",
	},
}

const (
	// Each new member is sent a snapshot, so one is a finding only from longSnapshot on, or if it fails or comes again.
	longSnapshot = 10 * model.Second
	// dropGap is the longest pause between the lines of a buffer that stays full.
	dropGap = 10 * model.Second
)

// memberBehind returns the member that a line shows to be behind.
func memberBehind(e *model.Event) (Subject, bool) {
	if e.Kind == kube.SnapshotReceiving || e.Kind == kube.SnapshotReceived || e.Kind == kube.TooManyRequests || e.Detail == "receiving" {
		return Subject{Process: e.Process}, e.Process.IsEtcd()
	}
	return Subject{Process: e.Member}, e.Member != nil
}

// snapshots returns the times in which a member was being sent one. Its start and its end can be many minutes apart.
func snapshots(c *model.Cluster) []episode {
	all := episodes(c, c.EventsOf(kube.SnapshotSending, kube.SnapshotSent, kube.SnapshotFailed, kube.SnapshotReceiving, kube.SnapshotReceived), retryGap, memberBehind)
	for i := range all {
		s := &all[i]
		for _, e := range s.lines {
			s.Start = min(s.Start, e.End-e.Waited)
		}
		if last := s.lines[len(s.lines)-1]; last.Kind == kube.SnapshotReceiving {
			for _, e := range c.EventsIn(kube.PublishFailed, model.Interval{Start: s.End, End: model.Forever}, last.Process) {
				s.End = max(s.End, e.End)
			}
		}
	}
	return all
}

func detectLag(c *model.Cluster) (found []Condition) {
	add := func(s episode, outage bool) {
		// Messages to a member that is away are lost too, and that says no more than its absence.
		for _, a := range c.Away(s.Interval) {
			if a.Member == s.subject.Process && 2*a.Clip(s.Interval).Length() >= s.Length() && a.Length() > 0 {
				return
			}
		}
		waits := s.condition(false)
		waits.Process, waits.Places = s.subject.Process, model.InRaft|model.InOpaque
		found = append(append(found, s.condition(outage)), withCallers(waits)...)
	}
	for _, s := range snapshots(c) {
		add(s, s.Length() >= longSnapshot || slices.ContainsFunc(s.lines, func(e *model.Event) bool { return e.Kind == kube.SnapshotFailed }))
	}
	for _, s := range episodes(c, c.EventsOf(kube.MessagesDropped, kube.TooManyRequests), dropGap, memberBehind) {
		add(s, s.count >= minPersistent)
		if s.lines[0].Kind == kube.TooManyRequests {
			refused := failedFor(kube.ReasonTooManyRequests)
			refused.Subject, refused.Times, refused.Evidence = s.subject, model.Track{s.Widened(model.Second)}, s.lines
			found = append(found, refused)
		}
	}
	return found
}

func refineLag(w *Words, s *Summary) {
	if n := s.Count(kube.TooManyRequests); n > 0 {
		w.Say("It refused writes as too many requests %s, since it had not applied those before.", text.Count(n, "time"))
	}
	if n := s.Count(kube.MessagesDropped); n > 0 {
		w.Say("%s found the buffer full, and %s dropped.", text.Count(n, "raft message"), cmp.Or(text.IfKnown(n == 1, "was"), "were"))
	}
	if s.Count(kube.SnapshotFailed) > 0 {
		w.Say("A snapshot for it did not arrive%s.", s.Reasons(kube.SnapshotFailed))
	}
	if i := slices.IndexFunc(s.Cited, func(l Cited) bool { return l.Waited > 0 && l.Bytes > 0 }); i >= 0 {
		w.Say("It was sent a snapshot of %s, which took %s.", text.Bytes(s.Cited[i].Bytes), text.Duration(time.Duration(s.Cited[i].Waited)))
	} else if s.Count(kube.SnapshotSending)+s.Count(kube.SnapshotReceiving) > 0 {
		w.Say("It was sent a snapshot of the whole database.")
	}
	if s.Count(kube.SnapshotSending)+s.Count(kube.SnapshotReceiving)+s.Count(kube.SnapshotReceived) > 0 {
		w.Advise("Do not restart it while the snapshot is on its way. A defragmented database makes a smaller one.")
	}
}
