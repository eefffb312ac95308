package render

import (
	"cmp"
	"slices"
	"strconv"
	"time"

	"github.com/log2span/log2span/internal/diagnosis/totals"
	"github.com/log2span/log2span/internal/text"
)

// A Baseline compares a report with that on other logs, from before.
type Baseline struct {
	// Covered is the time that the logs of each span. The figures are not scaled to it.
	Covered Pair[time.Duration] `json:"covered_ns"`
	// Changes has the totals first, and then the rest by how much their slow time differs.
	Changes []Change `json:"changes"`
}

// A Pair is a figure of the baseline, and of the logs that the report is about.
type Pair[T int | time.Duration] struct {
	Before T `json:"before"`
	After  T `json:"after"`
}

// A Change is one thing that the two reports count.
type Change struct {
	Kind  string              `json:"kind"`
	Name  string              `json:"name"`
	Count Pair[int]           `json:"count"`
	Time  Pair[time.Duration] `json:"time_ns"`
}

// Compare sets the document's baseline.
func (d *Document) Compare(before *Document) {
	b := &Baseline{Covered: Pair[time.Duration]{covered(before.Report), covered(d.Report)}}
	index := map[[2]string]int{}
	for _, r := range []*totals.Report{d.Report, before.Report} {
		eachFigure(r, func(kind, name string, count int, took time.Duration) {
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
	b.Changes = slices.DeleteFunc(b.Changes, func(c Change) bool {
		// Where there were too many names to count them all, a name that one side lacks need not have had none.
		was, isCost := before.AllCosts[c.Kind]
		if isCost && (c.Count.Before == 0 && !was.Exact || c.Count.After == 0 && !d.AllCosts[c.Kind].Exact) {
			return true
		}
		return c.Kind != "total" && c.Count.Before == c.Count.After && c.Time.Before == c.Time.After
	})
	rank := func(c Change) int { return -slices.Index([]string{"event", "cause", "total"}, c.Kind) }
	slices.SortStableFunc(b.Changes, func(x, y Change) int {
		return cmp.Or(cmp.Compare(rank(x), rank(y)), cmp.Compare((y.Time.After-y.Time.Before).Abs(), (x.Time.After-x.Time.Before).Abs()),
			cmp.Compare(x.Kind, y.Kind), cmp.Compare(x.Name, y.Name))
	})
	d.Baseline = b
}

func eachFigure(r *totals.Report, yield func(kind, name string, count int, took time.Duration)) {
	yield("total", "slow requests", r.Requests, r.SlowTime)
	yield("total", "failed requests", r.Failed+r.FastFailures, 0)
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

func covered(r *totals.Report) time.Duration {
	if len(r.Coverage) == 0 {
		return 0
	}
	first := slices.MinFunc(r.Coverage, func(a, b totals.Coverage) int { return a.Start.Compare(b.Start) })
	last := slices.MaxFunc(r.Coverage, func(a, b totals.Coverage) int { return a.End.Compare(b.End) })
	return last.End.Sub(first.Start)
}

// rows returns the first n changes as a table, after a heading.
func (b *Baseline) rows(n int) [][]string {
	duration := func(d time.Duration) string {
		if d == 0 {
			return "-"
		}
		return text.Duration(d)
	}
	rows := [][]string{
		{headingOf("Against the baseline", n, len(b.Changes)), "count before", "after", "time before", "after"},
		{"logs cover", "", "", duration(b.Covered.Before), duration(b.Covered.After)},
	}
	for _, c := range b.Changes[:min(n, len(b.Changes))] {
		name := c.Name
		if c.Kind != "total" {
			name = c.Kind + " " + name
		}
		rows = append(rows, []string{name, strconv.Itoa(c.Count.Before), strconv.Itoa(c.Count.After), duration(c.Time.Before), duration(c.Time.After)})
	}
	return rows
}
