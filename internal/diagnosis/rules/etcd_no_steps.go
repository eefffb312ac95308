package rules

import (
	"github.com/log2span/log2span/internal/diagnosis/model"
)

// EtcdNoSteps is a slow request in etcd that has no known step.
var EtcdNoSteps = &Rule{
	ID: "etcd-no-steps", Label: "slow in etcd", Stalls: true, Subject: itsProcess, Refine: nameMember,
	Detect: func(c *model.Cluster) []Condition {
		return append(in(model.InOpaque), waitsOfStores(c, model.InOpaque, 0)...)
	},
	Words: Words{
		Phrase: "a wait in etcd that has no printed step", Of: "on",
		Title:  "Requests were slow in etcd, which printed no steps for them",
		Detail: "The log cannot tell disk from network or CPU. etcd prints no trace for a write that fails, and none at all in the capnslog format.",
		Next:   diskOrNetwork + " etcd 3.4 prints steps with --logger=zap.",
	},
}
