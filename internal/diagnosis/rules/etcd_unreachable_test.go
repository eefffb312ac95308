package rules_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/log2span/log2span/converter/tree"
	"github.com/log2span/log2span/internal/dev/built"
	"github.com/log2span/log2span/internal/kube"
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
		"one of several members":          {refusals(15, remote), ""},
		"and calls went on hanging":       {refusals(15, remote, built.Get(0, 15_000)), "etcd-unreachable kube-apiserver 15s"},
	})
}

func TestLongOutageCountsEachRefusalOnce(t *testing.T) {
	if f := first(refusals(3000, "127.0.0.1:2379")...); !strings.Contains(f.Detail, "10:00:00 to 10:49:59, it failed 3000 times to connect to 127.0.0.1:2379") {
		t.Error(f.Detail)
	}
}
