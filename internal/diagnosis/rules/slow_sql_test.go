package rules_test

import (
	"testing"

	"github.com/log2span/log2span/converter/tree"
	"github.com/log2span/log2span/internal/dev/built"
	"github.com/log2span/log2span/internal/kube"
)

func TestSlowSQL(t *testing.T) {
	statement := func() *tree.Trace {
		t := built.Trace(0, "kine", built.Span(tree.KindRecord, "SELECT", 0, 2000))
		t.Source.Service = kube.Kine
		return t
	}
	built.Check(t, cases{
		"a statement":        {traces{statement()}, "slow-sql kine 2s"},
		"and a call with it": {traces{statement(), built.Get(0, 2000)}, "slow-sql kine 2s"},
	})
}
