package rules_test

import (
	"testing"
	"time"

	"github.com/log2span/log2span/converter/tree"
	"github.com/log2span/log2span/internal/kube"
	"github.com/log2span/log2span/tools/dev/built"
)

func TestFollowerBehind(t *testing.T) {
	dropped := func(n int) traces {
		return logged(n, kube.Etcd, "a", 0, tree.Event{Kind: kube.MessagesDropped, Subject: "c"})
	}
	snapshot := func(seconds int64, more ...*tree.Trace) traces {
		return three(append(more, built.Failure(kube.Etcd, "c", 0, tree.Event{Kind: kube.SnapshotReceiving, Subject: "a"}),
			built.Failure(kube.Etcd, "c", 1000*seconds, tree.Event{Kind: kube.SnapshotReceived, Subject: "a", Bytes: 3.4e9, Waited: time.Duration(seconds) * time.Second}))...)
	}
	built.Check(t, cases{
		"messages are dropped":    {three(dropped(5)...), "follower-behind c 0s"},
		"one is":                  {three(dropped(1)...), ""},
		"since the member is off": {three(append(dropped(5), stopped("c")...)...), ""},
		"a long snapshot":         {snapshot(20), "follower-behind c 0s"},
		"a short one":             {snapshot(2), ""},
		"that held a read up":     {snapshot(2, built.Read("c", built.Agree, 0, 2000)), "follower-behind c 2s"},
		"it cannot publish meanwhile": {
			append(logged(60, kube.Etcd, "c", 1000, tree.Event{Kind: kube.PublishFailed}), built.Failure(kube.Etcd, "c", 0, tree.Event{Kind: kube.SnapshotReceiving, Writer: "c"})),
			"follower-behind c 0s",
		},
		"too many requests": {three(logged(3, kube.Etcd, "b", 0, tree.Event{Kind: kube.TooManyRequests})...), "follower-behind b 0s"},
	})
	says(t, snapshot(20), "a snapshot of 3.4 GB, which took 20.0s")
}
