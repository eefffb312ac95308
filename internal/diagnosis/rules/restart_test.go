package rules_test

import (
	"testing"

	"github.com/log2span/log2span/converter/tree"
	"github.com/log2span/log2span/internal/kube"
	"github.com/log2span/log2span/tools/dev/built"
)

func TestRestart(t *testing.T) {
	const minute = 60_000
	start := func(at int64) *tree.Trace { return started(at, "v1.34.3") }
	stop := func(at int64) *tree.Trace { return built.ServerEvent(kube.APIServerStopped, "", at) }
	exit := func(at int64) *tree.Trace { return byAPIServer(1, at, tree.Event{Kind: kube.FatalExit})[0] }
	member := func(at int64) *tree.Trace { return built.MemberEvent("c", kube.MemberStarted, at, "restart", "true") }
	built.Check(t, cases{
		"one start":                  {traces{start(0)}, ""},
		"killed":                     {traces{start(0), start(minute)}, "restart~ kube-apiserver 0s"},
		"and its clients list again": {traces{start(0), start(minute), built.List(minute+2000, minute+3000)}, "restart~ kube-apiserver 1s"},
		"shut down":                  {traces{start(0), stop(50_000), start(minute)}, ""},
		"an error as it shuts down":  {traces{start(0), stop(50_000), exit(51_000), start(minute)}, ""},
		"an audit log shows no run":  {append(refused(1, "Get", pod, 0, 500, ""), start(minute)), ""},
		"exited":                     {traces{start(0), exit(20_000)}, "restart kube-apiserver 0s"},
		"again and again":            {append(repeat(4, minute, start), stop(30_000), stop(90_000), stop(150_000)), "restart kube-apiserver 0s"},
		"a controller's exit":        {logged(1, kube.Scheduler, "s", 0, tree.Event{Kind: kube.FatalExit}), ""},
		"since the disk stalled":     {traces{built.Record("a", built.Sync, 0, 12_000), exit(12_010)}, "wal-sync a 12s"},
		"since etcd was away":        {refusals(20, "127.0.0.1:2379", exit(20_000)), "etcd-unreachable kube-apiserver 0s"},

		"a member that its peers missed": {
			three(built.Quiet("c", -9000), built.MemberEvent("a", kube.MemberUnreachable, 0, "member", "c"), member(5000)), "restart~ c 0s",
		},
		"the two starts of k3s": {traces{member(0), member(5000)}, ""},
	})
}

func TestWordsOfARestart(t *testing.T) {
	says(t, repeat(5, 60_000, func(at int64) *tree.Trace { return started(at, "v1.34.3") }), "kube-apiserver kept restarting", "started again 4 times")
	says(t, byAPIServer(1, 0, tree.Event{Kind: kube.FatalExit, Detail: "failed to listen", Reason: kube.ReasonPortInUse}), "exited with an error", "failed to listen", "ss -ltnp")
	says(t, byAPIServer(1, 0, tree.Event{Kind: kube.FatalExit, Reason: kube.ReasonNoMemory}), "Give it more memory")
}
