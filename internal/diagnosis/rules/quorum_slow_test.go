package rules_test

import (
	"testing"

	"github.com/log2span/log2span/converter/tree"
	"github.com/log2span/log2span/tools/dev/built"
)

func TestQuorumSlow(t *testing.T) {
	waits := func(member string, to int64) *tree.Trace { return built.Write(member, built.Raft, 0, to) }
	short := func(at int64) *tree.Trace { return built.Write("a", built.Raft, at, at+300) }
	built.Check(t, cases{
		"the leader waits, and is sound":    {three(waits("a", 900), waits("b", 900)), "quorum-slow~ peers 900ms"},
		"its own disk could take that long": {three(repeat(3, 500, short)...), "raft-wait a 900ms"},
		"its heartbeats were late":          {three(waits("a", 900), built.Record("a", built.Heartbeat, 0, 900)), "member-slow a 900ms"},
		"nobody is known to lead":           {traces{waits("a", 900), waits("b", 900)}, "raft-wait a b 900ms"},
	})
}
