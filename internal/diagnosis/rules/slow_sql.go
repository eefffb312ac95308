package rules

import (
	"github.com/log2span/log2span/internal/diagnosis/model"
	"github.com/log2span/log2span/internal/kube"
	"github.com/log2span/log2span/internal/text"
)

// SlowSQL is a statement that kine printed as slow, a database that was locked or did not answer in time, or a compaction that failed.
var SlowSQL = &Rule{
	ID: "slow-sql", Label: "slow SQL", Culprit: true, Stalls: true, Subject: itsProcess, Detect: detectSlowSQL, Refine: refineSlowSQL,
	Words: Words{Phrase: "a wait in the datastore's SQL database", Title: "kine's database was slow", Next: kineAdvice},
}

// compactionGap outlasts the five minutes between kine's compactions. One that fails alone is made up for by the next.
const compactionGap = 6 * model.Minute

// isContention reports whether a datastore's failure is that of one that runs, and is too busy.
func isContention(reason string) bool {
	return reason == kube.ReasonLocked || reason == kube.ReasonNoAnswer || reason == kube.ReasonCanceled || reason == ""
}

func detectSlowSQL(c *model.Cluster) []Condition {
	found := append(append(in(model.InSQL), failedFor(kube.ReasonLocked)), waitsOfStores(c, model.InSQL, 0)...)
	for _, s := range episodes(c, c.EventsOf(kube.DatastoreFailed, kube.LeaseRenewalFailed), retryGap, func(e *model.Event) (Subject, bool) {
		return Subject{}, e.Reason == kube.ReasonLocked || e.Reason == kube.ReasonNoAnswer && e.Kind == kube.DatastoreFailed
	}) {
		found = append(found, s.condition(s.count >= minPersistent), s.ending(failing, isSlowOrFailed))
	}
	for _, s := range episodes(c, c.Events(kube.CompactionFailed), compactionGap, byProcess) {
		found = append(found, s.condition(s.count > 1))
	}
	return found
}

func refineSlowSQL(w *Words, s *Summary) {
	if s.Cluster.Datastore() == kube.DatastoreDqlite {
		w.Title = "The datastore, dqlite, was slow"
	}
	w.Next = datastoreAdvice(s.Cluster)
	if n := s.Count(kube.DatastoreFailed) + s.Count(kube.LeaseRenewalFailed); n > 0 {
		w.Say("%s failed %s%s.", text.Count(n, "call"), s.When, s.Reasons(kube.DatastoreFailed, kube.LeaseRenewalFailed))
	}
	if n := s.Count(kube.CompactionFailed); n > 0 {
		w.Title += ", and its compaction failed"
		w.Say("Compaction failed %s%s. Old revisions then stay, so the database grows and gets slower still.", text.Count(n, "time"), s.Reasons(kube.CompactionFailed))
		w.Advise("A compaction that cannot finish in time needs a quiet period: back the database up, and stop those clients until it has caught up.")
	}
}
