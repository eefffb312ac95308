package rules_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/log2span/log2span/converter/tree"
	"github.com/log2span/log2span/internal/diagnosis"
	"github.com/log2span/log2span/internal/kube"
	"github.com/log2span/log2span/tools/dev/built"
)

// usual returns 10 reads a second that take 3 ms, but from 20 s to 40 s as long as given.
func usual(meanwhile int64) traces {
	reads := func(from, to, took int64) built.Load {
		return built.Load{Client: "web", Verb: "get", Resource: "pods", From: from, To: to, Every: 100, Took: took}
	}
	return built.Requests(reads(0, 20_000, 3), reads(20_000, 40_000, meanwhile), reads(40_000, 50_000, 3))
}

// flooding returns 25 lists a second from 20 s to 40 s, with 5 in flight, as far as change leaves it so.
func flooding(change func(*built.Load)) traces {
	l := built.Load{Client: "bot", Verb: "list", Resource: "secrets", From: 20_000, To: 39_500, Every: 40, Took: 200}
	if change != nil {
		change(&l)
	}
	return built.Requests(l)
}

func TestOverload(t *testing.T) {
	slowWrites := func(l *built.Load) { l.Verb, l.Took = "update", 600 }
	inQueue := func(l *built.Load) {
		key, value := built.Layer(kube.LayerQueue, 600)
		l.Took, l.Fields = 600, []string{key, value}
	}
	steady := flooding(func(l *built.Load) { l.From, l.To, l.Took = 0, 20_000, 3 })
	built.Check(t, cases{
		"no request is slow":      {slices.Concat(usual(30), flooding(nil)), "overload~ bot 0s"},
		"its own requests are":    {slices.Concat(usual(50), flooding(slowWrites)), "overload~ bot 20.08s"},
		"it harms nobody":         {slices.Concat(usual(4), flooding(nil)), ""},
		"it was as busy before":   {slices.Concat(usual(30), steady, flooding(nil)), ""},
		"it retries what fails":   {slices.Concat(usual(30), flooding(func(l *built.Load) { l.Code = 504 })), ""},
		"a backlog drains":        {slices.Concat(usual(30), flooding(func(l *built.Load) { l.To = 23_500 })), ""},
		"it asks one at a time":   {slices.Concat(usual(30), flooding(func(l *built.Load) { l.Every = 200 })), ""},
		"the apiserver's own":     {slices.Concat(usual(30), flooding(func(l *built.Load) { l.Client = kube.APIServer })), ""},
		"no calm to compare with": {slices.Concat(usual(30)[200:400], flooding(nil)), ""},
		"its requests only queue": {slices.Concat(usual(30), flooding(inQueue)), "apf-queue bot 20.08s"},
	})
}

func TestOverloadTakesEtcdsWaitsUnlessALineExplainsThem(t *testing.T) {
	flood := func(more ...*tree.Trace) traces {
		return slices.Concat(usual(50), flooding(func(l *built.Load) { l.Verb = "update" }), built.Members("a"), more)
	}
	built.Check(t, cases{
		"a wait for raft": {flood(built.Write("a", built.Raft, 30_000, 31_500)), "overload~ bot 1.5s"},
		"a slow sync": {
			flood(built.Write("a", built.Raft, 30_000, 31_500), built.Record("a", built.Sync, 30_000, 31_500)), "overload~ bot 0s, wal-sync a 1.5s",
		},
	})
}

func TestOverloadGivesItsFigures(t *testing.T) {
	f := first(slices.Concat(usual(30), flooding(nil))...)
	for _, want := range []string{"bot went from 0 to 24 requests a second", `"list secrets"`, "typically took 30ms, up from 3.0ms", "10:00:20 to 10:00:40"} {
		if !strings.Contains(f.Detail, want) {
			t.Errorf("it lacks %q: %s", want, f.Detail)
		}
	}
}

func TestALongOverloadIsKnownToItsEnd(t *testing.T) {
	const start, end = 600_000, 1_200_000
	r := built.Run(diagnosis.Config{}, built.Requests(
		built.Load{Client: "web", Verb: "get", Resource: "pods", To: start, Every: 500, Took: 3},
		built.Load{Client: "web", Verb: "get", Resource: "pods", From: start, To: end, Every: 500, Took: 30},
		built.Load{Client: "bot", Verb: "list", Resource: "secrets", From: start, To: end - 400, Every: 200, Took: 400},
	)...)
	if len(r.Findings) != 1 || r.Findings[0].End.Sub(r.Findings[0].Start).Milliseconds() != end-start {
		t.Errorf("%+v", r.Findings)
	}
}
