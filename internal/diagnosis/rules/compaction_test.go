package rules_test

import (
	"testing"

	"github.com/log2span/log2span/converter/tree"
	"github.com/log2span/log2span/tools/dev/built"
)

func TestCompaction(t *testing.T) {
	compact := func(member string, from int64) *tree.Trace { return built.Record(member, built.Compacted, from, 900) }
	built.Check(t, cases{
		"a wait during one":       {traces{compact("a", 0), built.Write("a", built.Compare, 200, 800)}, "compaction~ a 600ms"},
		"a wait after it":         {traces{compact("a", 0), built.Write("a", built.Raft, 1000, 1300)}, "raft-wait a 300ms"},
		"a wait that began first": {traces{compact("a", 300), built.Write("a", built.Raft, 0, 900)}, "raft-wait a 900ms"},
		"one on another member":   {traces{compact("b", 0), built.Write("a", built.Raft, 200, 800)}, "raft-wait a 600ms"},
	})
}
