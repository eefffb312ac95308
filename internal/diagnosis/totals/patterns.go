package totals

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/log2span/log2span/internal/diagnosis/model"
	"github.com/log2span/log2span/internal/text"
)

const (
	// Slow time has grown if it doubled, and if this share of all pairs of days or hours agree.
	minAgreement = 0.85
	// Fewer days or hours than these are too often in order by chance.
	minDays, minHours = 3, 5
	// minNotable is the slow time below which a day, an hour or a burst makes no pattern.
	minNotable = 500 * time.Millisecond
	// A step is part of a burst if it has this many times the slow time of the median step.
	burstFactor = 3
)

// growth says that slow time grew or fell from day to day, or from hour to hour. It can return "".
func growth(rows []TrendRow) string {
	if len(rows) < minDays {
		return ""
	}
	unit, layout, least := "day", "on "+time.DateOnly, minDays
	switch rows[0].End.Sub(rows[0].Start) {
	case time.Minute:
		return ""
	case time.Hour:
		unit, layout, least = "hour", "at 15:04", minHours
	}
	// A part of a day is no fair sample of it.
	fullest := slices.MaxFunc(rows, func(a, b TrendRow) int { return cmp.Compare(a.Covered, b.Covered) })
	rows = slices.DeleteFunc(slices.Clone(rows), func(row TrendRow) bool { return 2*row.Covered < fullest.Covered })
	first, last := rows[0], rows[len(rows)-1]
	direction, pairs, agreeing := cmp.Compare(last.Rate(), first.Rate()), 0, 0
	for i, later := range rows {
		for _, earlier := range rows[:i] {
			pairs++
			if cmp.Compare(later.Rate(), earlier.Rate()) == direction {
				agreeing++
			}
		}
	}
	doubled := max(first.Rate(), last.Rate()) >= 2*min(first.Rate(), last.Rate())
	if len(rows) < least || !doubled || max(first.SlowTime, last.SlowTime) < minNotable || float64(agreeing) < minAgreement*float64(pairs) {
		return ""
	}
	got, went, every := "worse", "grew", "every"
	if direction < 0 {
		got, went = "better", "fell"
	}
	if agreeing < pairs {
		every = "almost every"
	}
	level := func(row TrendRow) string {
		return text.Duration(time.Duration(row.Rate()*float64(time.Hour))) + " an hour " + row.Start.Format(layout)
	}
	return fmt.Sprintf("It got %s %s %s: slow time %s from %s to %s.", got, every, unit, went, level(first), level(last))
}

// A cycle is a period with which scheduled work comes back.
type cycle struct {
	// Bursts are at the same time of the cycle if they start within slack of each other. A pause of slack also ends one.
	length, slack int64
	// least is how many cycles must have the burst.
	least        int
	unit, layout string
}

// The hour comes first, since what happens every hour also happens every day.
var cycles = []cycle{
	{length: hour, slack: 2 * model.Minute, least: 4, unit: "hour", layout: "04 minutes past"},
	{length: day, slack: 15 * model.Minute, least: 3, unit: "day", layout: "15:04 UTC"},
}

// A burst is a run of steps with much slow time.
type burst struct {
	model.Interval
	trendStep
}

// recurrence says that slow time comes back at the same time of each hour or day. It can return "".
func (t *trend) recurrence(covered model.Track) string {
	for _, c := range cycles {
		if c.length <= t.step {
			continue
		}
		// Only the largest count, or some would meet by chance.
		bursts := t.bursts(c.slack, covered)
		slices.SortStableFunc(bursts, func(a, b *burst) int { return cmp.Compare(b.time, a.time) })
		bursts = bursts[:min(len(bursts), 2*max(c.least, int(covered.Length()/c.length)+1), maxSpread)]
		var best []*burst
		for _, b := range bursts {
			if same := c.atTheTimeOf(b, bursts); len(same) > len(best) {
				best = same
			}
		}
		if len(best) < c.least {
			continue
		}
		if chances := max(len(best), c.chances(best[0].Start, covered)); 4*len(best) >= 3*chances {
			return c.words(best, chances)
		}
	}
	return ""
}

func (t *trend) bursts(pause int64, covered model.Track) (bursts []*burst) {
	var times []time.Duration
	for _, s := range t.steps {
		times = append(times, s.time)
	}
	slices.Sort(times)
	threshold := minNotable
	if half := int(covered.Length()/t.step) / 2; half < len(times) && half > 0 { // the other steps had no slow time
		threshold = max(threshold, burstFactor*times[len(times)-1-half])
	}
	for _, start := range t.starts() {
		if t.steps[start].time < threshold {
			continue
		}
		if len(bursts) == 0 || start > bursts[len(bursts)-1].End+pause {
			bursts = append(bursts, &burst{})
		}
		last := bursts[len(bursts)-1]
		if t.steps[start].time > burstFactor*last.time { // a little slow time just before is not its start
			last.Start = start
		}
		last.End = start + t.step
		last.merge(t.steps[start])
	}
	return bursts
}

// offset returns how much later in the cycle one instant is than another.
func (c cycle) offset(instant, other int64) int64 {
	apart := instant - other
	return apart - floor(apart+c.length/2, c.length)
}

// atTheTimeOf returns the bursts that start at about that time of the cycle, one for each cycle, the earliest time first.
func (c cycle) atTheTimeOf(one *burst, bursts []*burst) (same []*burst) {
	taken := map[int64]bool{}
	for _, b := range bursts {
		offset := c.offset(b.Start, one.Start)
		if which := b.Start - offset; max(offset, -offset) <= c.slack && !taken[which] {
			taken[which], same = true, append(same, b)
		}
	}
	slices.SortStableFunc(same, func(a, b *burst) int { return cmp.Compare(c.offset(a.Start, b.Start), 0) })
	return same
}

// chances counts the cycles in which the logs cover that time.
func (c cycle) chances(instant int64, covered model.Track) (n int) {
	for _, v := range covered {
		n += int((floor(v.End-instant, c.length) - floor(v.Start-instant-1, c.length)) / c.length)
	}
	return n
}

func (c cycle) words(bursts []*burst, chances int) string {
	var all trendStep
	for _, b := range bursts {
		all.merge(&b.trendStep)
	}
	return fmt.Sprintf("Slow time comes back every %s at about %s (%d of %s, %s each on average), mostly from %s. Look for a scheduled job.",
		c.unit, utc(bursts[len(bursts)/2].Start).Format(c.layout), len(bursts), text.Count(chances, c.unit),
		text.Duration(all.time/time.Duration(len(bursts))), all.mainCause().Words.Phrase)
}
