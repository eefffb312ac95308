package rules

import (
	"github.com/log2span/log2span/internal/diagnosis/model"
	"github.com/log2span/log2span/internal/kube"
)

// EtcdWait is an apiserver's call to etcd, in a time that no member's log shows.
var EtcdWait = &Rule{
	ID: "etcd-wait", Label: "waiting for etcd", Stalls: true, Detect: detectCalls, Subject: itsProcess, Refine: refineEtcdWait,
	Words: Words{
		Phrase: "a call to etcd",
		Title:  "The apiserver waited for etcd",
		Next:   "The usual cause is a slow disk under etcd: " + walMetric + " should have a p99 under 10 ms. If it has not, move etcd to an SSD of its own.",
	},
}

func detectCalls(c *model.Cluster) []Condition {
	// A step that holds both admission and storage was in storage if it is long: a webhook as slow would have been printed.
	found := append(in(model.InCall), Condition{
		Strength: FromSilence, Times: always, Places: model.InStorage, Holds: func(w *model.Wait) bool { return w.Length() >= slowCall },
	})
	found = append(found, Condition{Strength: Correlated, Times: always, Places: model.InRequest, Holds: failedEtcdCheck})
	for _, p := range c.Processes() {
		// Small calls were stuck too.
		found = append(found, forCallers(Condition{Strength: Correlated, Times: p.Waiting(model.InCall), Process: p, Holds: func(w *model.Wait) bool {
			return w.Place.In(model.InStorage|model.InList|model.InGap) && !w.Request.Read.Large()
		}})...)
	}
	return found
}

// etcdCheckTimeout is how long each of the two health checks of etcd waits by default. /readyz runs one after the other.
const etcdCheckTimeout = 2 * model.Second

// failedEtcdCheck reports whether a wait is a health check that failed just when its calls to etcd would time out.
func failedEtcdCheck(w *model.Wait) bool {
	return w.Request.Failure != "" && model.IsProbe(w.Request.Object) && w.Length() >= etcdCheckTimeout && w.Length()%etcdCheckTimeout <= timeoutLate
}

func refineEtcdWait(w *Words, s *Summary) {
	switch c := s.Cluster; {
	case c.Datastore() != "":
		w.Title, w.Next = "The apiserver waited for "+c.Datastore(), datastoreAdvice(c)
		w.Say("Only some slow statements are logged, so these logs cannot tell why.")
	case setupOf(c) == managed:
		w.Next = askProvider + " Meanwhile, slow down the clients that write most: " + topWriters
	case c.Logs(kube.Etcd) == 0:
		w.Say("The apiserver's log alone cannot tell a slow disk from the network, an election or a frozen etcd.")
		w.Next = "Where you run etcd yourself, add its log for this time. " + w.Next
	case c.ClocksDisagree:
		w.Say("etcd's log seems to be in another time zone, so it could not be matched.")
		w.Next = "Give the apiserver's zone with --timezone. " + w.Next
	default:
		w.Say("The etcd logs given do not show this time, so they cannot tell why. The calls may have timed out, " +
			"gone to a member whose log is missing, or been held up in the network or in a paused apiserver.")
	}
	if s.Released > 0 && 3*s.Released >= s.Requests {
		w.Title += ", which stalled and then answered many calls at once"
	}
}
