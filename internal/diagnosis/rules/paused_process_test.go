package rules_test

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/log2span/log2span/converter/tree"
	"github.com/log2span/log2span/internal/diagnosis"
	"github.com/log2span/log2span/internal/diagnosis/rules"
	"github.com/log2span/log2span/tools/dev/built"
)

func TestPausedProcess(t *testing.T) {
	stuck := func(until int64, more ...*tree.Trace) traces {
		return append(more, built.Get(0, until), built.Update(0, until), built.Block("Create", 0, until, built.Step("Conversion done", 0, until)))
	}
	// Each of two clients begins a request every 300 ms: in the same turn as the other, or between.
	turns := func(offset int64) traces {
		return slices.Concat(
			repeat(20, 300, func(at int64) *tree.Trace { return built.Audited("one", at, at+650) }),
			repeat(20, 300, func(at int64) *tree.Trace { return built.Audited("two", at+offset, at+offset+650) }))
	}
	built.Check(t, cases{
		"an apiserver that stood still":        {stuck(2000), "paused-process~ kube-apiserver 2s"},
		"but not if a request began meanwhile": {stuck(3000, built.Get(2700, 3000)), "etcd-wait kube-apiserver 2.025s, apiserver Conversion done 975ms"},
		"whether or not fast ones get a span":  {stuck(2000, built.Audited("bot", 1000, 1004)), "paused-process~ kube-apiserver 2s"},
		"an etcd that stood still": {
			traces{built.Read("a", built.Agree, 0, 2000), built.Write("a", built.Raft, 0, 2000), built.Read("a", "assemble the response", 0, 2000)},
			"paused-process~ a 2s",
		},
		"an apiserver that runs in turns": {turns(1), "paused-process~ kube-apiserver 6.351s"},
		"one that waits for something":    {turns(150), "unexplained Update pods 6.5s"},
	})
}

// Independent requests sometimes end together, which must not pass for a stall of the whole process.
func TestChanceIsNoCause(t *testing.T) {
	random, end := rand.New(rand.NewPCG(4, 4)), int64(0)
	all := repeat(20_000, 0, func(int64) *tree.Trace {
		end += int64(random.ExpFloat64()*200) + 1
		start, step := end-500-int64(random.ExpFloat64()*700), []string{"About to write a response", "Writing http response done"}[random.IntN(2)]
		return built.Block("Get", start, end, built.Step(step, start, end))
	})
	for _, f := range built.Run(diagnosis.Config{}, all...).Findings {
		if f.Cause != rules.EtcdWait && f.Cause != rules.ResponseWrite || strings.Contains(f.Title, "stalled") {
			t.Errorf("it claims: %+v", f)
		}
	}
}
