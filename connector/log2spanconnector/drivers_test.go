package log2spanconnector

import (
	"bytes"
	"context"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/log2span/log2span/converter/tree"
	batchdriver "github.com/log2span/log2span/internal/batch"
	"github.com/log2span/log2span/internal/export"
	"github.com/log2span/log2span/internal/follow"
	"github.com/log2span/log2span/internal/follow/metrics"
	"github.com/log2span/log2span/internal/follow/tail"
)

// logSet is the lines of each log, by its path.
type logSet map[string][]string

func (logs logSet) write(t *testing.T) (dir string) {
	dir = t.TempDir()
	for name, lines := range logs {
		path := filepath.Join(dir, name)
		require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o755))
		require.NoError(t, os.WriteFile(path, []byte(strings.Join(lines, "\n")+"\n"), 0o644))
		require.NoError(t, os.Chtimes(path, time.Time{}, time.Now().Add(-time.Hour)))
	}
	return dir
}

func rowsOfJSON(t *testing.T, file []byte) (rows []row) {
	for line := range bytes.Lines(file) {
		traces, err := new(ptrace.JSONUnmarshaler).UnmarshalTraces(line)
		require.NoError(t, err)
		for _, resource := range traces.ResourceSpans().All() {
			for _, s := range resource.ScopeSpans().At(0).Spans().All() {
				rows = append(rows, rowOf(s))
			}
		}
	}
	return sorted(rows)
}

func throughBatch(t *testing.T, dir string, cfg *Config) []row {
	var out bytes.Buffer
	e := export.NewWriter(&out, export.Options{})
	_, err := batchdriver.Run(t.Context(), batchdriver.Config{Paths: []string{dir}, Options: cfg.options(), Stderr: io.Discard},
		func(request *tree.Trace) error { return e.Add(t.Context(), request) })
	require.NoError(t, err)
	require.NoError(t, e.Flush(t.Context()))
	return rowsOfJSON(t, out.Bytes())
}

// throughFollow stops the follower as it starts, which makes it send all that the logs hold.
func throughFollow(t *testing.T, dir string, cfg *Config) ([]row, *metrics.Metrics) {
	var out bytes.Buffer
	e, state := export.NewWriter(&out, export.Options{}), t.TempDir()
	counts := metrics.New("test", e.Stats)
	finder, err := tail.NewFinder([]string{dir}, state)
	require.NoError(t, err)
	stopped, stop := context.WithCancel(t.Context())
	stop()
	_, err = follow.Run(stopped, follow.Config{
		Finder: finder, StateDir: state, Options: cfg.options(), Exporter: e, Metrics: counts, Note: func(string) {},
	})
	require.NoError(t, err)
	return rowsOfJSON(t, out.Bytes()), counts
}

func outage(t *testing.T) logSet {
	logs := logSet{}
	for _, name := range []string{"apiserver", "audit", "etcd", "etcd-peer1", "etcd-peer2"} {
		logs[name+".log"] = linesOf(t, "faults/follower-restart/"+name)
	}
	return logs
}

func TestLiveDriversCountEventsAndSlowTime(t *testing.T) {
	logs := outage(t)
	_, counts := throughFollow(t, logs.write(t), defaultConfig().(*Config))
	page := httptest.NewRecorder()
	counts.Server().Handler.ServeHTTP(page, httptest.NewRequestWithContext(t.Context(), http.MethodGet, "/metrics", nil))
	require.Contains(t, page.Body.String(), `log2span_events_total{kind="member-unreachable"} 1`+"\n")
	require.Contains(t, page.Body.String(), `log2span_slow_seconds_total{cause="member-down"} 28.`)

	r := start(t, nil)
	for file, lines := range logs {
		r.send("a", file, lines...)
	}
	r.stop()
	require.InDelta(t, 1, labelled[int64](r, "events", "kind", "member-unreachable"), 0)
	require.InDelta(t, 28.5, labelled[float64](r, "slow_time", "cause", "member-down"), 0.5)
}

func TestLiveDriversTimeAnOutage(t *testing.T) {
	logs := logSet{}
	for _, name := range []string{"apiserver", "etcd", "etcd-peer1", "etcd-peer2"} {
		logs[name+".log"] = linesOf(t, "faults/no-quorum/"+name)
	}
	_, counts := throughFollow(t, logs.write(t), defaultConfig().(*Config))
	page := httptest.NewRecorder()
	counts.Server().Handler.ServeHTTP(page, httptest.NewRequestWithContext(t.Context(), http.MethodGet, "/metrics", nil))
	require.Contains(t, page.Body.String(), `log2span_failure_seconds_total{cause="no-quorum"} 14.`)
	require.Regexp(t, `log2span_events_total{kind="no-leader"} [1-9]`, page.Body.String())

	r := start(t, nil)
	for file, lines := range logs {
		r.send("a", file, lines...)
	}
	r.stop()
	require.InDelta(t, 14.5, labelled[float64](r, "failure_time", "cause", "no-quorum"), 0.5)
	require.Positive(t, labelled[int64](r, "events", "kind", "no-leader"))
}

func TestEveryDriverGivesTheSameSpans(t *testing.T) {
	apiserver, etcd := pair(t)
	both := logSet{"kube-apiserver.log": apiserver, "etcd.log": etcd}
	recording := func(name string) logSet {
		logs := logSet{}
		for _, log := range []string{"1/etcd", "2/etcd", "3/etcd", "1/apiserver", "2/apiserver", "1/audit", "2/audit"} {
			logs["cp-"+log+".log"] = linesOf(t, "ha/"+name+"/cp-"+log)
		}
		return logs
	}
	for name, c := range map[string]struct {
		logs   logSet
		change func(*Config)
		joins  bool
	}{
		"joined":         {both, func(*Config) {}, true},
		"not joined":     {both, func(c *Config) { c.Join = false }, false},
		"a short wait":   {both, func(c *Config) { c.JoinWait = 8 * time.Second }, true},
		"filtered":       {both, func(c *Config) { c.MinDuration = 800 * time.Millisecond }, true},
		"redacted":       {both, func(c *Config) { c.Redact, c.RedactKey = true, "secret" }, true},
		"audit logs":     {recording("k8s-1.34-default"), func(*Config) {}, true},
		"every request":  {recording("k8s-1.34-default"), func(c *Config) { c.APIMinDuration = 0 }, true},
		"all three ways": {recording("k8s-1.30-v3"), func(*Config) {}, true},
		"an outage":      {outage(t), func(*Config) {}, false},
		"etcd alone":     {logSet{"etcd.log": etcd}, func(*Config) {}, false},
		"a copy":         {logSet{"etcd.log": etcd, "etcd-copy.log": etcd}, func(*Config) {}, false},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			cfg, dir := defaultConfig().(*Config), c.logs.write(t)
			c.change(cfg)
			want := throughBatch(t, dir, cfg)
			require.NotEmpty(t, want)
			require.Equal(t, c.joins, joins(want) > 0)
			followed, _ := throughFollow(t, dir, cfg)
			require.Equal(t, want, followed)

			r := start(t, c.change)
			for file, lines := range c.logs {
				r.send("a", file, lines...)
			}
			r.stop()
			r.has("a", want)
		})
	}
}
