package rules_test

import (
	"strings"
	"testing"

	"github.com/log2span/log2span/converter/tree"
	"github.com/log2span/log2span/internal/diagnosis"
	"github.com/log2span/log2span/internal/kube"
	"github.com/log2span/log2span/tools/dev/built"
)

func stuckReads(more ...*tree.Trace) traces {
	return append(traces{built.Get(0, 4000), built.Get(500, 4000), built.Get(1000, 4000), built.Get(2000, 4000)}, more...)
}

func TestFrozenEtcd(t *testing.T) {
	const frozen, unknown = "frozen-etcd~ a 4s", "etcd-wait kube-apiserver 4s"
	quiet := func() *tree.Trace { return built.Quiet("a", -60_000) }
	writes := func(more ...*tree.Trace) traces {
		return append(traces{built.Update(0, 4000), built.Update(500, 4000), built.Update(1000, 4000)}, more...)
	}
	ended := func(at int64) *tree.Trace {
		last := built.MemberEvent("a", kube.LogEnded, at)
		last.Coverage = &tree.Coverage{Start: last.Root.End.At, End: last.Root.End.At, Ended: true}
		return last
	}
	readsOn := func(node string, more ...*tree.Trace) traces {
		reads := stuckReads()
		for _, read := range reads {
			built.On(node, read)
		}
		return append(reads, more...)
	}
	serverOnA := func() *tree.Trace { return built.On("a", built.ServerEvent(kube.APIServerServing, "", -60_000)) }
	built.Check(t, cases{
		"beside its apiserver":       {readsOn("a", built.On("a", quiet())), frozen},
		"on a node of its own":       {readsOn("b", built.On("a", quiet())), frozen},
		"beside another apiserver":   {readsOn("b", built.On("a", quiet()), serverOnA()), "etcd-wait b 4s"},
		"silent between two lines":   {stuckReads(quiet(), built.Quiet("a", 1e6)), frozen},
		"silent for too long":        {stuckReads(built.Quiet("a", -1e6), built.Quiet("a", 1e6)), unknown},
		"silent since a recent line": {stuckReads(quiet(), ended(-60_000)), frozen},
		"no etcd log":                {stuckReads(), unknown},
		"its log begins later":       {stuckReads(built.Quiet("a", 20_000)), unknown},
		"its log ended long before":  {stuckReads(built.Quiet("a", -1e6), ended(-1e6)), unknown},
		"its log was cut in trouble": {stuckReads(built.Read("a", built.Agree, -9000, -8000), ended(-8000)), unknown + ", raft-wait a 1s"},
		"3.4 prints no writes":       {writes(quiet()), unknown},
		"but it prints lists":        {writes(quiet(), built.List(0, 4000)), frozen},
		"3.5 prints writes":          {writes(built.Write("a", built.Raft, -9000, -8000)), frozen + ", raft-wait a 1s"},
		"calls that failed": {
			traces{built.Failed(built.Get(0, 4000)), built.Failed(built.Get(500, 4000)), built.Failed(built.Get(900, 4000)), quiet()}, unknown,
		},
		"the apiserver may have stood": {traces{built.Get(0, 4000), built.Get(1, 4000), built.Get(2, 4000), quiet()}, unknown},
		"a member's log is absent":     {stuckReads(built.Learns("a", "b", -9000, 2)), unknown},
		"another member had the calls": {
			stuckReads(quiet(), built.Read("b", built.Agree, 0, 4000), built.Read("b", built.Agree, 500, 4000)), "raft-wait b 4s",
		},
		"paused in the middle of a sync": {
			stuckReads(stuckReads(quiet(), built.Record("a", built.Sync, 0, 4000), built.Write("a", built.Raft, 0, 4000))...), frozen,
		},
		"a few calls went to other members": {stuckReads(quiet(), built.Read("a", built.Agree, 0, 4000)), "raft-wait a 4s"},
		"a log of nothing but syncs":        {stuckReads(built.Record("a", built.Sync, 0, 4000)), "wal-sync a 4s"},
	})
}

func TestNoFreezeBetweenZones(t *testing.T) {
	r := built.Run(diagnosis.Config{ClocksDisagree: func() bool { return true }}, stuckReads(built.Quiet("a", -60_000))...)
	if got := built.Findings(r); got != "etcd-wait kube-apiserver 4s" || !strings.Contains(r.Findings[0].Next, "--timezone") {
		t.Errorf("%s: %s", got, r.Findings[0].Next)
	}
}
