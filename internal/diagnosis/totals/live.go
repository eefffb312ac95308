package totals

import (
	"time"

	"github.com/log2span/log2span/converter/tree"
	"github.com/log2span/log2span/internal/diagnosis"
	"github.com/log2span/log2span/internal/diagnosis/model"
	"github.com/log2span/log2span/internal/diagnosis/rules"
)

const (
	// A request is counted once the logs have gone on for patience, by when most that overlap it have ended.
	patience = 15 * model.Second
	// liveCapacity is what the meter of one cluster holds.
	liveCapacity = 1024
)

// A Counter keeps running totals.
type Counter interface {
	CountEvent(kind string, times int)
	CountSlowTime(cause string, d time.Duration)
}

// Live tells a Counter of one cluster's events and slow time, without end. It is a [diagnosis.Observer].
type Live struct {
	cluster *model.Cluster
	counter Counter
	meter   meter
	// newest is the end of the last request. aged is what it was at the last call of Age that found it changed.
	newest, aged int64
	agedAt       time.Time
}

// NewLive returns a Live.
func NewLive(c *model.Cluster, counter Counter) *Live {
	return &Live{cluster: c, counter: counter, meter: meter{capacity: liveCapacity, count: func(it *item) {
		for i, s := range it.Shares {
			counter.CountSlowTime(s.Condition.Rule.ID, it.parts[i])
		}
	}}}
}

// Request implements [diagnosis.Observer].
func (l *Live) Request(_ *tree.Trace, e *diagnosis.Explanation) {
	if e != nil {
		l.newest = e.Request.End
		l.meter.add(&item{Explanation: e})
	}
}

// Event implements [diagnosis.Observer].
func (l *Live) Event(e *model.Event) {
	if kind := timelineKind(l.cluster, e); kind != "" {
		l.counter.CountEvent(kind, e.Count)
	}
}

// Outage implements [diagnosis.Observer]. Its events have been counted.
func (l *Live) Outage(*rules.Condition) {}

// Age counts the requests that have waited long enough. While none comes, the logs' time moves on with now.
func (l *Live) Age(now time.Time) {
	if l.aged != l.newest {
		l.aged, l.agedAt = l.newest, now
	}
	if held := l.meter.held; len(held) > 0 {
		if before := l.newest + int64(now.Sub(l.agedAt)) - patience; held[0].Request.End < before {
			l.meter.settle(before)
		}
	}
}

// Flush counts all that is held.
func (l *Live) Flush() { l.meter.settle(model.Forever) }
