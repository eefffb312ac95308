package rules

import (
	"slices"

	"github.com/log2span/log2span/internal/diagnosis/model"
	"github.com/log2span/log2span/internal/kube"
)

// LargeRead is the time in which a read that a line shows to be large was reading, and not only waiting.
var LargeRead = &Rule{
	ID: "large-read", Label: "large read", Culprit: true, Detect: detectLargeReads, Subject: itsReader,
	Words: Words{
		Phrase: "a large read", Of: "by",
		Title: "Large reads: %s",
		Next:  "Have the client use an informer, or pages (limit), selectors or resourceVersion=0. " + objectsMetric + " has each resource's count.",
	},
	Refine: func(w *Words, s *Summary) {
		nameCollection(w, s)
		if s.Cluster.Logs(kube.APIServer) == 0 {
			w.Next = "Add the apiserver's log or its audit log, which name the client. " + w.Next
		}
	},
}

func detectLargeReads(c *model.Cluster) []Condition {
	const reading = model.InStore | model.InOpaque | model.InList | model.InGap | model.InCompute
	return []Condition{
		{Times: always, Places: reading, Holds: (*model.Wait).IsLargeRead},
		// A list that shows no size has that of another read of the same collection.
		{Strength: Correlated, Times: always, Places: reading, Holds: func(w *model.Wait) bool {
			r := w.Request
			return r.IsList() && r.Read.Keys == 0 && len(r.Parts) == 1 && w.ReadsData() && c.IsLarge(&r.Description)
		}},
		// It can also be why others waited in etcd. Their own steps outrank that, so it is only ever a runner-up.
		{Subject: Subject{Name: "another request"}, Strength: Correlated, Times: slices.Clone(c.Reading), Places: model.InRaft | model.InApply},
	}
}
