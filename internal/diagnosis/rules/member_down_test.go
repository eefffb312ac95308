package rules_test

import (
	"testing"

	"github.com/log2span/log2span/converter/tree"
	"github.com/log2span/log2span/internal/diagnosis"
	"github.com/log2span/log2span/internal/diagnosis/rules"
	"github.com/log2span/log2span/internal/kube"
	"github.com/log2span/log2span/tools/dev/built"
)

func TestMemberDown(t *testing.T) {
	gone := func(more ...*tree.Trace) traces {
		return three(append(more, built.MemberEvent("a", kube.MemberUnreachable, 0, "member", "c"), built.MemberEvent("b", kube.MemberUnreachable, 0, "member", "c"))...)
	}
	calling := func(more ...*tree.Trace) (all traces) {
		for _, t := range refusals(15, "127.0.0.1:2379") {
			all = append(all, built.On("n3", t))
		}
		all = three(append(all, built.MemberEvent("c", kube.MemberStopped, 0))...)
		for _, t := range all {
			if t.Origin.Log == "c" {
				built.On("n3", t)
			}
		}
		return append(all, more...)
	}
	built.Check(t, cases{
		"waits as it goes":                         {gone(built.Get(0, 3000)), "member-down~ c 3s"},
		"waits long after":                         {gone(built.Get(9000, 12_000)), "etcd-wait kube-apiserver 3s"},
		"as much waiting before":                   {gone(built.Get(-9000, -6000), built.Get(0, 3000)), "etcd-wait kube-apiserver 6s"},
		"an outage at its address":                 {calling(), "member-down c 0s"},
		"a wait that spans the election is that's": {gone(built.Wins("b", 1000, 3), built.Get(0, 3000)), "leader-change a 3s"},
	})
}

func TestMemberThatWasCutOff(t *testing.T) {
	cut := func(more ...*tree.Trace) traces {
		return append(more, built.MemberEvent("a", kube.QuorumLost, 1500, "member", "a"), built.Campaigns("a", 3000), built.Campaigns("a", 8000),
			built.Learns("a", "b", 10_000, 3), built.Read("a", built.Agree, 0, 10_000))
	}
	all := three(cut(built.Wins("b", 1000, 3), built.Write("b", built.Raft, 0, 1000))...)
	if got := built.Findings(built.Run(diagnosis.Config{}, all...)); got != "member-down a 10s" {
		t.Error(got)
	}
	if f := first(three(cut(built.Wins("b", 1000, 3))...)...); f.Title != "The etcd member a was cut off from its peers" {
		t.Error(f.Title)
	}
	// If the others had no leader either, it was not alone.
	for _, f := range built.Run(diagnosis.Config{}, three(cut(built.Campaigns("b", 1000), built.Campaigns("c", 1000))...)...).Findings {
		if f.Cause == rules.MemberDown {
			t.Error(f.Title)
		}
	}
}
