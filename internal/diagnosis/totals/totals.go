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

// A Folder makes the report on one cluster. It is a [diagnosis.Observer].
type Folder struct {
	cluster *model.Cluster
	// each, if set, is told of each slow request once its part of the slow time is known.
	each func(*Request)

	meter     meter
	report    Report
	span      model.Interval
	tallies   map[*rules.Rule]*tally
	timeline  timeline
	incidents incidents
	tables    tables
	errors    unknownErrors
	trend     trend
	traffic   traffic
	// noticed is true once an API request has been slow.
	noticed bool
}

// New returns a Folder. each can be nil; if it is not, whole traces are held, which takes more memory.
func New(c *model.Cluster, each func(*Request)) *Folder {
	f := &Folder{cluster: c, each: each, tallies: map[*rules.Rule]*tally{}, tables: newTables(), trend: newTrend(model.Minute)}
	f.meter = meter{capacity: maxHeld, count: f.count}
	f.timeline = newTimeline(c)
	for _, cause := range diagnosis.Causes {
		f.tallies[cause] = &tally{}
	}
	return f
}

// Request implements [diagnosis.Observer].
func (f *Folder) Request(t *tree.Trace, e *diagnosis.Explanation) {
	switch {
	case e != nil && f.each != nil:
		f.meter.add(&item{Explanation: e, trace: t})
	case e != nil:
		f.meter.add(&item{Explanation: e})
	case t.IsStream():
		f.report.Streams++
	case model.IsSymptom(t):
		d := model.Describe(t)
		f.tables.symptoms.row(d.Service, d.Name).add(int64(t.Root.Duration()))
	}
}

// Event implements [diagnosis.Observer].
func (f *Folder) Event(e *model.Event) {
	f.timeline.add(e)
	if e.Kind == kube.ErrorLine {
		f.errors.add(e, f.timeline.isRoutine(e))
	}
	if e.Kind == kube.RequestFailed || e.Kind == kube.RequestRejected {
		f.report.FastFailures += e.Count
	}
}

// Outage implements [diagnosis.Observer].
func (f *Folder) Outage(c *rules.Condition) { f.tallies[c.Rule].addOutage(c) }

// count adds a request to every figure.
func (f *Folder) count(it *item) {
	r := it.Request
	if f.each != nil {
		it.shown = newRequest(it)
	}
	for _, b := range it.Causes {
		f.tallies[b.Cause()].add(it, b)
	}
	f.span = f.span.Hull(r.Interval)
	f.incidents.add(it)
	f.trend.add(it)
	if r.Witness {
		return
	}
	if f.each != nil {
		f.each(it.shown)
	}
	f.noticed = f.noticed || !r.Process().IsEtcd() && r.Length() >= model.MinStandstill
	f.report.Requests++
	if r.Failure != "" {
		f.report.Failed++
	}
	f.tables.add(it)
}

// Finish returns the report. since and until, where not zero, bound the timeline and the outages.
func (f *Folder) Finish(since, until time.Time) *Report {
	period, r := model.Always, &f.report
	if !since.IsZero() {
		period.Start = since.UnixNano()
	}
	if !until.IsZero() {
		period.End = until.UnixNano()
	}
	f.meter.settle(model.Forever)
	r.Cluster, r.SlowTime = f.cluster, f.meter.slowTime
	if f.span != (model.Interval{}) {
		r.Start, r.End = utc(f.span.Start), utc(f.span.End)
	}
	f.timeline.finish(r, period)
	describeCluster(r)
	f.findings(period)
	f.incidents.finish(r)
	f.tables.finish(r)
	f.errors.finish(r)
	r.Covered = coveredTimes(f.cluster, period)
	f.trend.finish(r)
	f.traffic.finish(r)
	r.Health, r.HealthReason = f.health(period)
	return r
}

func (r *Report) portion(d time.Duration) Portion {
	if r.SlowTime == 0 {
		return Portion{}
	}
	return Portion{Time: d, Share: rounded(min(1, float64(d)/float64(r.SlowTime)))}
}

func utc(ns int64) time.Time { return time.Unix(0, ns).UTC() }
