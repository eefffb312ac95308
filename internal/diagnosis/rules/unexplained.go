package rules

import (
	"github.com/log2span/log2span/internal/diagnosis/model"
)

// Unexplained is what is left. It fits any wait, and every other cause outranks it.
var Unexplained = &Rule{
	ID: "unexplained", Label: "no printed step", Detect: onlyIn(model.Anywhere), Subject: itsOperation,
	Words: Words{
		Phrase: "work that no printed step covers",
		Title:  "Time that no printed step covers, in %s",
		Detail: "The logs cannot tell where it went: an audit event has no steps, and a block leaves out short ones and the one that it failed in.",
		Next: "To see the steps, add the datastore's log, and start the apiserver with --vmodule=trace=2 if it is 1.31 or later. " +
			"If its host was busy, give it more CPU and no CPU limit.",
	},
}
