package totals

import (
	"maps"
	"slices"
	"time"

	"github.com/log2span/log2span/internal/diagnosis/model"
	"github.com/log2span/log2span/internal/diagnosis/rules"
	"github.com/log2span/log2span/internal/kube"
)

const (
	hour = 60 * model.Minute
	day  = 24 * hour
	// The trend is by minute for logs of up to minutesUpTo, by hour up to hoursUpTo, and then by day.
	minutesUpTo = 2 * hour
	hoursUpTo   = 2 * day
	// maxSlowMinutes bounds the minutes with slow time that are kept apart. Beyond it, hours are.
	maxSlowMinutes = 1 << 15
	// maxSpread bounds the rows that one log or one wait is spread over, which a wrong date would make countless.
	maxSpread = 1000
)

// A TrendRow is one minute, hour or day.
type TrendRow struct {
	Start time.Time `json:"start"`
	End   time.Time `json:"end"`
	// Covered is how much of it some log covers.
	Covered time.Duration `json:"covered_ns"`
	// Requests are the slow ones that ended in it, and Failed those of them that failed.
	Requests int           `json:"requests"`
	Failed   int           `json:"failed"`
	SlowTime time.Duration `json:"slow_time_ns"`
	// Cause has most of its slow time or, with none, went on in it. It can be nil.
	Cause *rules.Rule `json:"cause,omitempty"`
}

// Rate returns the part of the covered time that was slow.
func (row TrendRow) Rate() float64 {
	return float64(row.SlowTime) / float64(max(row.Covered, row.SlowTime, 1))
}

// A trend has the slow time of each step that has any, by the step's start.
type trend struct {
	step  int64
	steps map[int64]*trendStep
}

type trendStep struct {
	requests, failed int
	time             time.Duration
	causes           []Share[*rules.Rule]
}

func newTrend(step int64) trend { return trend{step: step, steps: map[int64]*trendStep{}} }

// floor returns the start of the step that holds an instant.
func floor(instant, step int64) int64 { return instant - (instant%step+step)%step }

func (t *trend) at(instant int64) *trendStep {
	start := floor(instant, t.step)
	if t.steps[start] == nil {
		t.steps[start] = &trendStep{}
	}
	return t.steps[start]
}

func (t *trend) add(it *item) {
	for i, s := range it.Shares {
		left := it.parts[i]
		for end := s.End; left > 0; {
			start, part := floor(end-1, t.step), left
			if start > s.Start && s.Length() < maxSpread*t.step {
				part = time.Duration(float64(left) * float64(end-start) / float64(end-s.Start))
			}
			t.at(start).addTime(s.Condition.Rule, part)
			end, left = start, left-part
		}
	}
	if r := it.Request; !r.Indirect {
		last := t.at(r.End - 1)
		last.requests++
		if r.Failure != "" {
			last.failed++
		}
	}
	if t.step < hour && len(t.steps) > maxSlowMinutes {
		*t = t.by(hour)
	}
}

func (s *trendStep) addTime(cause *rules.Rule, d time.Duration) {
	s.causes = addShare(s.causes, cause, d)
	s.time += d
}

func (s *trendStep) merge(other *trendStep) {
	s.requests += other.requests
	s.failed += other.failed
	for _, c := range other.causes {
		s.addTime(c.Name, c.Time)
	}
}

func (s *trendStep) mainCause() *rules.Rule {
	var main Share[*rules.Rule]
	for _, c := range s.causes {
		if c.Time > main.Time {
			main = c
		}
	}
	return main.Name
}

func (t *trend) starts() []int64 { return slices.Sorted(maps.Keys(t.steps)) }

// by returns the trend in steps of at least that length.
func (t *trend) by(step int64) trend {
	coarse := newTrend(max(step, t.step))
	for _, start := range t.starts() {
		coarse.at(start).merge(t.steps[start])
	}
	return coarse
}

// rows has one for each step that is covered or has slow time.
func (t *trend) rows(step int64, covered model.Track) []TrendRow {
	coarse, rows := t.by(step), []TrendRow{}
	step = coarse.step
	for _, v := range covered {
		for start := floor(max(v.Start, v.End-maxSpread*step), step); start < v.End; start += step {
			coarse.at(start)
		}
	}
	for _, start := range coarse.starts() {
		s, v := coarse.steps[start], model.Interval{Start: start, End: start + step}
		rows = append(rows, TrendRow{
			Start: utc(v.Start), End: utc(v.End), Covered: time.Duration(covered.Overlap(v)),
			Requests: s.requests, Failed: s.failed, SlowTime: s.time, Cause: s.mainCause(),
		})
	}
	return rows
}

// finish needs the report's findings, and what its logs cover.
func (t *trend) finish(r *Report) {
	step := day
	switch span := r.Covered.Hull().Length(); {
	case span <= minutesUpTo:
		step = model.Minute
	case span <= hoursUpTo:
		step = hour
	}
	r.Trend = t.rows(step, r.Covered)
	for _, f := range r.Findings {
		for i, row := range r.Trend {
			within := func(p Period) bool { return p.Start.Before(row.End) && p.End.After(row.Start) }
			if row.Cause == nil && slices.ContainsFunc(f.Periods, within) {
				r.Trend[i].Cause = f.Cause
			}
		}
	}
	r.Patterns = slices.DeleteFunc([]string{growth(r.Trend), t.recurrence(r.Covered)}, func(s string) bool { return s == "" })
}

// coveredTimes returns the time in a period from the first line to the last of any log that can show a slow request.
func coveredTimes(c *model.Cluster, period model.Interval) (covered model.Track) {
	for _, p := range c.Processes() {
		for _, l := range p.Logs {
			if l.HasRequests || l.HasAllRequests || p.Stores() || p.Service == kube.APIServer && p.ShowsRequests() {
				covered.Add(l.Clip(period))
			}
		}
	}
	return covered
}
