package rules_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/log2span/log2span/converter/tree"
	"github.com/log2span/log2span/internal/kube"
	"github.com/log2span/log2span/tools/dev/built"
)

// queued returns n requests of a client that each wait 2 s for a seat on a node.
func queued(n int, client, node string) traces {
	return repeat(n, 0, func(int64) *tree.Trace {
		key, value := built.Layer(kube.LayerQueue, 2000)
		return built.On(node, built.Audited(client, 0, 2000, key, value))
	})
}

func TestAPFQueue(t *testing.T) {
	built.Check(t, cases{
		"behind a flood":               {slices.Concat(queued(12, "bot", "n1"), queued(3, "web", "n1")), "apf-queue bot 2s"},
		"no client stands out":         {slices.Concat(queued(4, "bot", "n1"), queued(3, "web", "n1")), "apf-queue 2s"},
		"one slow write hides nothing": {slices.Concat(queued(12, "bot", "n1"), built.Members("a"), traces{built.Write("a", built.Raft, 0, 1)}), "apf-queue bot 2s"},
		"nor one of half the wait": {
			slices.Concat(queued(19, "bot", "n1"), built.Members("a"), traces{built.Write("a", built.Raft, 0, 1000)}), "apf-queue bot 1.95s, member-slow a 50ms",
		},
		"a stall keeps every seat taken": {append(queued(12, "bot", "n1"), built.Record("a", built.Sync, 0, 2000)), "wal-sync a 2s"},
	})
}

func TestQueueBelongsToOneAPIServer(t *testing.T) {
	flooded, other := queued(12, "bot", "n1"), queued(3, "web", "n2")
	f := first(slices.Concat(flooded, other)...)
	if got := flooded[0].Explanation.Subject + "," + other[0].Explanation.Subject; got != "bot," {
		t.Errorf("the subjects are %s", got)
	}
	if f.Subjects[0].Requests != 12 || !strings.Contains(f.Detail, "bot made 12 of them") || !strings.Contains(f.Detail, "For 3 of them") {
		t.Errorf("%+v: %s", f.Subjects, f.Detail)
	}
	for _, e := range f.Evidence {
		if e.Wait.Process.Node != "n1" {
			t.Errorf("its evidence is from %s", e.Wait.Process.Node)
		}
	}
}

func TestAFullQueueTurnsRequestsAway(t *testing.T) {
	all := queued(12, "bot", "n1")
	for _, tr := range append(refused(4, "Get", pod, 500, 429, ""), refused(2, "List", pod, 500, 429, kube.ReasonCacheNotReady)...) {
		all = append(all, built.On("n1", tr))
	}
	if f := first(all...); f.FastFailures != 4 {
		t.Errorf("%s made %d fail at once, want 4", f.Cause, f.FastFailures)
	}
}
