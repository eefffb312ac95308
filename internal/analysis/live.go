package analysis

import (
	"sort"
	"time"

	"github.com/log2span/log2span/converter/tree"
)

const (
	// A request is counted once the logs have gone on for patience, and serves as evidence for memory more.
	patience = context
	memory   = rush
	// liveCapacity is the window of one cluster.
	liveCapacity = 2048
)

// A Counter keeps running totals.
type Counter interface {
	CountEvent(kind string)
	CountSlowTime(cause Cause, d time.Duration)
}

// A Live analysis of one cluster never ends, and makes no report.
type Live struct {
	analyzer Analyzer
	// newest is the end of the last trace, which came at the time arrived.
	newest           int64
	arrived, settled time.Time
}

// NewLive returns an analysis that tells counter what it finds.
func NewLive(counter Counter) *Live {
	count := func(kind string, times int) {
		for range times {
			counter.CountEvent(kind)
		}
	}
	return &Live{analyzer: Analyzer{
		counter: counter, capacity: liveCapacity, processes: newProcesses(), timeline: newTimeline(count),
	}}
}

// Add is [Analyzer.Add], for a trace that comes now.
func (l *Live) Add(t *tree.Trace, kept bool, now time.Time) {
	l.newest, l.arrived = t.Root.End.At, now
	l.analyzer.Add(t, kept)
}

// Age counts the requests that have waited long enough. While no trace comes, the logs' time moves on with now.
func (l *Live) Age(now time.Time) {
	const every = 5 * time.Second
	if now.Sub(l.settled) >= every {
		l.settled = now
		l.settle(l.newest + int64(now.Sub(l.arrived)) - patience)
	}
}

// Flush counts all that is held.
func (l *Live) Flush() { l.settle(forever) }

func (l *Live) settle(before int64) {
	a := &l.analyzer
	a.sort()
	a.countOldest(sort.Search(len(a.held), func(i int) bool { return a.held[i].end >= before }))
	a.forget(sort.Search(len(a.held), func(i int) bool { return a.held[i].end >= before-memory }),
		sort.Search(len(a.events), func(i int) bool { return a.events[i].end >= before-4*memory }))
	a.counted = last(a.counted, liveCapacity/8)
}
