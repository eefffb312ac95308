package rules

import (
	"github.com/log2span/log2span/internal/diagnosis/model"
	"github.com/log2span/log2span/internal/kube"
)

// Compaction holds up the waits on its member that begin during it, and lie mostly in it.
var Compaction = &Rule{
	ID: "compaction", Label: "compaction", Culprit: true, Stalls: true, Detect: detectCompactions, Refine: nameMember,
	Words: Words{
		Phrase: "a compaction of etcd", Of: "on",
		Title:  "Requests waited while etcd compacted",
		Detail: "Compaction takes the store's lock for one batch after another; these waits began during one, on the same member.",
		Next:   "A faster disk shortens each batch, and fewer writes leave less to compact. Slow down the clients that write most: " + topWriters,
	},
}

// beforeCompaction is how much earlier a wait can begin: the index is compacted before the part that is timed.
const beforeCompaction = 100 * model.Millisecond

func detectCompactions(c *model.Cluster) (found []Condition) {
	for _, e := range c.EventsIn(kube.Compaction, c.Window, nil) {
		found = append(found, withCallers(Condition{
			Subject: Subject{Process: e.Process}, Strength: Correlated, Times: model.Track{e.Interval}, Evidence: []*model.Event{e},
			Process: e.Process, Places: model.InEtcd,
			Holds: func(w *model.Wait) bool {
				return w.Start >= e.Start-beforeCompaction && 2*e.Clip(w.Interval).Length() >= w.Length()
			},
		})...)
	}
	return found
}
