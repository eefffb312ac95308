package log2spanconnector

import (
	"context"
	"slices"
	"time"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/metric"
	"go.uber.org/zap"

	"github.com/log2span/log2span/converter"
	"github.com/log2span/log2span/converter/tree"
	"github.com/log2span/log2span/internal/engine"
	"github.com/log2span/log2span/internal/roster"
)

// A merger feeds one cluster's engine, and counts what that does. All of the cluster's
// streams are one stream to the engine, in which a trace goes on once it is the earliest
// and has waited MaxLag. So a stream that is ahead waits for as long as a lagging one
// keeps sending, since the earliest trace is then always one that has just arrived.
type merger struct {
	*environment
	key    clusterKey
	engine *engine.Engine
	stream *engine.Stream
	// roster is nil for the logs that name no cluster, which tell nothing of each other.
	roster *roster.Roster
	// now is the connector's clock, as far as the cluster has acted on it.
	now time.Duration
	// parts has every trace that the engine holds.
	parts map[*tree.Trace]part
	// ready has the requests that are to be handed to finished.
	ready    [][]part
	finished func([][]part)
	// While the write-ahead log is read again, nothing is counted or handed on.
	replaying bool
	past      past

	// The counts as they were last published.
	published                       converter.JoinReport
	publishedSpans, publishedEvents int
}

func newMerger(env *environment, key clusterKey, memory []engine.Remembered, finished func([][]part)) *merger {
	m := &merger{environment: env, key: key, finished: finished, now: time.Duration(env.elapsed.Load())}
	options := env.options
	options.Join.Off = options.Join.Off || !key.known
	options.Join.Duplicate = func(t *tree.Trace) { m.take(t) }
	cfg := engine.Config{Options: options, Overdue: env.cfg.overdue() - env.cfg.MaxLag, Memory: memory, Emit: m.emit, Warn: m.warn}
	if key.known { // the events of unknown clusters would be taken for one's
		m.roster = roster.NewLive("", true)
		cfg.ClusterOf, cfg.Totals = m.roster.Place, m
	}
	m.engine = engine.New(cfg)
	m.stream = m.engine.Open(engine.Unsorted)
	return m
}

// engineTime returns a reading of the connector's clock as the engine takes it.
func engineTime(elapsed time.Duration) time.Time { return time.Unix(0, int64(elapsed)) }

func (m *merger) add(t *tree.Trace, from *origin, entry uint64) {
	if m.parts == nil {
		m.parts = map[*tree.Trace]part{}
	}
	m.parts[t] = part{from: from, entry: entry, ids: [2]tree.SpanID{t.Root.ID, t.Main().ID}}
	if m.roster != nil {
		m.engine.Introduce(m.roster, t)
	}
	m.stream.Add(t, engineTime(m.now))
}

func (m *merger) take(t *tree.Trace) part {
	p := m.parts[t]
	delete(m.parts, t)
	if len(m.parts) == 0 {
		m.parts = nil // a map does not shrink after a burst
	}
	return p
}

func (m *merger) emit(request engine.Request) {
	var parts []part
	for t := range request.Read.All() {
		parts = append(parts, m.take(t))
	}
	if request.Shown == nil {
		return
	}
	for i, t := range slices.Collect(request.Shown.All()) {
		t.Joined = nil // each part is mapped alone, with its own resource
		parts[i].trace = t
	}
	m.ready = append(m.ready, parts)
	m.dropPast(len(m.ready) - 1)
}

// dropPast takes out of the ready requests, from an index on, what an earlier run has put in the outbox.
func (m *merger) dropPast(from int) {
	kept := m.ready[:from]
	for _, parts := range m.ready[from:] {
		if parts = slices.DeleteFunc(parts, m.past.has); len(parts) > 0 {
			kept = append(kept, parts)
		}
	}
	clear(m.ready[len(kept):])
	m.ready = kept
}

// age passes on the traces that have waited long enough.
func (m *merger) age() {
	m.stream.Watermark = engineTime(m.now).Add(-m.cfg.MaxLag - 1)
	m.engine.Advance()
	m.engine.Age(m.stream.Watermark)
	m.engine.AgeTotals(engineTime(m.now))
}

// CountEvent implements totals.Counter.
func (m *merger) CountEvent(kind string, times int) {
	if !m.replaying {
		m.metrics.ConnectorLog2spanEvents.Add(context.Background(), int64(times), metric.WithAttributes(attribute.String("kind", kind)))
	}
}

// CountSlowTime implements totals.Counter.
func (m *merger) CountSlowTime(cause string, d time.Duration) {
	if !m.replaying {
		m.metrics.ConnectorLog2spanSlowTime.Add(context.Background(), max(0, d.Seconds()), metric.WithAttributes(attribute.String("cause", cause)))
	}
}

// CountFailureTime implements totals.Counter.
func (m *merger) CountFailureTime(cause string, d time.Duration) {
	if !m.replaying {
		m.metrics.ConnectorLog2spanFailureTime.Add(context.Background(), d.Seconds(), metric.WithAttributes(attribute.String("cause", cause)))
	}
}

// shed keeps the connector within MaxHeldSpans. Only clusters that hold more
// than an equal share give way, so a storm in one costs the others no join.
func (m *merger) shed() {
	others := int(m.held.Load()) - m.publishedSpans
	holders := int(m.holders.Load())
	if m.publishedSpans == 0 {
		holders++
	}
	m.engine.Shed(max(m.cfg.MaxHeldSpans-others, m.cfg.MaxHeldSpans/holders))
}

// publish hands what is ready to the outbox, and brings the counts up to date.
func (m *merger) publish() {
	spans := m.engine.Spans()
	if spans == 0 && m.publishedSpans == 0 && len(m.ready) == 0 {
		return
	}
	if len(m.ready) > 0 && !m.replaying {
		m.finished(m.ready)
		m.ready = nil
	}
	m.held.Add(int64(spans - m.publishedSpans))
	m.holders.Add(int64(min(spans, 1) - min(m.publishedSpans, 1)))
	events := m.engine.Events()
	if change := spans - events - (m.publishedSpans - m.publishedEvents); change != 0 {
		m.metrics.ConnectorLog2spanSpansHeld.Add(context.Background(), int64(change))
	}
	m.publishedSpans, m.publishedEvents = spans, events
	m.count()
}

// count adds what the engine has done since the last call to the metrics.
func (m *merger) count() {
	add := func(counter metric.Int64Counter, n int) {
		if n > 0 && !m.replaying {
			counter.Add(context.Background(), int64(n))
		}
	}
	r := m.engine.Report().JoinReport
	add(m.metrics.ConnectorLog2spanTracesJoined, r.Joined-m.published.Joined)
	add(m.metrics.ConnectorLog2spanTracesAmbiguous, r.Ambiguous-m.published.Ambiguous)
	add(m.metrics.ConnectorLog2spanTracesDuplicate, r.Duplicates-m.published.Duplicates)
	add(m.metrics.ConnectorLog2spanTracesEarly, r.Early-m.published.Early)
	if m.key.known { // logs of unknown clusters have no order to keep
		add(m.metrics.ConnectorLog2spanTracesLate, r.Late-m.published.Late)
	}
	if r.ZoneShift != 0 && m.published.ZoneShift == 0 {
		m.log.Warn("The logs of a cluster match only a zone apart, so they are not joined. Set timezone, or give records their time.",
			zap.String("cluster", m.key.name), zap.Duration("apiserver_east_by", r.ZoneShift))
	}
	m.published = r
}
