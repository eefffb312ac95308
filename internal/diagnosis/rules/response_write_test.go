package rules_test

import (
	"strings"
	"testing"

	"github.com/log2span/log2span/converter/tree"
	"github.com/log2span/log2span/internal/diagnosis/rules"
	"github.com/log2span/log2span/internal/kube"
	"github.com/log2span/log2span/tools/dev/built"
)

func TestResponseWrite(t *testing.T) {
	f := first(built.List(0, 900, built.Step("Writing http response done", 0, 900, "count", "9000")))
	if f.Cause != rules.ResponseWrite || f.Title != "Slow response writing: pods in shop by backup" || !strings.Contains(f.Detail, "9000 objects") {
		t.Errorf("%s: %s", f.Title, f.Detail)
	}
}

func TestResponseThatCouldNotBeWritten(t *testing.T) {
	ended := func(reason string, more ...*tree.Trace) traces {
		return append(more, built.Block("List", 0, 9000), byAPIServer(1, 9000, tree.Event{Kind: kube.ResponseFailed, Reason: reason})[0])
	}
	built.Check(t, cases{
		"the connection broke":   {ended(kube.ReasonBroken), "response-write~ kubectl 9s"},
		"the handler timed out":  {ended(kube.ReasonHandlerTimeout), "unexplained List pods 9s"},
		"while etcd was stalled": {ended(kube.ReasonBroken, built.Write("a", built.Raft, 0, 9000)), "raft-wait a 9s"},
	})
}
