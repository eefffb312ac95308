package diagnosis

import (
	"cmp"
	"slices"

	"github.com/log2span/log2span/internal/diagnosis/model"
	"github.com/log2span/log2span/internal/diagnosis/rules"
)

// maxSplits is how many parts of one wait a condition can have.
const maxSplits = 8

// An Explanation says why one request took its time.
type Explanation struct {
	Request *model.Request
	// Shares cover the request exactly once.
	Shares []Share
	// Causes sum up the shares, the longest first. RunnersUp are the other causes
	// that fit some of its time, but were outranked.
	Causes, RunnersUp []Blame
}

// A Share is a stretch of a request, on its clock, with the condition that held it up.
type Share struct {
	model.Interval
	Wait      *model.Wait
	Condition *rules.Condition
}

// Subject returns who or what to look at.
func (s Share) Subject() rules.Subject {
	if c := s.Condition; c.Subject != (rules.Subject{}) || c.Rule.Subject == nil {
		return c.Subject
	}
	return s.Condition.Rule.Subject(s.Wait)
}

// A Blame is all of a request's time that one cause has. Its share is the longest.
type Blame struct {
	Share
	Time int64
	// others are the further subjects that have a part of the time.
	others []rules.Subject
}

// Cause returns the rule that found it.
func (b Blame) Cause() *rules.Rule { return b.Condition.Rule }

// HoldsUp reports whether the request is one of those that the cause held up. A sliver of its time does not make it one.
func (b Blame) HoldsUp() bool { return 10*b.Time >= b.Wait.Request.Length() || b.Time >= model.MinSlow }

// Main returns the cause with the most time.
func (e *Explanation) Main() Blame { return e.Causes[0] }

// Conditions are those that are active at one time, ready to explain requests. They are not safe for concurrent use.
type Conditions struct {
	All     []*rules.Condition
	rules   []rankedRule
	byPlace [model.Places]shortlist
	// Explain reuses these slices, to allocate less.
	fitting []candidate
	free    model.Track
	shares  []Share
}

// A rankedRule is a rule with its place in the table of causes and effects.
type rankedRule struct {
	*rules.Rule
	rank
}

// A rank has a cause, and all of which it can be an effect.
type rank struct{ own, outranked causeSet }

// A candidate is a condition that may have held up a wait, and for how long.
type candidate struct {
	*rules.Condition
	rank
	time int64
}

// NewConditions returns those that some rules will detect. The order of the rules makes no difference.
func NewConditions(all []*rules.Rule) *Conditions {
	cs := &Conditions{}
	for _, r := range all {
		cs.rules = append(cs.rules, rankedRule{r, rank{setOf(r), outrankedBy[r]}})
	}
	slices.SortFunc(cs.rules, func(a, b rankedRule) int { return cmp.Compare(a.ID, b.ID) })
	return cs
}

// Detect runs the rules, and replaces the conditions with those that they find.
func (cs *Conditions) Detect(c *model.Cluster) {
	cs.All = cs.All[:0]
	for i := range cs.byPlace {
		cs.byPlace[i].reset()
	}
	for _, r := range cs.rules {
		found := r.Detect(c)
		for i := range found {
			condition := &found[i]
			if len(condition.Times) == 0 {
				continue
			}
			condition.Rule, condition.Words = r.Rule, cmp.Or(condition.Words, &r.Words)
			cs.All = append(cs.All, condition)
			for places := condition.Places; places != 0; places &= places - 1 {
				cs.byPlace[places.Index()].add(candidate{Condition: condition, rank: r.rank})
			}
		}
	}
}

// Explain gives each wait of r to the conditions that could have held it up, the best first. It uses e's slices again.
func (cs *Conditions) Explain(e *Explanation, r *model.Request) {
	e.Request, e.Causes, e.RunnersUp = r, e.Causes[:0], e.RunnersUp[:0]
	cs.shares = cs.shares[:0]
	for i := range r.Waits {
		w := &r.Waits[i]
		cs.free = append(cs.free[:0], w.Interval)
		for left := cs.fit(w); len(left) > 0; {
			best := takeBest(&left)
			if cs.give(w, best) == 0 && best.Rule.Culprit {
				e.RunnersUp = blame(e.RunnersUp, Share{model.Interval{Start: w.Start, End: w.Start + best.time}, w, best.Condition})
			}
		}
	}
	e.Shares = append(e.Shares[:0], cs.shares...)
	for _, s := range e.Shares {
		e.Causes = blame(e.Causes, s)
	}
	e.RunnersUp = slices.DeleteFunc(e.RunnersUp, func(b Blame) bool {
		return slices.ContainsFunc(e.Causes, func(won Blame) bool { return won.Cause() == b.Cause() })
	})
	longestFirst := func(a, b Blame) int { return cmp.Compare(b.Time, a.Time) }
	slices.SortStableFunc(e.Causes, longestFirst)
	slices.SortStableFunc(e.RunnersUp, longestFirst)
}

// explainFailure returns the best condition for the requests of an event that failed at once, or nil.
func (cs *Conditions) explainFailure(e *model.Event) *Share {
	if e.Request == nil || e.Redundant {
		return nil
	}
	w := &e.Request.Waits[0]
	if fitting := cs.fit(w); len(fitting) > 0 {
		return &Share{w.Interval, w, takeBest(&fitting).Condition}
	}
	return nil
}

// fit returns the conditions that could have held up w, the surest first.
func (cs *Conditions) fit(w *model.Wait) []candidate {
	cs.fitting = cs.fitting[:0]
	for _, c := range cs.byPlace[w.Place.Index()].near(w.Interval) {
		if c.Process != nil && c.Process != w.Process {
			continue
		}
		if c.time = c.Times.Overlap(w.Interval); c.time > 0 && (c.Holds == nil || c.Holds(w)) {
			if c.Whole {
				c.time = w.Length()
			}
			cs.fitting = append(cs.fitting, c)
		}
	}
	slices.SortStableFunc(cs.fitting, func(a, b candidate) int {
		return cmp.Or(
			TrueFirst(a.Rule.Culprit, b.Rule.Culprit),
			TrueFirst(a.Subject != rules.Subject{}, b.Subject != rules.Subject{}),
			cmp.Compare(a.Strength, b.Strength),
			TrueFirst(a.Subject.Process == w.Process, b.Subject.Process == w.Process),
			cmp.Compare(b.time, a.time),
		)
	})
	return cs.fitting
}

// TrueFirst compares for a sort that puts what is true before what is not.
func TrueFirst(a, b bool) int {
	switch {
	case a == b:
		return 0
	case a:
		return -1
	}
	return 1
}

// takeBest removes the first candidate that is not an effect of another.
func takeBest(left *[]candidate) candidate {
	var present causeSet
	for i := range *left {
		present |= (*left)[i].own
	}
	i := slices.IndexFunc(*left, func(c candidate) bool { return c.outranked&present == 0 })
	best := (*left)[i]
	copy((*left)[1:i+1], (*left)[:i])
	*left = (*left)[1:]
	return best
}

// give makes shares of the part of w that is still free and that c fits, and returns their number.
func (cs *Conditions) give(w *model.Wait, c candidate) int {
	before := len(cs.shares)
	share := func(v model.Interval) { cs.shares = append(cs.shares, Share{v.Moved(w.Skew), w, c.Condition}) }
	if c.time == w.Length() {
		cs.free.Take(w.Interval, share)
	} else if len(cs.free) > 0 {
		// A long wait can meet thousands of intervals. Neighbours are then pushed
		// together, which keeps their sum and bounds the number of shares.
		times := c.Times.Within(w.Interval)
		for group := range slices.Chunk(times, len(times)/maxSplits+1) {
			start := max(group[0].Start, w.Start)
			cs.free.Take(model.Interval{Start: start, End: start + group.Overlap(w.Interval)}, share)
		}
	}
	return len(cs.shares) - before
}

// blame adds a share to its cause's.
func blame(all []Blame, s Share) []Blame {
	for i := range all {
		if b := &all[i]; b.Cause() == s.Condition.Rule {
			if b.Time = min(b.Time+s.Length(), s.Wait.Request.Length()); s.Length() > b.Length() {
				b.Share, s = s, b.Share
			}
			if s.Length() >= minLinked && b.Cause().Culprit && s.Subject() != b.Subject() && !slices.Contains(b.others, s.Subject()) {
				b.others = append(b.others, s.Subject())
			}
			return all
		}
	}
	return append(all, Blame{Share: s, Time: s.Length()})
}

// Outages returns the conditions that are findings even with no slow request, as far as they lie in v.
// One that is mostly the effect of another condition is given as that.
func (cs *Conditions) Outages(v model.Interval) (outages []*rules.Condition) {
	for _, c := range cs.All {
		if !c.Outage || c.Times.Overlap(v) == 0 {
			continue
		}
		root, times := c, c.Times.And(model.Track{v})
		for _, other := range cs.All {
			if LeadsTo(other.Rule, root.Rule) && broughtAbout(other, c) {
				root = other
			}
		}
		if root != c && c.LeadUp == nil { // an effect that goes on does not make its cause last longer
			times = times.And(root.Times)
		}
		if len(times) == 0 {
			continue
		}
		outage := *root
		outage.Times = times
		outages = append(outages, &outage)
	}
	return outages
}

// broughtAbout reports whether lines show a cause that held up the process of an outage, for most of it or of its lead-up.
func broughtAbout(cause, outage *rules.Condition) bool {
	related := cause.Process == nil || outage.Process == nil || cause.Process == outage.Process
	if !related || cause.Strength != rules.Logged || len(cause.Evidence) == 0 || !cause.Places.In(model.InCall|model.InRaft) {
		return false
	}
	times := outage.Times
	if outage.LeadUp != nil {
		times = outage.LeadUp
	}
	return 2*cause.Times.And(times).Length() >= times.Length()
}
