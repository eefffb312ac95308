package rules

import (
	"github.com/log2span/log2span/internal/diagnosis/model"
	"github.com/log2span/log2span/internal/kube"
	"github.com/log2span/log2span/internal/text"
)

// NoSpace is an etcd that is over its quota, and refuses writes until its alarm is disarmed.
var NoSpace = &Rule{
	ID: "no-space", Label: "etcd full", Culprit: true, Detect: detectNoSpace, Refine: refineNoSpace,
	Words: Words{
		Phrase: "a full etcd database",
		Title:  "etcd's database is full, and it refuses writes",
		Detail: "It is over its quota (the alarm NOSPACE). " + noSpaceLimits,
		Next: "In this order: take a backup with `etcdctl snapshot save backup.db` and read the revision from `etcdctl endpoint status --write-out=json` " +
			"then drop the history with `etcdctl compaction --physical REVISION` " +
			"then, on one member at a time and the leader last, free the space with `etcdctl defrag --endpoints=MEMBER --command-timeout=5m` " +
			"and only then allow writes again with `etcdctl alarm disarm`. " +
			"If it is still nearly full, delete objects or raise --quota-backend-bytes (etcd suggests at most 8 GiB). " + findWriters,
	},
}

const (
	noSpaceLimits = "Reads go on. No line gives the size of each client's writes, so the logs cannot prove who filled it."
	findWriters   = "Stop what filled it. To see who writes most, run " + topWriters
)

func detectNoSpace(c *model.Cluster) []Condition {
	found := []Condition{failedFor(kube.ReasonNoSpace)}
	lines := c.EventsOf(kube.Alarm, kube.ApplyFailed, kube.RequestFailed)
	for _, s := range spells(c, lines, retryGap, func(e *model.Event) (Subject, bool) {
		return Subject{}, e.Reason == kube.ReasonNoSpace || e.Kind == kube.Alarm && e.Subject == "NOSPACE"
	}) {
		// A write that the apiserver tries again and again, as for a service's address, ends in a timeout. httplog gives no reason at all.
		writes := s.condition(false)
		writes.Times, writes.Strength, writes.Places, writes.Whole = model.Track{s.Widened(model.Second)}, Correlated, failing, true
		writes.Holds = func(w *model.Wait) bool {
			r := w.Request
			return r.Writes() && r.Failure != "" && !r.Rejected() && r.Reason != kube.ReasonNoSpace && (w.Place != model.AtOnce || r.Reason == "")
		}
		found = append(found, s.condition(true), writes)
	}
	return found
}

func refineNoSpace(w *Words, s *Summary) {
	refused := 0
	for _, line := range s.Cited {
		if line.Kind == kube.ApplyFailed {
			refused = max(refused, line.Count) // every member refuses the same write
		}
		if line.Bytes > 0 {
			w.Detail = "It is over its quota of " + text.Bytes(line.Bytes) + " (the alarm NOSPACE). " + noSpaceLimits
		}
	}
	if refused > 0 && s.FastFailures == 0 {
		w.Say("It refused %s.", text.Count(refused, "write"))
	}
	w.Say("The logs show it %s.", s.When)
	if setupOf(s.Cluster) == managed {
		w.Next = askProvider + " Delete the objects that you do not need. " + findWriters
	}
}
