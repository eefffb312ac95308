//go:build unix

package follow

import (
	"maps"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/log2span/log2span/converter/tree"
	"github.com/log2span/log2span/internal/follow/state"
)

func TestResumesWhereTheReleaseWasKilled(t *testing.T) {
	const fixture = "state/testdata/7bd468d"
	r := newRig(t, joined)
	r.log("etcd").Write(recorded(t, "etcd"))
	r.log("kube-apiserver").Write(recorded(t, "apiserver"))
	r.must(os.CopyFS(r.cfg.StateDir, os.DirFS(fixture)))

	// The release found the same logs in /var/log.
	store, err := state.Open(r.cfg.StateDir)
	r.must(err)
	saved, err := store.Load()
	r.must(err)
	for i, log := range saved.Logs {
		saved.Logs[i].Path = r.dir + strings.TrimPrefix(log.Path, "/var/log")
	}
	r.must(store.Save(saved))
	r.must(store.Close())

	r.start()
	r.pass(2 * time.Minute)

	delivered, err := os.ReadFile(fixture + "-delivered.txt")
	r.must(err)
	got, places := strings.Fields(string(delivered)), map[string]string{}
	for _, s := range r.receiver.Spans() {
		got, places[s.ID()] = append(got, s.ID()), s.Trace()
	}
	want := map[string]bool{}
	for _, s := range r.converted() {
		want[s.ID()] = true
	}
	if slices.Sort(got); !slices.Equal(got, slices.Sorted(maps.Keys(want))) {
		t.Errorf("the two releases together sent %d spans, which are not convert's %d, each once", len(got), len(want))
	}
	for _, d := range saved.InFlight {
		if id, trace := tree.SpanID(d.Span).String(), tree.TraceID(d.Trace).String(); places[id] != trace {
			t.Errorf("span %s was in flight in trace %s, and came in %q", id, trace, places[id])
		}
	}
}
