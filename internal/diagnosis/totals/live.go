package totals

import (
	"time"

	"github.com/log2span/log2span/converter/tree"
	"github.com/log2span/log2span/internal/diagnosis"
	"github.com/log2span/log2span/internal/diagnosis/model"
	"github.com/log2span/log2span/internal/diagnosis/rules"
	"github.com/log2span/log2span/internal/kube"
	"github.com/log2span/log2span/internal/tally"
)

const (
	// A request is counted once the logs have gone on for countDelay, by when most that overlap it have ended.
	countDelay = 15 * model.Second
	// liveCapacity is what the meter of one cluster holds.
	liveCapacity = 1024
)

// A Counter keeps running totals.
type Counter interface {
	CountEvent(kind string, times int)
	CountSlowTime(cause string, d time.Duration)
	// CountFailureTime takes time for which lines show a failure, whether or not a request was slow.
	CountFailureTime(cause string, d time.Duration)
	// CountRequests takes all requests, fast ones too.
	CountRequests(s *tally.Slice)
}

// Live tells a Counter of one cluster's events and slow time, without end. It is a [diagnosis.Observer].
type Live struct {
	cluster *model.Cluster
	counter Counter
	meter   meter
	// newest is the end of the last request. aged is what it was at the last call of Age that found it changed.
	newest, aged int64
	agedAt       time.Time
	// failures has the latest of the time that has been counted for each cause.
	failures map[*rules.Rule]model.Track
}

// NewLive returns a Live.
func NewLive(c *model.Cluster, counter Counter) *Live {
	return &Live{cluster: c, counter: counter, failures: map[*rules.Rule]model.Track{}, meter: meter{capacity: liveCapacity, count: func(it *item) {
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
func (l *Live) Event(e *model.Event, _ *diagnosis.Share) {
	if kind := timelineKind(l.cluster, e); kind != "" {
		l.counter.CountEvent(kind, e.Count)
	} else if e.Kind == kube.ErrorLine && e.Process.InControlPlane() {
		l.counter.CountEvent(e.Kind, e.Count)
	}
}

// Outage implements [diagnosis.Observer]. An instant counts once for a cause, however many processes it struck.
func (l *Live) Outage(c *rules.Condition) {
	counted := l.failures[c.Rule]
	if fresh := c.Times.Without(counted).Length(); fresh > 0 {
		l.counter.CountFailureTime(c.Rule.ID, time.Duration(fresh))
		counted = model.Union(counted, c.Times)
		l.failures[c.Rule] = counted[max(0, len(counted)-liveCapacity):]
	}
}

// Traffic implements [diagnosis.Observer].
func (l *Live) Traffic(s *tally.Slice) { l.counter.CountRequests(s) }

// Age counts the requests that have waited long enough. While none comes, the logs' time moves on with now.
func (l *Live) Age(now time.Time) {
	if l.aged != l.newest {
		l.aged, l.agedAt = l.newest, now
	}
	if held := l.meter.held; len(held) > 0 {
		if before := l.newest + int64(now.Sub(l.agedAt)) - countDelay; held[0].Request.End < before {
			l.meter.settle(before)
		}
	}
}

// Flush counts all that is held.
func (l *Live) Flush() { l.meter.settle(model.Forever) }
