package rules

import (
	"strings"

	"github.com/log2span/log2span/internal/diagnosis/model"
	"github.com/log2span/log2span/internal/kube"
	"github.com/log2span/log2span/internal/text"
)

// NoSpace is an etcd that is over its quota, and refuses writes until its alarm is disarmed.
// Its subject is the client that made most of the writes just before, if one did.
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

// A client stands out with this share of a minute's writes, and at least minWrites. A count says nothing of size, so less would be a guess.
const (
	minWriterShare = 0.8
	minWrites      = 100
)

func detectNoSpace(c *model.Cluster) []Condition {
	found := []Condition{failedFor(kube.ReasonNoSpace)}
	lines := c.EventsOf(kube.Alarm, kube.ApplyFailed, kube.RequestFailed, kube.LeaseRenewalFailed, kube.FatalExit)
	for _, s := range episodes(c, lines, retryGap, func(e *model.Event) (Subject, bool) {
		return Subject{}, e.Reason == kube.ReasonNoSpace || e.Kind == kube.Alarm && e.Subject == "NOSPACE"
	}) {
		s.subject.Name = mainWriter(c, s.Start)
		refused := failedFor(kube.ReasonNoSpace)
		refused.Subject, refused.Times, refused.Whole = s.subject, model.Track{s.Widened(model.Second)}, true
		// A write that the apiserver tries again and again, as for a service's address, ends in a timeout. httplog gives no reason at all.
		writes := s.around(model.Second, Correlated, failing, func(w *model.Wait) bool {
			r := w.Request
			return r.Writes() && r.Failure != "" && !r.Rejected() && r.Reason != kube.ReasonNoSpace && (w.Place != model.AtOnce || r.Reason == "")
		})
		found = append(found, s.condition(true), refused, writes)
	}
	return found
}

// mainWriter returns the client that stands out among the writes that were served before an instant, or "".
// Leases are small, reviews are not stored, and the apiserver's own writes follow from others'.
func mainWriter(c *model.Cluster, at int64) (client string) {
	writes, all := map[string]int64{}, int64(0)
	for _, p := range c.APIServers() {
		for _, step := range p.TrafficIn(model.Interval{Start: at - model.Minute, End: at}) {
			for _, l := range step.Classes {
				if l.Writes() && l.Verb != "delete" && !strings.HasSuffix(l.Resource, "reviews") && l.Resource != "leases" && l.Client != kube.APIServer {
					all += l.Served
					if writes[l.Client] += l.Served; writes[l.Client] > writes[client] {
						client = l.Client
					}
				}
			}
		}
	}
	if writes[client] < minWrites || float64(writes[client]) < minWriterShare*float64(all) {
		return ""
	}
	return client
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
	if s.Subjects != "" {
		w.Say("%s made most of the writes in the minute before.", s.Subject)
	}
	w.Say("The logs show it %s.", s.When)
	if setupOf(s.Cluster) == managed {
		w.Next = askProvider + " Delete the objects that you do not need. " + findWriters
	}
}
