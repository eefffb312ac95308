package rules_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/log2span/log2span/converter/tree"
	"github.com/log2span/log2span/internal/diagnosis/model"
	"github.com/log2span/log2span/internal/kube"
	"github.com/log2span/log2span/tools/dev/built"
)

// refusals returns an apiserver's failures to connect, one a second.
func refusals(n int, address string, more ...*tree.Trace) traces {
	return append(repeat(n, 1000, func(at int64) *tree.Trace {
		return built.ServerEvent(kube.EtcdUnreachable, address, at, "local", fmt.Sprint(strings.HasPrefix(address, "127.")))
	}), more...)
}

func TestEtcdUnreachable(t *testing.T) {
	const local, remote = "127.0.0.1:2379", "10.0.0.2:2379"
	built.Check(t, cases{
		"its own member, with no request": {refusals(15, local), "etcd-unreachable kube-apiserver 0s"},
		"briefly, as at a start":          {refusals(3, local), ""},
		"briefly, but a request hung":     {refusals(3, local, built.Get(500, 4000)), "etcd-unreachable kube-apiserver 3.5s"},
		"with gRPC's growing pauses": {
			slices.DeleteFunc(refusals(17, local), func(t *tree.Trace) bool {
				return !slices.Contains([]int64{0, 1, 3, 6, 10, 16}, (t.Root.End.At-built.Epoch)/model.Second)
			}),
			"etcd-unreachable kube-apiserver 0s",
		},
		"one of several, until it exits": {
			refusals(15, remote, byAPIServer(1, 16_000, tree.Event{Kind: kube.FatalExit})...), "etcd-unreachable kube-apiserver 0s",
		},
		"one of several members":    {refusals(15, remote), ""},
		"and calls went on hanging": {refusals(15, remote, built.Get(0, 15_000)), "etcd-unreachable kube-apiserver 15s"},
	})
}

func TestLongOutageCountsEachRefusalOnce(t *testing.T) {
	if f := first(refusals(3000, "127.0.0.1:2379")...); !strings.Contains(f.Detail, "10:00:00 to 10:49:59, the apiserver failed 3000 times to connect to 127.0.0.1:2379") {
		t.Error(f.Detail)
	}
}

func TestDatastoreThatIsDown(t *testing.T) {
	closed := func(n int) traces {
		return byAPIServer(n, 0, tree.Event{Kind: kube.DatastoreFailed, Reason: kube.ReasonClosed})
	}
	stop := func(more ...*tree.Trace) traces {
		return append(more, built.Failure(kube.Kine, "dqlite", 0, tree.Event{Kind: kube.DatastoreStopped, Detail: kube.DatastoreDqlite}))
	}
	built.Check(t, cases{
		"closed":                 {closed(3), "etcd-unreachable 0s"},
		"once, as at a shutdown": {closed(1), ""},
		"a request's own error":  {traces{answered("Get", pod, 0, 5000, 500, kube.ReasonClosed)}, "etcd-unreachable 5s"},
		"stopped":                {stop(), ""},
		"and requests failed":    {stop(built.Failed(built.Get(1000, 9000))), "etcd-unreachable 8s"},
	})
	says(t, stop(closed(1)...), "dqlite", "snap start", "!etcd")
	says(t, closed(3), "datastore", "kine", "!etcd")
}
