//go:build unix

package follow

import (
	"bytes"
	"compress/gzip"
	"context"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/log2span/log2span/converter"
	"github.com/log2span/log2span/converter/tree"
	"github.com/log2span/log2span/internal/batch"
	"github.com/log2span/log2span/internal/engine"
	"github.com/log2span/log2span/internal/export"
	"github.com/log2span/log2span/internal/follow/metrics"
	"github.com/log2span/log2span/internal/follow/tail"
	"github.com/log2span/log2span/tools/dev/logtest"
	"github.com/log2span/log2span/tools/dev/otlptest"
)

// A rig steps a follower by hand, on a clock that the test moves.
type rig struct {
	*testing.T
	*follower
	dir      string
	cfg      Config
	receiver *otlptest.Receiver
	said     []string
}

func newRig(t *testing.T, join converter.JoinConfig) *rig {
	dir, err := filepath.EvalSymlinks(t.TempDir())
	r := &rig{T: t, dir: dir, receiver: otlptest.Start(t, otlptest.Config{})}
	r.must(err)
	r.cfg = Config{
		StateDir: filepath.Join(dir, "state"), Options: engine.Options{Join: join},
		Note: func(text string) { r.said = append(r.said, text) },
	}
	r.cfg.Finder, err = tail.NewFinder([]string{filepath.Join(dir, "pods/*/*/*.log")}, r.cfg.StateDir)
	r.must(err)
	t.Cleanup(r.crash)
	return r
}

func (r *rig) must(err error) {
	r.Helper()
	if err != nil {
		r.Fatal(err)
	}
}

func (r *rig) log(component string) *logtest.Log {
	return logtest.New(r, logtest.PodPath(r.dir, component, 0))
}

// start begins a new life, after ending any other without a word.
func (r *rig) start() {
	r.Helper()
	r.crash()
	target, err := export.Resolve(export.Flags{Endpoint: r.receiver.URL}, func(string) string { return "" })
	r.must(err)
	r.cfg.Exporter, err = export.New(target, export.Options{Forever: true, Patience: time.Second})
	r.must(err)
	r.cfg.Metrics = metrics.New("test", r.cfg.Exporter.Stats)
	r.follower, err = start(r.cfg)
	r.must(err)
}

func (r *rig) crash() {
	if r.follower != nil {
		r.close()
		r.Exporter.Close()
		r.follower = nil
	}
}

// try reads, lets d pass, and does all that is then due.
func (r *rig) try(ctx context.Context, d time.Duration) (err error) {
	for _, d := range []time.Duration{0, d} {
		r.stopped -= d
		r.scannedAt, r.lateAt, r.sentAt = time.Time{}, time.Time{}, time.Time{}
		for more := true; more; {
			if more, err = r.step(ctx); err != nil {
				return err
			}
		}
	}
	r.save()
	return nil
}

func (r *rig) pass(d time.Duration) {
	r.Helper()
	r.must(r.try(r.Context(), d))
}

// converted returns what convert makes of the logs as they are now.
func (r *rig) converted() []otlptest.Span {
	r.Helper()
	var out bytes.Buffer
	e := export.NewWriter(&out, export.Options{})
	cfg := batch.Config{Paths: []string{filepath.Join(r.dir, "pods")}, Options: r.cfg.Options, Stderr: io.Discard}
	_, err := batch.Run(r.Context(), cfg, func(t *tree.Trace) error { return e.Add(r.Context(), t) })
	r.must(err)
	r.must(e.Flush(r.Context()))
	return otlptest.ParseJSON(r, out.Bytes())
}

// wantConverted checks that the receiver has what convert gives, each span once.
func (r *rig) wantConverted() {
	r.Helper()
	want := r.converted()
	if len(want) == 0 {
		r.Fatal("the logs hold nothing to compare with")
	}
	otlptest.Same(r, r.receiver.Spans(), want)
}

func (r *rig) wantSpans(n int) {
	r.Helper()
	if got := len(r.receiver.Spans()); got != n {
		r.Fatalf("the receiver has %d spans, want %d", got, n)
	}
}

func (r *rig) saidCount(text string) int { return strings.Count(strings.Join(r.said, "\n"), text) }

// recorded returns a log of a recording in which etcd's traces have parents.
func recorded(t *testing.T, name string) string {
	t.Helper()
	f, err := os.Open("../../testdata/faults/slow-fdatasync/" + name + ".log.gz")
	if err != nil {
		t.Fatal(err)
	}
	defer f.Close()
	z, err := gzip.NewReader(f)
	if err != nil {
		t.Fatal(err)
	}
	text, err := io.ReadAll(z)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

var noon = time.Date(2024, 3, 1, 12, 0, 0, 0, time.UTC)

// reads returns the lines of etcd traces, each of two spans, that end a step apart.
func reads(from, n int, step time.Duration) string {
	var text strings.Builder
	for i := from; i < from+n; i++ {
		text.WriteString(logtest.EtcdTrace(i, noon.Add(time.Duration(i)*step)))
	}
	return text.String()
}

// block returns the lines of a request with an audit-id that ends at that time.
func block(number, auditID string, end time.Time) []string {
	start := end.Add(-600 * time.Millisecond)
	return []string{
		end.Format("I0102 15:04:05.000000") + "       1 trace.go:236] Trace[" + number + `]: "Get" audit-id:` + auditID +
			",url:/api/v1/namespaces/default/pods/web,verb:GET (" + start.Format("02-Jan-2006 15:04:05.000") + ") (total time: 600ms):\n",
		"Trace[" + number + `]: ---"About to write a response" 599ms (` + end.Add(-time.Millisecond).Format("15:04:05.000") + ")\n",
		"Trace[" + number + "]: [600ms] [600ms] END\n",
	}
}
