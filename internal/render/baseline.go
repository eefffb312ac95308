package render

import (
	"cmp"
	"math"
	"slices"
	"time"

	"github.com/log2span/log2span/internal/diagnosis/totals"
	"github.com/log2span/log2span/internal/text"
)

// A Baseline compares a report with that on other logs, from before.
type Baseline struct {
	// Covered is the time that the logs of each cover.
	Covered Pair[time.Duration] `json:"covered_ns"`
	Health  Pair[totals.Health] `json:"health"`
	// P50 and P99 are those of all requests, if both have them.
	P50 Pair[time.Duration] `json:"p50_ns,omitzero"`
	P99 Pair[time.Duration] `json:"p99_ns,omitzero"`
	// Changes has the totals first, and then the rest by how much their time for an hour differs.
	Changes []Change `json:"changes"`
	// Regressions say in what ways things have got clearly worse.
	Regressions []string `json:"regressions"`
}

// A Pair is a figure of the baseline, and of the logs that the report is about.
type Pair[T int | float64 | time.Duration | totals.Health] struct {
	Before T `json:"before"`
	After  T `json:"after"`
}

// A Change is one thing that the two reports count.
type Change struct {
	Kind  string              `json:"kind"`
	Name  string              `json:"name"`
	Count Pair[int]           `json:"count"`
	Time  Pair[time.Duration] `json:"time_ns"`
	// PerHour and TimePerHour are those two, over the time covered.
	PerHour     Pair[float64]       `json:"per_hour"`
	TimePerHour Pair[time.Duration] `json:"time_per_hour_ns"`
}

// Compare sets the document's baseline.
func (d *Document) Compare(before *Document) {
	b := &Baseline{
		Covered: Pair[time.Duration]{covered(before.Report), covered(d.Report)}, Health: Pair[totals.Health]{before.Health, d.Health},
		Regressions: regressions(before.Report, d.Report),
	}
	bothHaveTraffic := before.Traffic != nil && d.Traffic != nil
	if bothHaveTraffic {
		b.P50, b.P99 = Pair[time.Duration]{before.Traffic.P50, d.Traffic.P50}, Pair[time.Duration]{before.Traffic.P99, d.Traffic.P99}
	}
	index := map[[2]string]int{}
	for _, r := range []*totals.Report{d.Report, before.Report} {
		eachFigure(r, bothHaveTraffic, func(kind, name string, count int, took time.Duration) {
			key := [2]string{kind, name}
			if _, known := index[key]; !known {
				index[key], b.Changes = len(b.Changes), append(b.Changes, Change{Kind: kind, Name: name})
			}
			if c := &b.Changes[index[key]]; r == d.Report {
				c.Count.After, c.Time.After = c.Count.After+count, c.Time.After+took
			} else {
				c.Count.Before, c.Time.Before = c.Count.Before+count, c.Time.Before+took
			}
		})
	}
	for i, c := range b.Changes {
		if c.Kind == kindTraffic { // an audit log often covers less time than etcd's
			b.Changes[i].rate(Pair[time.Duration]{before.Traffic.Covered, d.Traffic.Covered})
		} else {
			b.Changes[i].rate(b.Covered)
		}
	}
	b.Changes = slices.DeleteFunc(b.Changes, func(c Change) bool {
		// Where there were too many names to count them all, a name that one side lacks need not have had none.
		was, isCost := before.AllCosts[c.Kind]
		if isCost && (c.Count.Before == 0 && !was.Exact || c.Count.After == 0 && !d.AllCosts[c.Kind].Exact) {
			return true
		}
		return c.Kind != "total" && alike(c.PerHour.Before, c.PerHour.After) && alike(c.TimePerHour.Before.Seconds(), c.TimePerHour.After.Seconds())
	})
	rank := func(c Change) int { return -slices.Index([]string{"event", "cause", "total"}, c.Kind) }
	difference := func(c Change) time.Duration { return (c.TimePerHour.After - c.TimePerHour.Before).Abs() }
	slices.SortStableFunc(b.Changes, func(x, y Change) int {
		return cmp.Or(cmp.Compare(rank(x), rank(y)), cmp.Compare(difference(y), difference(x)), cmp.Compare(x.Kind, y.Kind), cmp.Compare(x.Name, y.Name))
	})
	d.Baseline = b
}

// kindTraffic is the kind of a change in all requests, whose time is the sum of their durations and not slow time.
const kindTraffic = "traffic"

func eachFigure(r *totals.Report, withTraffic bool, yield func(kind, name string, count int, took time.Duration)) {
	yield("total", "slow requests", r.Requests, r.SlowTime)
	yield("total", "failed requests", failures(r), 0)
	if withTraffic {
		yield(kindTraffic, "(all)", int(r.Traffic.Requests), r.Traffic.Busy)
		for _, c := range r.Traffic.AllClients {
			yield(kindTraffic, c.Name, int(c.Requests), c.Busy)
		}
	}
	for _, f := range r.Findings {
		yield("cause", f.Cause.String(), f.Requests, f.Time)
	}
	for _, kind := range totals.Kinds {
		if totals.IsTrouble(kind) {
			yield("event", kind, r.KindCounts[kind], 0)
		}
	}
	for _, op := range r.Operations {
		yield("operation", op.Name, op.Count, op.Time)
	}
	for kind, all := range r.AllCosts {
		for _, c := range all.Costs {
			yield(kind, c.Name, c.Requests, c.Time)
		}
	}
}

// covered returns the time that a report's rates are of. A line or two cover at least the time that they tell of.
func covered(r *totals.Report) time.Duration {
	return max(time.Duration(r.Covered.Length()), r.SlowTime, time.Second)
}

// alike reports whether two rates differ by no more than the ragged ends of logs would make them.
func alike(a, b float64) bool { return math.Abs(a-b) <= 0.02*max(a, b) }

// rate fills in the figures for an hour.
func (c *Change) rate(covered Pair[time.Duration]) {
	perHour := func(n float64, covered time.Duration) float64 { return math.Round(n/covered.Hours()*1e3) / 1e3 }
	c.PerHour = Pair[float64]{perHour(float64(c.Count.Before), covered.Before), perHour(float64(c.Count.After), covered.After)}
	c.TimePerHour.Before = time.Duration(perHour(float64(c.Time.Before), covered.Before))
	c.TimePerHour.After = time.Duration(perHour(float64(c.Time.After), covered.After))
}

// rows returns the first n changes as a table, after a heading. Logs of under an hour get rates for a minute.
func (b *Baseline) rows(n int) [][]string {
	unit, inAnHour := "hour", 1.0
	if min(b.Covered.Before, b.Covered.After) < time.Hour {
		unit, inAnHour = "minute", 60
	}
	rows := [][]string{
		{headingOf("Against the baseline, per "+unit, n, len(b.Changes)), "count before", "after", "time before", "after"},
		{"(logs cover)", "", "", durationOrDash(b.Covered.Before), durationOrDash(b.Covered.After)},
	}
	if b.P99 != (Pair[time.Duration]{}) {
		rows = append(rows, []string{"(p99 of all requests)", "", "", durationOrDash(b.P99.Before), durationOrDash(b.P99.After)})
	}
	for _, c := range b.Changes[:min(n, len(b.Changes))] {
		name := c.Name
		if c.Kind != "total" {
			name = c.Kind + " " + name
		}
		rows = append(rows, []string{
			name, text.Rate(c.PerHour.Before / inAnHour), text.Rate(c.PerHour.After / inAnHour),
			durationOrDash(c.TimePerHour.Before / time.Duration(inAnHour)), durationOrDash(c.TimePerHour.After / time.Duration(inAnHour)),
		})
	}
	return rows
}
