package rules_test

import (
	"strings"
	"testing"

	"github.com/log2span/log2span/converter/tree"
	"github.com/log2span/log2span/internal/diagnosis/rules"
	"github.com/log2span/log2span/tools/dev/built"
)

func TestLargeRead(t *testing.T) {
	large := func(step string, from, to int64) *tree.Trace {
		return built.Read("a", step, from, to, "response_count", "9000")
	}
	built.Check(t, cases{
		"a large read":                 {traces{large(built.Bolt, 0, 700)}, "large-read pods in shop 700ms"},
		"one that only waited":         {traces{large(built.Agree, 0, 700)}, "raft-wait a 700ms"},
		"a list that etcd found large": {traces{built.List(0, 900), large(built.Bolt, 5000, 5200)}, "large-read~ backup pods in shop 1.1s"},
	})
}

func TestLargeReadIsARunnerUp(t *testing.T) {
	f := first(built.Write("a", built.Raft, 0, 900), built.Write("a", built.Raft, 0, 900), built.Read("a", built.Bolt, 0, 900, "response_count", "9000"))
	if f.Cause != rules.RaftWait || !strings.Contains(f.Detail, "A large read went on during 100% of this time") {
		t.Errorf("%s: %s", f.Cause, f.Detail)
	}
}
