package rules

import (
	"slices"

	"github.com/log2span/log2span/internal/diagnosis/model"
)

// BackendWait is a small read or write that was slow in etcd's store, or a wait behind such a write.
var BackendWait = &Rule{
	ID: "backend-wait", Label: "etcd store wait", Stalls: true, Detect: detectStoreWaits, Subject: itsProcess,
	Words: Words{
		Phrase: "a wait in etcd's store", Of: "on",
		Title: "etcd waited inside its store, with no sign of why",
		Detail: "Small reads and writes were slow in steps that wait for the store's lock, and later writes queued behind them. " +
			"A database commit holds that lock, but the log cannot tell a slow commit from a lack of CPU.",
		Next: fasterDisk + " If " + commitMetric + " has a p99 under 25 ms, the disk is fine: give etcd more CPU and memory instead.",
	},
	Refine: func(w *Words, s *Summary) {
		if s.Step != "" {
			w.Say(`The largest part is in "%s".`, s.Step)
		}
		nameMember(w, s)
	},
}

func detectStoreWaits(c *model.Cluster) []Condition {
	own := Condition{Times: always, Places: model.InApply | model.InStore | model.InCompute, Holds: func(w *model.Wait) bool {
		return w.Process.IsEtcd() && !w.IsLargeRead()
	}}
	// Entries are applied one at a time, so nothing commits past a write that is stuck in the store.
	return slices.Concat([]Condition{own}, waitsOfStores(c, model.InApply, model.InRaft|model.InOpaque), waitsOfStores(c, model.InStore, model.InOpaque))
}
