package rules_test

import (
	"slices"
	"testing"

	"github.com/log2span/log2span/converter/tree"
	"github.com/log2span/log2span/internal/kube"
	"github.com/log2span/log2span/tools/dev/built"
)

func TestAPIServerStarting(t *testing.T) {
	admitted := func(from int64, more ...*tree.Trace) traces {
		return append(more, started(0, "v1.22.3"), built.Block("Update", from, from+9000, built.Step("Transaction prepared", from, from+9000)))
	}
	unready := func(more ...*tree.Trace) traces {
		return slices.Concat(more, traces{started(0, "v1.34.3")}, refused(30, "Get", "/readyz", 1000, 500, ""))
	}
	built.Check(t, cases{
		"admission waits":            {admitted(3000), "apiserver-starting~ kube-apiserver 9s"},
		"and so does one of no step": {admitted(3000, built.Block("Create", 2000, 12_000)), "apiserver-starting~ kube-apiserver 10s"},
		"long after the start":       {admitted(60_000), "apiserver Transaction prepared 9s"},
		"while calls to etcd hang":   {admitted(3000, built.Get(2000, 12_000)), "etcd-wait kube-apiserver 5.5s, apiserver Transaction prepared 4.5s"},
		"while a plugin fails": {
			admitted(3000, byAPIServer(1, 5000, tree.Event{Kind: kube.KMSFailed})...), "apiserver Transaction prepared 9s, kms 0s",
		},
		"an ordinary start":   {unready(), ""},
		"before it was ready": {unready(built.Audited("bot", 1500, 3500)), "apiserver-starting~ kube-apiserver 2s"},
		"after it was":        {unready(built.Audited("bot", 9000, 11_000)), "unexplained Update pods 2s"},
	})
}
