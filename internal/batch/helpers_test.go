package batch

import (
	"archive/tar"
	"compress/gzip"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/log2span/log2span/converter/tree"
)

var epoch = time.Date(2026, 5, 12, 10, 0, 0, 0, time.UTC)

func at(second int) time.Time { return epoch.Add(time.Duration(second) * time.Second) }

// etcdLine is a read of key n that ends 10 ms before second n does.
func etcdLine(n int) string {
	end := at(n + 1).Add(-10 * time.Millisecond)
	return fmt.Sprintf(`{"level":"info","ts":%[2]q,"caller":"traceutil/trace.go:171","msg":"trace[%[1]d] range",`+
		`"detail":"{range_begin:/registry/pods/shop/p%[1]d; range_end:; response_count:1; response_revision:%[1]d; }",`+
		`"duration":"780ms","start":%[3]q,"end":%[2]q,`+
		`"steps":["trace[%[1]d] 'agreement among raft nodes before linearized reading'  (duration: 779.9ms)"],"step_count":1}`+"\n",
		n, end.Format(time.RFC3339Nano), end.Add(-780*time.Millisecond).Format(time.RFC3339Nano))
}

// apiBlock is the request behind etcdLine(n).
func apiBlock(n int) string {
	start, end := at(n).Add(209*time.Millisecond), at(n).Add(992*time.Millisecond)
	return fmt.Sprintf(`I%[2]s       1 trace.go:236] Trace[%[1]d]: "Get" accept:application/json,audit-id:00000000-0000-4000-8000-%012[1]d,`+
		`client:10.0.0.1,protocol:HTTP/2.0,resource:pods,scope:resource,url:/api/v1/namespaces/shop/pods/p%[1]d,user-agent:kubectl,verb:GET `+
		"(%[3]s) (total time: 783ms):\n"+
		"Trace[%[1]d]: ---\"About to write a response\" 782ms (%[4]s)\n"+
		"Trace[%[1]d]: [783.1ms] [783.1ms] END\n",
		n, end.Add(500*time.Microsecond).Format("0102 15:04:05.000000"), start.Format("02-Jan-2006 15:04:05.000"),
		end.Add(-time.Millisecond).Format("15:04:05.000"))
}

// logOf prints the records from first towards last, which it leaves out.
func logOf(record func(int) string, first, last, step int) string {
	var b strings.Builder
	for n := first; (last-n)*step > 0; n += step {
		b.WriteString(record(n))
	}
	return b.String()
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

// tarGz and inFolder take names and contents in turn.
func tarGz(files ...string) string {
	var b strings.Builder
	z := gzip.NewWriter(&b)
	w := tar.NewWriter(z)
	for f := range slices.Chunk(files, 2) {
		check(w.WriteHeader(&tar.Header{Name: f[0], Size: int64(len(f[1]))}))
		fmt.Fprint(w, f[1])
	}
	check(w.Close())
	check(z.Close())
	return b.String()
}

func inFolder(t *testing.T, files ...string) {
	t.Chdir(t.TempDir())
	for f := range slices.Chunk(files, 2) {
		check(os.MkdirAll(filepath.Dir(f[0]), 0o700))
		check(os.WriteFile(f[0], []byte(f[1]), 0o600))
	}
}

// tight has logs of a few hundred traces take every path that large ones do.
var tight = budget{feeds: 2, lookahead: 64, run: 32, reorder: 8, spool: 4 << 10}

type outcome struct {
	Result
	traces []*tree.Trace
	stderr string
}

func convert(t *testing.T, b budget, cfg Config) outcome {
	t.Helper()
	var out outcome
	var stderr strings.Builder
	cfg.Stderr = &stderr
	var err error
	out.Result, err = runWithin(t.Context(), cfg, b, func(trace *tree.Trace) error {
		out.traces = append(out.traces, trace)
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
	out.stderr = filepath.ToSlash(stderr.String())
	return out
}

func paths(names ...string) Config { return Config{Paths: names, Location: time.UTC} }

func piped(data string, names ...string) Config {
	cfg := paths(append(names, "-")...)
	cfg.Stdin, cfg.Quiet = strings.NewReader(data), time.Hour
	return cfg
}

// shape lists every trace with its parent, in order.
func (o outcome) shape() (lines []string) {
	for _, request := range o.traces {
		for t := range request.All() {
			lines = append(lines, fmt.Sprint(t.ID, t.Root.ID, t.Parent, t.Root.End.At, t.Root.Incomplete))
		}
	}
	return lines
}

func (o outcome) says(t *testing.T, lines ...string) {
	t.Helper()
	got := slices.Collect(strings.Lines(o.stderr))
	if !slices.EqualFunc(got, lines, strings.HasPrefix) {
		t.Errorf("stderr:\n%swant lines that begin:\n%s", o.stderr, strings.Join(lines, "\n"))
	}
}
