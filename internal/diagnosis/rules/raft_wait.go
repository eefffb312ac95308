package rules

import (
	"github.com/log2span/log2span/internal/diagnosis/model"
)

// RaftWait is a step in which etcd waited for a proposal or a read index.
var RaftWait = &Rule{
	ID: "raft-wait", Label: "raft wait", Stalls: true, Subject: itsProcess, Refine: nameMember,
	Detect: func(c *model.Cluster) []Condition {
		return append(in(model.InRaft), waitsOfStores(c, model.InRaft, model.InOpaque)...)
	},
	Words: Words{
		Phrase: "a wait for raft in etcd", Of: "on",
		Title:  "etcd waited for raft or a read index, with no sign of why",
		Detail: "The log cannot tell disk from network here: it reports a WAL sync only above 1 s, and no such sync or election is near these waits.",
		Next:   diskOrNetwork,
	},
}
