package rules

import (
	"github.com/log2span/log2span/internal/diagnosis/model"
)

// SlowSQL is a statement that kine printed as slow.
var SlowSQL = &Rule{
	ID: "slow-sql", Label: "slow SQL", Culprit: true, Stalls: true, Subject: itsProcess,
	Detect: func(c *model.Cluster) []Condition {
		return append(in(model.InSQL), waitsOfStores(c, model.InSQL, 0)...)
	},
	Words: Words{
		Phrase: "a slow statement in kine's database",
		Title:  "kine's database was slow",
		Detail: "kine prints a statement from 1 s on.",
		Next:   slowSQLAdvice,
	},
}

const slowSQLAdvice = "Check the database's disk, locks and size, and that kine's compaction keeps up."
