package rules_test

import (
	"slices"
	"testing"
	"time"

	"github.com/log2span/log2span/converter/tree"
	"github.com/log2span/log2span/internal/kube"
	"github.com/log2span/log2span/tools/dev/built"
)

// campaigning returns a member's calls for votes, one a second.
func campaigning(n int, member string, from int64) traces {
	return repeat(n, 1000, func(at int64) *tree.Trace { return built.Campaigns(member, from+at) })
}

func stopped(members ...string) (all traces) {
	for _, member := range members {
		all = append(all, built.MemberEvent(member, kube.MemberStopped, 0))
	}
	return all
}

func TestNoQuorum(t *testing.T) {
	noLeader := tree.Event{Kind: kube.NoLeader}
	publishing := logged(9, kube.Etcd, "a", 0, tree.Event{Kind: kube.PublishFailed})
	begins := func(restart string) *tree.Trace {
		return built.MemberEvent("a", kube.MemberStarted, 0, "restart", restart)
	}
	built.Check(t, cases{
		"two of three are stopped": {slices.Concat(three(built.Get(500, 9000)), stopped("a", "c"), campaigning(10, "b", 1000)), "no-quorum a and c 8.5s"},
		"an ordinary election":     {slices.Concat(three(built.Wins("b", 3500, 3)), stopped("a"), campaigning(3, "b", 1000)), ""},
		"the others had a leader":  {three(campaigning(10, "b", 1000)...), ""},
		"it then learns of a leader": {
			append(campaigning(10, "b", 1000), built.Learns("b", "a", -9000, 2), built.Learns("b", "a", 11_000, 2)), "",
		},
		"a peer that refuses": {
			append(campaigning(10, "a", 0), built.Failure(kube.Etcd, "a", 5000, tree.Event{Kind: kube.PeerProbeFailed, Subject: "b", Reason: kube.ReasonRefused})),
			"no-quorum b 0s",
		},
		"the first member of a new cluster": {append(campaigning(10, "a", 1000), begins("false")), ""},
		"one that had run before":           {append(campaigning(10, "a", 1000), begins("true")), "no-quorum 0s"},
		"a disk that holds the election up": {append(campaigning(10, "a", 0), built.Record("a", built.Sync, 0, 9000)), "wal-sync a 9s"},

		"by an apiserver alone":         {byAPIServer(8, 0, noLeader), "no-quorum 0s"},
		"for a moment":                  {byAPIServer(2, 0, noLeader), ""},
		"while the members had one":     {three(byAPIServer(8, 0, noLeader)...), ""},
		"by a member that cannot start": {publishing, "no-quorum 0s"},
	})
}

func TestAdviceOnALostQuorum(t *testing.T) {
	lost := func(more ...*tree.Trace) traces {
		return slices.Concat(more, stopped("a", "c"), campaigning(10, "b", 1000))
	}
	says(t, lost(three()...), "without a and c", "Start the missing members", "gone for good", "etcdutl snapshot restore", "!odd number")
	says(t, append(lost(built.Members("a", "b", "c", "d")...), campaigning(10, "d", 1000)...), "4 members survive no more failures than 3")
	says(t, byAPIServer(8, 0, tree.Event{Kind: kube.NoLeader}), "or one member was cut off", "add their logs")
	says(t, lost(three(started(-60_000, "v1.30.4+k3s1"))...), "k3s server --cluster-reset")
}

func TestAnEffectThatGoesOnDoesNotLengthenItsCause(t *testing.T) {
	f := first(append(campaigning(41, "a", 0), unavailable(60, "v1beta1.metrics.k8s.io", kube.ReasonNoAnswer)...)...)
	if lasted := f.End.Sub(f.Start); f.Cause.ID != "no-quorum" || lasted > 41*time.Second {
		t.Errorf("%s lasted %v", f.Cause, lasted)
	}
}
