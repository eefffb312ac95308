package rules_test

import (
	"testing"

	"github.com/log2span/log2span/converter/tree"
	"github.com/log2span/log2span/tools/dev/built"
)

// These causes say only where the time went.
func TestPlaces(t *testing.T) {
	const renamed = "a step of a later release"
	step := func(name string) traces { return traces{built.Block("Get", 0, 900, built.Step(name, 0, 900))} }
	built.Check(t, cases{
		"raft alone is not disk":             {traces{built.Write("a", built.Raft, 0, 900)}, "raft-wait a 900ms"},
		"etcd under its request counts once": {traces{built.Join(built.Get(0, 1000), built.Read("a", built.Agree, 0, 1000))}, "raft-wait a 1s"},
		"and also when it is not joined":     {traces{built.Get(0, 1000), built.Read("a", built.Agree, 0, 1000)}, "raft-wait a 1s"},

		"a small read in the store": {traces{built.Read("a", built.Index, 0, 700, "response_count", "1")}, "backend-wait a 700ms"},
		"writes queue behind one that is applied": {
			traces{built.Write("a", built.Raft, 0, 400), built.Write("a", built.Compare, 100, 400)}, "backend-wait a 300ms, raft-wait a 100ms",
		},
		"but not on another member": {
			traces{built.Write("a", built.Raft, 0, 400), built.Write("b", built.Compare, 200, 400)}, "raft-wait a 300ms, backend-wait b 100ms",
		},
		"an unknown step in etcd": {traces{built.Write("a", renamed, 0, 900)}, "etcd-no-steps a 900ms"},
		"beside a known one":      {traces{built.Write("a", renamed, 0, 900), built.Write("a", built.Raft, 0, 900)}, "raft-wait a 900ms"},

		"a call":                   {step("Get call succeeded"), "etcd-wait kube-apiserver 900ms"},
		"a long step in storage":   {step("Object stored in database"), "etcd-wait~ kube-apiserver 900ms"},
		"a list of unknown size":   {traces{built.List(0, 900)}, "slow-list backup 900ms"},
		"a list among stuck calls": {traces{built.List(0, 900), built.Get(0, 900)}, "etcd-wait kube-apiserver 900ms"},
		"the watch cache":          {step("watchCache fresh enough"), "watch-cache Get pods 900ms"},
		"the apiserver's own":      {step("Recorded the audit event"), "apiserver Recorded the audit event 900ms"},

		"an unknown step":         {step(renamed), "unexplained Get pods 900ms"},
		"a gap stays a gap":       {traces{built.Block("Create", 0, 900)}, "unexplained Create pods 900ms"},
		"unless a stall fills it": {traces{built.Block("Create", 0, 900), built.Get(0, 900)}, "etcd-wait kube-apiserver 900ms"},
		"a scheduler's block":     {traces{built.Trace(tree.Kubernetes, "s", built.Span(tree.KindTrace, "Scheduling", 0, 300))}, ""},
		"a log tail":              {traces{built.Trace(tree.Kubernetes, "api", built.Span(tree.KindTrace, "Get", 0, 3e6, "url", "/api/v1/namespaces/a/pods/b/log"))}, ""},
	})
}
