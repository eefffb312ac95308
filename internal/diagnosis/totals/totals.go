// Package totals folds explanations and events into a report: findings, incidents,
// the timeline and the shares of slow time. Its memory does not grow with the logs.
package totals

import (
	"time"

	"github.com/log2span/log2span/converter/tree"
	"github.com/log2span/log2span/internal/diagnosis"
	"github.com/log2span/log2span/internal/diagnosis/model"
	"github.com/log2span/log2span/internal/diagnosis/rules"
	"github.com/log2span/log2span/internal/kube"
)

// A Builder makes the report on one cluster. It is a [diagnosis.Observer].
type Builder struct {
	cluster *model.Cluster
	// each, if set, is told of each slow request once its part of the slow time is known.
	each func(*Request)

	meter     meter
	report    Report
	span      model.Interval
	causes    map[*rules.Rule]*causeTotal
	timeline  timeline
	incidents incidents
	tables    tables
	errors    unknownErrors
	trend     trend
	traffic   traffic
	// hasSlowAPIRequest is true once a client of the apiserver has had to wait.
	hasSlowAPIRequest bool
}

// New returns a Builder. each can be nil; if it is not, whole traces are held, which takes more memory.
func New(c *model.Cluster, each func(*Request)) *Builder {
	b := &Builder{cluster: c, each: each, causes: map[*rules.Rule]*causeTotal{}, trend: newTrend(model.Minute)}
	b.meter = meter{capacity: maxHeld, count: b.count}
	b.timeline = newTimeline(c)
	b.tables = tables{operations: latencies{}, steps: latencies{}, symptoms: latencies{}}
	for _, cause := range diagnosis.Causes {
		b.causes[cause] = &causeTotal{}
	}
	return b
}

// Request implements [diagnosis.Observer].
func (b *Builder) Request(t *tree.Trace, e *diagnosis.Explanation) {
	switch {
	case e != nil && b.each != nil:
		b.meter.add(&item{Explanation: e, trace: t})
	case e != nil:
		b.meter.add(&item{Explanation: e})
	case t.IsStream():
		b.report.Streams++
	case model.IsSymptom(t):
		d := model.Describe(t)
		b.tables.symptoms.row(d.Service, d.Name).add(int64(t.Root.Duration()))
	}
}

// Event implements [diagnosis.Observer].
func (b *Builder) Event(e *model.Event, why *diagnosis.Share) {
	b.timeline.add(e)
	if why != nil {
		b.causes[why.Condition.Rule].addFastFailure(e, why)
	}
	if e.Kind == kube.ErrorLine {
		b.errors.add(e, b.timeline.isRoutine(e))
	}
	if e.Kind == kube.RequestFailed || e.Kind == kube.RequestRejected {
		b.report.FastFailures += e.Count
	}
}

// Outage implements [diagnosis.Observer].
func (b *Builder) Outage(c *rules.Condition) { b.causes[c.Rule].addOutage(c) }

// count adds a request to every figure.
func (b *Builder) count(it *item) {
	r := it.Request
	if b.each != nil {
		it.shown = newRequest(it)
	}
	for _, blame := range it.Causes {
		b.causes[blame.Cause()].add(it, blame)
	}
	b.span = b.span.Hull(r.Interval)
	b.incidents.add(it)
	b.trend.add(it)
	if r.Indirect {
		return
	}
	if b.each != nil {
		b.each(it.shown)
	}
	b.hasSlowAPIRequest = b.hasSlowAPIRequest || !r.Process().IsEtcd() && r.Length() >= model.MinStandstill
	b.report.Requests++
	if r.Failure != "" {
		b.report.Failed++
	}
	b.tables.add(it)
}

// Finish returns the report. since and until, where not zero, bound the timeline and the outages.
func (b *Builder) Finish(since, until time.Time) *Report {
	period, r := model.Always, &b.report
	if !since.IsZero() {
		period.Start = since.UnixNano()
	}
	if !until.IsZero() {
		period.End = until.UnixNano()
	}
	b.meter.settle(model.Forever)
	r.Cluster, r.SlowTime = b.cluster, b.meter.slowTime
	if b.span != (model.Interval{}) {
		r.Start, r.End = utc(b.span.Start), utc(b.span.End)
	}
	b.timeline.finish(r, period)
	describeCluster(r)
	b.findings(period)
	b.incidents.finish(r)
	b.tables.finish(r)
	b.errors.finish(r)
	r.Covered = coveredTimes(b.cluster, period)
	b.trend.finish(r)
	b.traffic.finish(r)
	r.Health, r.HealthReason = b.health(period)
	return r
}

func (r *Report) portion(d time.Duration) Portion {
	if r.SlowTime == 0 {
		return Portion{}
	}
	return Portion{Time: d, Share: rounded(min(1, float64(d)/float64(r.SlowTime)))}
}

func utc(ns int64) time.Time { return time.Unix(0, ns).UTC() }
