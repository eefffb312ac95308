// Package metrics counts what follow does, and serves that with its health.
package metrics

import (
	"strings"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"

	"github.com/log2span/log2span/converter"
	"github.com/log2span/log2span/converter/tree"
	"github.com/log2span/log2span/internal/diagnosis"
	"github.com/log2span/log2span/internal/diagnosis/totals"
	"github.com/log2span/log2span/internal/export"
	"github.com/log2span/log2span/internal/mapping"
)

// maxSeries bounds the histogram, whose labels come from the log's text.
const maxSeries = 200

// A Status is a follower's totals and condition at one moment.
type Status struct {
	Bytes       int64 // read, not counting what an earlier run delivered
	Damaged     int64
	Gaps        int64
	LostBytes   int64
	StateErrors int64
	Join        converter.JoinReport

	Logs, Unreadable int
	Waiting          int   // traces read and not yet acknowledged
	Unread           int64 // bytes
	// CaughtUp is when every log was last at its end, with nothing in flight.
	CaughtUp time.Time
	// NotReady says why the follower is not doing its job, or is empty.
	NotReady string
}

// Metrics are safe for concurrent use.
type Metrics struct {
	exporter         func() export.Stats
	registry         *prometheus.Registry
	traces           *prometheus.CounterVec
	durations        *prometheus.HistogramVec
	events, slowTime *prometheus.CounterVec
	failureTime      *prometheus.CounterVec
	requests         totals.ByClient

	mu      sync.Mutex
	status  Status
	updated time.Time
	series  map[[2]string]prometheus.Observer
}

// New returns the metrics of a follower whose exporter has those counters.
func New(version string, exporter func() export.Stats) *Metrics {
	m := &Metrics{
		exporter: exporter, registry: prometheus.NewRegistry(), series: map[[2]string]prometheus.Observer{},
		traces: prometheus.NewCounterVec(prometheus.CounterOpts{
			Name: "log2span_traces_total", Help: "Traces handed to the exporter.",
		}, []string{"service"}),
		durations: prometheus.NewHistogramVec(prometheus.HistogramOpts{
			Name: "log2span_trace_duration_seconds", Help: "Durations of the traces that were logged, which are the slow ones only.",
			Buckets: []float64{0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60},
		}, []string{"service", "operation"}),
		events: prometheus.NewCounterVec(prometheus.CounterOpts{
			Name: "log2span_events_total", Help: "Events of the control plane. One that several logs tell of counts once.",
		}, []string{"kind"}),
		slowTime: prometheus.NewCounterVec(prometheus.CounterOpts{
			Name: "log2span_slow_seconds_total", Help: "Time in which a slow request was waiting, by its cause.",
		}, []string{"cause"}),
		failureTime: prometheus.NewCounterVec(prometheus.CounterOpts{
			Name: "log2span_failure_seconds_total", Help: "Time for which the logs show a failure, whether or not a request was slow, by its cause.",
		}, []string{"cause"}),
	}
	m.Update(Status{NotReady: "starting", CaughtUp: time.Now()})
	// A series that starts at 0 shows its first increase.
	m.traces.WithLabelValues("etcd")
	m.traces.WithLabelValues("kube-apiserver")
	for _, kind := range totals.CountedKinds {
		m.events.WithLabelValues(kind)
	}
	for _, cause := range diagnosis.Causes {
		m.slowTime.WithLabelValues(cause.ID)
		m.failureTime.WithLabelValues(cause.ID)
	}
	m.registry.MustRegister(m.traces, m.durations, m.events, m.slowTime, m.failureTime, prometheus.CollectorFunc(m.collect),
		collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}),
		prometheus.NewGaugeFunc(prometheus.GaugeOpts{
			Name: "log2span_build_info", Help: "Always 1.", ConstLabels: prometheus.Labels{"version": version},
		}, func() float64 { return 1 }))
	return m
}

// Update replaces the status. Each call is also a sign of life.
func (m *Metrics) Update(s Status) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.status, m.updated = s, time.Now()
}

func (m *Metrics) current() (Status, time.Time) {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.status, m.updated
}

// Observe counts t, without the traces joined to it.
func (m *Metrics) Observe(t *tree.Trace) {
	main := t.Main()
	key := [2]string{strings.ToValidUTF8(mapping.Source(t).Service, "?"), mapping.Name(main)}
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.series[key] == nil && len(m.series) >= maxSeries {
		key[1] = "other"
		if key[0] != "etcd" && key[0] != "kube-apiserver" {
			key[0] = "other"
		}
	}
	if m.series[key] == nil {
		// A copy, since the text may be part of a long line.
		key = [2]string{strings.Clone(key[0]), strings.Clone(key[1])}
		m.series[key] = m.durations.WithLabelValues(key[0], key[1])
	}
	m.series[key].Observe(main.Duration().Seconds())
	m.traces.WithLabelValues(key[0]).Inc()
}

// CountEvent implements totals.Counter.
func (m *Metrics) CountEvent(kind string, times int) {
	m.events.WithLabelValues(kind).Add(float64(times))
}

// CountSlowTime implements totals.Counter.
func (m *Metrics) CountSlowTime(cause string, d time.Duration) {
	m.slowTime.WithLabelValues(cause).Add(max(0, d.Seconds()))
}

// CountFailureTime implements totals.Counter.
func (m *Metrics) CountFailureTime(cause string, d time.Duration) {
	m.failureTime.WithLabelValues(cause).Add(d.Seconds())
}

func (m *Metrics) collect(out chan<- prometheus.Metric) {
	m.collectRequests(out)
	s, _ := m.current()
	sent := m.exporter()
	put := func(name, help string, value float64) {
		kind := prometheus.GaugeValue
		if strings.HasSuffix(name, "_total") {
			kind = prometheus.CounterValue
		}
		out <- prometheus.MustNewConstMetric(prometheus.NewDesc(name, help, nil, nil), kind, value)
	}
	put("log2span_read_bytes_total", "Bytes of log read, after decompression.", float64(s.Bytes))
	put("log2span_damaged_total", "Lines and blocks that could not be converted whole.", float64(s.Damaged))
	put("log2span_gaps_total", "Times that a part of a log was destroyed, or may have been, before it was read.", float64(s.Gaps))
	put("log2span_lost_bytes_total", "The least number of bytes in those gaps.", float64(s.LostBytes))
	put("log2span_spans_delivered_total", "Spans that the receiver acknowledged.", float64(sent.Delivered))
	put("log2span_spans_rejected_total", "Spans that the receiver refused for good.", float64(sent.Rejected))
	put("log2span_export_failures_total", "Attempts to send that failed.", float64(sent.Failures))
	put("log2span_state_failures_total", "Attempts to write the state that failed, and damaged states set aside.", float64(s.StateErrors))
	put("log2span_joined_total", "etcd traces given an apiserver parent.", float64(s.Join.Joined))
	put("log2span_join_ambiguous_total", "etcd traces given links, since several requests fit.", float64(s.Join.Ambiguous))
	put("log2span_join_cut_short_total", "Traces that came too late for the join, or left it early to bound memory.", float64(s.Join.Late+s.Join.Early))
	put("log2span_logs", "Logs being followed.", float64(s.Logs))
	put("log2span_logs_unreadable", "Logs and paths that cannot be read now.", float64(s.Unreadable))
	put("log2span_waiting_traces", "Traces read and not yet acknowledged, most of them waiting for the join.", float64(s.Waiting))
	put("log2span_lag_bytes", "Bytes of log not yet read.", float64(s.Unread))
	put("log2span_lag_seconds", "Time since every log was last at its end with nothing in flight.", time.Since(s.CaughtUp).Seconds())
}
