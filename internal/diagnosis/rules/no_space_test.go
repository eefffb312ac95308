package rules_test

import (
	"slices"
	"testing"

	"github.com/log2span/log2span/converter/tree"
	"github.com/log2span/log2span/internal/diagnosis"
	"github.com/log2span/log2span/internal/kube"
	"github.com/log2span/log2span/tools/dev/built"
)

func full(member string) traces {
	return logged(5, kube.Etcd, member, 0, tree.Event{Kind: kube.ApplyFailed, Reason: kube.ReasonNoSpace})
}

func TestNoSpace(t *testing.T) {
	alarm := func(name string) *tree.Trace { return built.MemberEvent("a", kube.Alarm, 0, "alarm", name) }
	built.Check(t, cases{
		"the alarm alone":          {traces{alarm("NOSPACE")}, "no-space 0s"},
		"another alarm":            {traces{alarm("CORRUPT")}, ""},
		"refused writes":           {full("a"), "no-space 0s"},
		"an audit log alone":       {refused(1, "Update", pod, 0, 500, kube.ReasonNoSpace), "no-space 0s"},
		"a write that timed out":   {append(full("a"), answered("Create", pod, 0, 10_000, 504, "")), "no-space 10s"},
		"a slow read is not its":   {append(full("a"), answered("Get", pod, 0, 1000, 504, "")), "no-space 0s, unexplained Get pods 1s"},
		"a lease that has run out": {logged(5, kube.Etcd, "a", 0, tree.Event{Kind: kube.ApplyFailed, Reason: kube.ReasonBadRequest}), ""},
	})
}

func TestThreeMembersThatRefuseOneWriteAreOneFailure(t *testing.T) {
	says(t, slices.Concat(full("a"), full("b"), full("c")), "It refused 5 writes.")
}

func TestAdviceOnAFullDatabase(t *testing.T) {
	says(t, full("a"), "snapshot save", "compaction", "defrag", "alarm disarm", "--quota-backend-bytes")
	says(t, append(refused(1, "Update", pod, 0, 500, kube.ReasonNoSpace), started(-60_000, "v1.30.4-eks-a737599")), "provider", "!etcdctl")
}

func TestFastFailuresCountOnceAndForTheirCause(t *testing.T) {
	// httplog shows the same requests, with no user and no reason.
	again := refused(7, "Update", pod, 1, 500, "")
	for _, tr := range again {
		tr.Request.User = ""
	}
	r := built.Run(diagnosis.Config{}, slices.Concat(refused(5, "Update", pod, 0, 500, kube.ReasonNoSpace), again, refused(2, "Get", pod, 0, 500, ""))...)
	if got := built.Findings(r); got != "no-space 0s" || r.FastFailures != 9 || r.Findings[0].FastFailures != 7 || r.Requests != 0 {
		t.Errorf("%s: %d failed at once, and %d were slow: %+v", got, r.FastFailures, r.Requests, r.Findings)
	}
}
