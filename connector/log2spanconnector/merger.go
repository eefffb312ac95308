package log2spanconnector

import (
	"container/heap"
	"context"
	"math"
	"time"

	"go.opentelemetry.io/otel/metric"
	"go.uber.org/zap"

	"github.com/log2span/log2span/converter"
	"github.com/log2span/log2span/converter/tree"
)

// A merger gives the traces of a cluster's streams to its joiner in order of
// time, however their batches arrive.
//
// The earliest trace goes on once it has waited MaxLag. That alone holds back
// a stream that is ahead: for as long as a lagging one keeps sending, the
// earliest trace is a recent arrival.
type merger struct {
	*environment
	key    clusterKey
	buffer buffer
	joiner *converter.Joiner

	// parts has every trace in the buffer or the joiner.
	parts map[*tree.Trace]part
	spans int
	ready []part

	// The logs' time was reached when the connector's was reachedAt.
	reached   time.Time
	reachedAt time.Duration

	// What the metrics have been told, and the traces shed since.
	told      converter.JoinReport
	toldSpans int
	early     int
}

func newMerger(env *environment, key clusterKey) *merger {
	m := &merger{environment: env, key: key}
	m.newJoiner()
	return m
}

func (m *merger) newJoiner() {
	cfg := converter.JoinConfig{
		Wait: m.cfg.JoinWait, Off: !m.cfg.Join || !m.key.known, AlignClocks: m.cfg.AlignClocks,
		Duplicate: func(t *tree.Trace) { m.take(t) },
		Warn:      m.warn,
	}
	m.reached, m.told = time.Time{}, converter.JoinReport{}
	m.joiner = converter.NewJoiner(cfg, func(request *tree.Trace) {
		for t := range request.All() {
			m.ready = append(m.ready, m.take(t))
		}
		request.Joined = nil // each part is mapped alone, with its own resource
	})
}

func (m *merger) add(t *tree.Trace, from *origin) {
	if m.parts == nil {
		m.parts = map[*tree.Trace]part{}
	}
	p := newPart(t, from)
	m.parts[t] = p
	m.spans += p.spans
	heap.Push(&m.buffer, buffered{end: t.Root.End.At, trace: t, arrived: m.now()})
}

func (m *merger) take(t *tree.Trace) part {
	p := m.parts[t]
	delete(m.parts, t)
	if m.spans -= p.spans; len(m.parts) == 0 {
		m.parts, m.buffer = nil, nil // neither shrinks after a burst
	}
	return p
}

// pass moves the earliest trace to the joiner.
func (m *merger) pass() {
	t := heap.Pop(&m.buffer).(*tree.Trace)
	end, reached := t.Root.End.UTC(), m.logTime()
	if end.Before(reached.Add(-m.cfg.JoinWait)) && m.joiner.Held() == 0 {
		// An older log has begun. A joiner's time cannot go back, and to this
		// one every trace would be late.
		m.count()
		m.newJoiner()
	}
	if end.After(m.reached) {
		m.reached, m.reachedAt = end, m.now()
	}
	m.joiner.Add(t)
}

// logTime estimates how far the logs have come: without a trace to tell, their
// time passes as ours does.
func (m *merger) logTime() time.Time { return m.reached.Add(m.now() - m.reachedAt) }

// age passes on the traces that have waited long enough.
func (m *merger) age() {
	now, overdue := m.now(), int64(math.MinInt64)
	for _, b := range m.buffer {
		if now-b.arrived > m.cfg.overdue() {
			overdue = max(overdue, b.end)
		}
	}
	for len(m.buffer) > 0 && (now-m.buffer[0].arrived > m.cfg.MaxLag || m.buffer[0].end <= overdue) {
		m.pass()
	}
	if m.joiner.Held() == 0 {
		return
	}
	until := m.logTime()
	if len(m.buffer) > 0 && m.buffer[0].end < until.UnixNano() {
		until = time.Unix(0, m.buffer[0].end)
	}
	m.joiner.Advance(until)
}

// shed keeps the connector within MaxHeldSpans. Only clusters that hold more
// than an equal share give way, so a storm in one costs the others no join.
func (m *merger) shed() {
	others := int(m.held.Load()) - m.toldSpans
	holders := int(m.holders.Load())
	if m.toldSpans == 0 {
		holders++
	}
	limit := max(m.cfg.MaxHeldSpans-others, m.cfg.MaxHeldSpans/holders)
	for m.spans > limit && len(m.buffer) > 0 {
		m.pass()
		m.early++
	}
	if m.spans > limit {
		m.early = max(m.early, m.joiner.Held()) // they may be the traces just counted
		m.joiner.Flush()
	}
}

// flush decides all that is held.
func (m *merger) flush() {
	for len(m.buffer) > 0 {
		m.pass()
	}
	m.joiner.Flush()
}

// publish hands what is ready to the outbox, and brings the counts up to date.
func (m *merger) publish() {
	if m.spans == 0 && m.toldSpans == 0 && len(m.ready) == 0 {
		return
	}
	m.outbox.put(m.ready)
	m.ready = nil
	m.held.Add(int64(m.spans - m.toldSpans))
	m.holders.Add(int64(min(m.spans, 1) - min(m.toldSpans, 1)))
	if m.spans != m.toldSpans {
		m.metrics.ConnectorLog2spanSpansHeld.Add(context.Background(), int64(m.spans-m.toldSpans))
	}
	m.toldSpans = m.spans
	m.count()
}

// count adds what the joiner has done since the last call to the metrics.
func (m *merger) count() {
	add := func(counter metric.Int64Counter, n int) {
		if n > 0 {
			counter.Add(context.Background(), int64(n))
		}
	}
	r := m.joiner.Report()
	add(m.metrics.ConnectorLog2spanTracesJoined, r.Joined-m.told.Joined)
	add(m.metrics.ConnectorLog2spanTracesAmbiguous, r.Ambiguous-m.told.Ambiguous)
	add(m.metrics.ConnectorLog2spanTracesDuplicate, r.Duplicates-m.told.Duplicates)
	add(m.metrics.ConnectorLog2spanTracesEarly, r.Early-m.told.Early+m.early)
	if m.key.known { // logs of unknown clusters have no order to keep
		add(m.metrics.ConnectorLog2spanTracesLate, r.Late-m.told.Late)
	}
	if r.ZoneShift != 0 && m.told.ZoneShift == 0 {
		m.log.Warn("The logs of a cluster match only a zone apart, so they are not joined. Set timezone, or give records their time.",
			zap.String("cluster", m.key.name), zap.Duration("apiserver_east_by", r.ZoneShift))
	}
	m.told, m.early = r, 0
}
