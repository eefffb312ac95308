package log2spanconnector

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"context"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/component/componenttest"
	"go.opentelemetry.io/collector/connector"
	"go.opentelemetry.io/collector/consumer"
	"go.opentelemetry.io/collector/consumer/consumertest"
	"go.opentelemetry.io/collector/pdata/plog"
	"go.opentelemetry.io/collector/pdata/ptrace"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	"go.opentelemetry.io/otel/sdk/metric/metricdata"
	"go.uber.org/zap"
	"go.uber.org/zap/zaptest/observer"

	"github.com/log2span/log2span/connector/log2spanconnector/internal/metadatatest"
	"github.com/log2span/log2span/converter"
	"github.com/log2span/log2span/converter/tree"
	"github.com/log2span/log2span/internal/engine"
	"github.com/log2span/log2span/spanmap"
)

// block is a request that began at 06:52:00 on a clock of unknown zone.
var block = []string{
	`I0428 06:52:00.700000       1 trace.go:236] Trace[7]: "Get" url:/api/v1/nodes/a (28-Apr-2026 06:52:00.000) (total time: 700ms):`,
	`Trace[7]: ---"About to write a response" 600ms (06:52:00.600)`,
	`Trace[7]: [700ms] [700ms] END`,
}

// pair returns the lines of an apiserver and its etcd, recorded together.
func pair(t testing.TB) (apiserver, etcd []string) {
	t.Helper()
	return linesOf(t, "faults/slow-fdatasync/apiserver"), linesOf(t, "faults/slow-fdatasync/etcd")
}

// linesOf reads a gzipped log in testdata.
func linesOf(t testing.TB, name string) []string {
	t.Helper()
	packed, err := os.ReadFile("../../testdata/" + name + ".log.gz")
	require.NoError(t, err)
	r, err := gzip.NewReader(bytes.NewReader(packed))
	require.NoError(t, err)
	text, err := io.ReadAll(r)
	require.NoError(t, err)
	return strings.Split(strings.TrimSuffix(string(text), "\n"), "\n")
}

// A row is all of a span but its resource, in a form that can be compared.
type row struct {
	trace, id, parent, name, failure, attrs, links, events string
	kind                                                   int
	start, end                                             int64
}

func sorted(rows []row) []row {
	slices.SortFunc(rows, func(a, b row) int { return cmp.Or(cmp.Compare(a.id, b.id), cmp.Compare(a.trace, b.trace)) })
	return rows
}

// expected converts whole logs with none of the connector's code.
func expected(t testing.TB, cfg converter.JoinConfig, logs ...[]string) (rows []row) {
	t.Helper()
	options := engine.Options{Join: cfg, APIMinDuration: engine.DefaultAPIMinDuration}
	var traces []*tree.Trace
	for i, lines := range logs {
		for trace, err := range converter.Read(strings.NewReader(strings.Join(lines, "\n")+"\n"), options.Parser(converter.Config{File: fmt.Sprint(i)})) {
			require.NoError(t, err)
			traces = append(traces, trace)
		}
	}
	e := engine.New(engine.Config{Options: options, Warn: func(p converter.Problem) { t.Error(p) }, Emit: func(request engine.Request) {
		if request.Shown == nil {
			return
		}
		for _, s := range spanmap.Spans(request.Shown, spanmap.Options{}) {
			r := row{
				trace: s.SpanContext().TraceID().String(), id: s.SpanContext().SpanID().String(), name: s.Name(),
				kind: int(s.SpanKind()), start: s.StartTime().UnixNano(), end: s.EndTime().UnixNano(),
			}
			if s.Parent().HasSpanID() {
				r.parent = s.Parent().SpanID().String()
			}
			if s.Status().Code == codes.Error {
				r.failure = s.Status().Description
			}
			attrs := map[string]any{}
			for _, a := range s.Attributes() {
				attrs[string(a.Key)] = a.Value.AsInterface()
			}
			r.attrs = fmt.Sprintf("%#v", attrs)
			for _, l := range s.Links() {
				r.links += fmt.Sprintln(l.SpanContext.TraceID(), l.SpanContext.SpanID(), map[string]any{string(l.Attributes[0].Key): l.Attributes[0].Value.AsString()})
			}
			rows = append(rows, r)
		}
	}})
	stream := e.Open(engine.Unsorted)
	for _, trace := range traces {
		stream.Add(trace, time.Time{})
	}
	e.Flush()
	require.NotEmpty(t, rows)
	return sorted(rows)
}

func joins(rows []row) (n int) {
	for _, r := range rows {
		if strings.Contains(r.attrs, `"log2span.join"`) {
			n++
		}
	}
	return n
}

// joined returns the spans of a pair of logs, some of which must be joined.
func joined(t testing.TB, apiserver, etcd []string) []row {
	t.Helper()
	rows := expected(t, converter.JoinConfig{}, apiserver, etcd)
	require.NotZero(t, joins(rows))
	return rows
}

// A rig is a running connector and what it has put out.
type rig struct {
	connector.Logs
	t         *testing.T
	sink      consumertest.TracesSink
	telemetry *componenttest.Telemetry
	logs      *observer.ObservedLogs

	mu    sync.Mutex
	fault func(context.Context) error
	// judge, if set, may refuse spans for what they are. Set it before the first logs.
	judge func(ptrace.Traces) error
}

// start returns a connector with a storage of its own, which sends all that it holds when it is stopped.
func start(t *testing.T, change func(*Config)) *rig {
	t.Helper()
	r := build(t, func(c *Config) {
		c.FlushOnShutdown = true
		if change != nil {
			change(c)
		}
	})
	require.NoError(t, r.Start(t.Context(), newDisk()))
	return r
}

// build returns a connector that has yet to be started on a disk.
func build(t *testing.T, change func(*Config)) *rig {
	t.Helper()
	r := &rig{t: t, telemetry: componenttest.NewTelemetry()}
	cfg := defaultConfig().(*Config)
	cfg.Storage = &diskID
	if change != nil {
		change(cfg)
	}
	require.NoError(t, cfg.Validate())
	set := metadatatest.NewSettings(r.telemetry)
	core, logs := observer.New(zap.InfoLevel)
	set.Logger, r.logs = zap.New(core), logs
	next, err := consumer.NewTraces(r.receive)
	require.NoError(t, err)
	r.Logs, err = NewFactory().CreateLogsToTraces(t.Context(), set, cfg, next)
	require.NoError(t, err)
	t.Cleanup(func() {
		r.failWith(nil)
		require.NoError(t, r.Shutdown(context.Background()))
		require.NoError(t, r.telemetry.Shutdown(context.Background()))
	})
	return r
}

// receive empties what it refuses, as a component that takes data over may.
func (r *rig) receive(ctx context.Context, traces ptrace.Traces) error {
	r.mu.Lock()
	fault := r.fault
	r.mu.Unlock()
	if fault != nil {
		if err := fault(ctx); err != nil {
			traces.MoveTo(ptrace.NewTraces())
			return err
		}
	}
	if r.judge != nil {
		if err := r.judge(traces); err != nil {
			return err
		}
	}
	return r.sink.ConsumeTraces(ctx, traces)
}

func (r *rig) failWith(fault func(context.Context) error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.fault = fault
}

// logsOf makes a record of each line. An empty cluster sets no attribute.
func logsOf(cluster, file string, lines ...string) plog.Logs {
	logs := plog.NewLogs()
	group := logs.ResourceLogs().AppendEmpty()
	if cluster != "" {
		group.Resource().Attributes().PutStr("k8s.cluster.name", cluster)
	}
	records := group.ScopeLogs().AppendEmpty().LogRecords()
	for _, line := range lines {
		record := records.AppendEmpty()
		record.Body().SetStr(line)
		record.Attributes().PutStr("log.file.path", file)
	}
	return logs
}

func eachRecord(logs plog.Logs, change func(plog.LogRecord)) plog.Logs {
	for _, record := range logs.ResourceLogs().At(0).ScopeLogs().At(0).LogRecords().All() {
		change(record)
	}
	return logs
}

func (r *rig) consume(logs plog.Logs) {
	r.t.Helper()
	logs.MarkReadOnly()
	require.NoError(r.t, r.ConsumeLogs(r.t.Context(), logs))
}

func (r *rig) send(cluster, file string, lines ...string) {
	r.t.Helper()
	r.consume(logsOf(cluster, file, lines...))
}

func (r *rig) stop() {
	r.t.Helper()
	require.NoError(r.t, r.Shutdown(r.t.Context()))
}

// rows returns the spans received for a cluster.
func (r *rig) rows(cluster string) (rows []row) {
	for _, traces := range r.sink.AllTraces() {
		for _, group := range traces.ResourceSpans().All() {
			if text(group.Resource().Attributes(), "k8s.cluster.name") != cluster {
				continue
			}
			for _, s := range group.ScopeSpans().At(0).Spans().All() {
				rows = append(rows, rowOf(s))
			}
		}
	}
	return sorted(rows)
}

func rowOf(s ptrace.Span) row {
	r := row{
		trace: s.TraceID().String(), id: s.SpanID().String(), parent: s.ParentSpanID().String(), name: s.Name(),
		kind: int(s.Kind()), start: int64(s.StartTimestamp()), end: int64(s.EndTimestamp()),
		attrs: fmt.Sprintf("%#v", s.Attributes().AsRaw()),
	}
	if s.Status().Code() == ptrace.StatusCodeError {
		r.failure = s.Status().Message()
	}
	for _, l := range s.Links().All() {
		r.links += fmt.Sprintln(l.TraceID(), l.SpanID(), l.Attributes().AsRaw())
	}
	for _, e := range s.Events().All() {
		r.events += fmt.Sprintln(e.Timestamp(), e.Name(), e.Attributes().AsRaw())
	}
	return r
}

// has fails the test unless the spans of a cluster are exactly those.
func (r *rig) has(cluster string, want []row) {
	r.t.Helper()
	got := r.rows(cluster)
	for i := range min(len(got), len(want)) {
		require.Equal(r.t, want[i], got[i], "with %d spans, of %d", len(got), len(want))
	}
	require.Equal(r.t, len(want), len(got), "spans")
}

// metric returns one of the connector's metrics; one never recorded is 0.
func (r *rig) metric(name string) int {
	m, err := r.telemetry.GetMetric("otelcol_connector_log2span_" + name)
	if err != nil {
		return 0
	}
	return int(m.Data.(metricdata.Sum[int64]).DataPoints[0].Value)
}

// labelled returns the point of a metric that has that attribute.
func labelled[N int64 | float64](r *rig, name, key, value string) N {
	m, err := r.telemetry.GetMetric("otelcol_connector_log2span_" + name)
	require.NoError(r.t, err)
	for _, point := range m.Data.(metricdata.Sum[N]).DataPoints {
		if got, _ := point.Attributes.Value(attribute.Key(key)); got.AsString() == value {
			return point.Value
		}
	}
	return 0
}
