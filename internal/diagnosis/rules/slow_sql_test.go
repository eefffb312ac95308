package rules_test

import (
	"testing"

	"github.com/log2span/log2span/converter/tree"
	"github.com/log2span/log2span/internal/kube"
	"github.com/log2span/log2span/tools/dev/built"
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

func TestBusyDatastore(t *testing.T) {
	locked := func(n int) traces {
		return byAPIServer(n, 0, tree.Event{Kind: kube.DatastoreFailed, Reason: kube.ReasonLocked})
	}
	compactions := func(n int) traces {
		return repeat(n, 300_000, func(at int64) *tree.Trace {
			return built.Failure(kube.Kine, "kine", at, tree.Event{Kind: kube.CompactionFailed})
		})
	}
	built.Check(t, cases{
		"locked":               {locked(3), "slow-sql 0s"},
		"once":                 {locked(1), ""},
		"compactions fail":     {compactions(2), "slow-sql kine 0s"},
		"the next one may not": {compactions(1), ""},
	})
	says(t, compactions(2), "its compaction failed", "!etcd")
	says(t, append(locked(1), built.Get(9000, 12_000)), "waited for kine", "!etcd")
}
