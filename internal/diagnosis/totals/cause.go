package totals

import (
	"cmp"
	"slices"
	"time"

	"github.com/log2span/log2span/internal/diagnosis"
	"github.com/log2span/log2span/internal/diagnosis/model"
	"github.com/log2span/log2span/internal/diagnosis/rules"
	"github.com/log2span/log2span/internal/topn"
)

const (
	maxEvidence = 5
	// maxSubjects bounds the subjects of a cause that are counted, each with its evidence.
	maxSubjects = 128
	// maxDetails is how many addresses, errors or clients are kept to be named.
	maxDetails = 8
	// maxCited is how many of the latest events are remembered, so that each counts once.
	maxCited = 4096
)

// A causeTotal adds up one cause.
type causeTotal struct {
	span           model.Interval
	time, inferred time.Duration
	// logged is true if any of its conditions was.
	logged bool
	// requests were held up, for held in all. unnamed of them have no subject.
	requests, failed, unnamed int
	held, longest             time.Duration
	// harmed counts the requests that failed mostly of this cause, and asMain all that it is the main cause of.
	harmed, asMain int
	fastFailures   int
	// stated is true if a line states its outage, or why requests failed at once.
	stated           bool
	stalls, released int
	worst            stall
	read             model.Size
	// outages are the times in which lines show the failure itself, and waiting those in which it held a request up.
	outages, waiting model.Track
	// outagesOf has the latest outages by the process that they held up, which is nil for all.
	outagesOf map[*model.Process]model.Track

	subjects           counter[rules.Subject, subject]
	words              counter[*rules.Words, struct{}]
	runnersUp          counter[*rules.Rule, struct{}]
	collections, steps counter[string, struct{}]

	// lines counts the events that are evidence, and cited has one for all that say the same.
	// counted and countedBefore have the latest of them, so that each counts once.
	lines                  int
	longestLine            time.Duration
	cited                  []rules.Cited
	counted, countedBefore map[*model.Event]bool
}

// A subject has the evidence on one.
type subject struct {
	// own counts the requests that it made itself.
	own      int
	examples []example
	events   []*model.Event
	// last is the condition whose events were taken last.
	last *rules.Condition
}

// An example is a request that is evidence, by its longest share.
type example struct {
	diagnosis.Blame
	shown *Request
}

// add counts the shares of a request that have b's cause.
func (t *causeTotal) add(it *item, b diagnosis.Blame) {
	r := it.Request
	for i, s := range it.Shares {
		if s.Condition.Rule == b.Cause() {
			t.addShare(s, it.parts[i])
		}
	}
	if it.stall != nil && it.stall.cause == b.Cause() {
		t.stalls, t.released = t.stalls+1, t.released+it.stall.requests
		if it.stall.Length() > t.worst.Length() {
			t.worst = *it.stall
		}
	}
	if b.Cause() == it.Main().Cause() {
		t.addMain(it)
	}
	if !b.HoldsUp() {
		return
	}
	t.span = t.span.Hull(b.Interval)
	t.waiting.Add(b.Interval)
	if len(t.waiting) > maxCited { // the longer half is kept, since only a long wait has effects
		slices.SortFunc(t.waiting, func(a, b model.Interval) int { return cmp.Compare(b.Length(), a.Length()) })
		t.waiting = t.waiting[:maxCited/2]
		slices.SortFunc(t.waiting, func(a, b model.Interval) int { return cmp.Compare(a.Start, b.Start) })
	}
	about := t.subjects.add(b.Subject(), 0, maxSubjects)
	if !r.Indirect || len(b.Condition.Evidence) == 0 { // an indirect one is shown only for want of anything better
		about.more.examples = topn.Insert(about.more.examples, example{b, it.shown}, maxEvidence, isBetterExample)
	}
	if r.Indirect {
		return
	}
	own := time.Duration(b.Time)
	t.requests++
	t.held += own
	t.longest, t.read = max(t.longest, own), t.read.Max(r.Read)
	about.requests++
	switch b.Subject() {
	case rules.Subject{}:
		t.unnamed++
	case rules.Subject{Name: r.Client}:
		about.more.own++
	}
	if r.Failure != "" {
		t.failed++
	}
}

func isBetterExample(a, b example) bool {
	if aw, bw := a.Wait.Request.Indirect, b.Wait.Request.Indirect; aw != bw {
		return bw
	}
	return a.Time > b.Time
}

func (t *causeTotal) addMain(it *item) {
	t.asMain++
	if it.Request.Harmed() && !it.Request.Indirect {
		t.harmed++
	}
	for _, other := range it.RunnersUp {
		t.runnersUp.add(other.Cause(), time.Duration(float64(it.slowTime)*float64(other.Time)/float64(it.Request.Length())), maxNames)
	}
}

func (t *causeTotal) addShare(s diagnosis.Share, part time.Duration) {
	t.time += part
	if s.Condition.Strength == rules.Logged {
		t.logged = true
	} else {
		t.inferred += part
	}
	t.words.add(s.Condition.Words, part, maxNames)
	if s.Wait.Request.IsList() || s.Wait.Process.IsEtcd() || s.Wait.Place == model.InResponse {
		t.collections.add(s.Wait.Request.Collection(), part, maxNames)
	}
	if s.Wait.Place.In(model.InApply | model.InStore | model.InAuth) {
		t.steps.add(s.Wait.Step, part, maxNames)
	}
	t.cite(s.Condition, &t.subjects.add(s.Subject(), part, maxSubjects).more)
}

func (t *causeTotal) addOutage(c *rules.Condition) {
	if t.outagesOf == nil {
		t.outagesOf = map[*model.Process]model.Track{}
	}
	outagesOf := model.Union(t.outagesOf[c.Process], c.Times)
	t.outagesOf[c.Process] = outagesOf[max(0, len(outagesOf)-maxSubjects):]
	t.outages = model.Union(t.outages, c.Times)
	if len(t.outages) > maxCited { // the gaps between the earliest are given up
		t.outages = slices.Replace(t.outages, 0, 2, t.outages[0].Hull(t.outages[1]))
	}
	t.words.add(c.Words, 0, maxNames)
	t.stated = t.stated || c.Strength == rules.Logged
	t.cite(c, &t.subjects.add(c.Subject, 0, maxSubjects).more)
}

// failing returns for how long lines show the failure itself.
func (t *causeTotal) failing() time.Duration { return time.Duration(t.outages.Length()) }

// cite takes the events of a condition as evidence.
func (t *causeTotal) cite(c *rules.Condition, about *subject) {
	if about.last == c {
		return
	}
	about.last = c
	for _, e := range c.Evidence {
		if e.Redundant {
			continue
		}
		if !slices.Contains(about.events, e) {
			about.events = topn.Insert(about.events, e, maxEvidence-2, func(a, b *model.Event) bool { return a.Took > max(b.Took, time.Duration(model.MinSlow)) })
		}
		if t.counted[e] || t.countedBefore[e] {
			continue
		}
		if t.counted == nil || len(t.counted) == maxCited {
			t.counted, t.countedBefore = map[*model.Event]bool{}, t.counted
		}
		t.counted[e], t.lines, t.longestLine = true, t.lines+e.Count, max(t.longestLine, e.Took)
		t.cited = withCited(t.cited, e)
	}
}

// withDetails appends those of some more that are new and not zero, up to maxDetails.
func withDetails[T comparable](details []T, more ...T) []T {
	var none T
	for _, detail := range more {
		if detail != none && len(details) < maxDetails && !slices.Contains(details, detail) {
			details = append(details, detail)
		}
	}
	return details
}
