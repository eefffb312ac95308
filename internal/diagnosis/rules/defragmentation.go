package rules

import (
	"slices"

	"github.com/log2span/log2span/internal/diagnosis/model"
	"github.com/log2span/log2span/internal/kube"
)

// Defragmentation blocks one member, which says for how long.
var Defragmentation = &Rule{
	ID: "defragmentation", Label: "defragmentation", Culprit: true, Stalls: true, Detect: detectDefragmentations, Refine: nameMember,
	Words: Words{
		Phrase: "a defragmentation of etcd", Of: "on",
		Title:  "etcd was being defragmented",
		Detail: "A member serves no read or write until its defragmentation ends.",
		Next: "Find who runs it (a cron job, an operator), and move it to a quiet time. Do one member at a time, the leader last, " +
			"and list every member in --etcd-servers.",
	},
}

func detectDefragmentations(c *model.Cluster) (found []Condition) {
	for _, e := range c.EventsIn(kube.Defragmentation, c.Window, nil) {
		own := Condition{Subject: Subject{Process: e.Process}, Times: model.Track{e.Interval}, Evidence: []*model.Event{e}}
		released := own
		released.Holds = func(w *model.Wait) bool { return w.EndsWith(e.Interval) || w.Failure != "" }
		own.Process, own.Places = e.Process, model.InEtcd
		found = slices.Concat(found, withCallers(own), forCallers(released))
	}
	return found
}
