package totals

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/log2span/log2span/internal/diagnosis"
	"github.com/log2span/log2span/internal/diagnosis/model"
	"github.com/log2span/log2span/internal/diagnosis/rules"
	"github.com/log2span/log2span/internal/text"
)

const (
	// A cause gets a finding from minShare of the slow time or, if it names a culprit, from minCulprit.
	minShare   = 0.02
	minCulprit = 500 * time.Millisecond
	// A finding lists that many subjects, and its title names at most titledSubjects.
	listedSubjects = 5
	titledSubjects = 3
)

// findings puts the findings in the report, the most harmful first.
func (b *Builder) findings(period model.Interval) {
	r := &b.report
	r.Findings = []Finding{}
	for _, cause := range diagnosis.Causes {
		t := b.causes[cause]
		t.outages = t.outages.And(model.Track{period})
		if b.worthFinding(cause, t) {
			r.Findings = append(r.Findings, t.finding(cause, r))
		} else {
			r.OtherTime += t.time
		}
	}
	b.addEffects()
	for i := range r.Findings {
		r.Findings[i].Health = b.healthOf(&r.Findings[i])
	}
	slices.SortStableFunc(r.Findings, func(x, y Finding) int {
		tx, ty := b.causes[x.Cause], b.causes[y.Cause]
		return cmp.Or(
			diagnosis.TrueFirst(x.Health == Outage, y.Health == Outage),
			cmp.Compare(ty.harmed+ty.fastFailures, tx.harmed+tx.fastFailures),
			cmp.Compare(ty.weight(), tx.weight()),
			cmp.Compare(ty.time, tx.time),
		)
	})
	r.Events = b.timeline.eventCounts(b.causes)
}

// weight is the time for which a cause held requests up, with an allowance for a failure that lines show. That is
// enough to put a restart before a few slow requests, and too little to put a day of failed checks before a long stall.
func (t *causeTotal) weight() time.Duration {
	const least, most = 5 * time.Second, 30 * time.Second
	if len(t.outages) == 0 {
		return t.held
	}
	return t.held + min(max(t.failing(), least), most)
}

func (b *Builder) worthFinding(cause *rules.Rule, t *causeTotal) bool {
	switch {
	case len(t.outages) > 0:
		return true
	case t.span == model.Interval{}:
		return false
	case t.harmed > 0, t.fastFailures >= minFastFailures:
		return true
	case !b.hasSlowAPIRequest && b.report.SlowTime < time.Second && b.seesEveryRequest():
		return false // no client noticed
	case t.asMain == 0 && t.longest < minCulprit && !cause.Stalls:
		return false // it made no request slow
	}
	return b.report.portion(t.time).Share >= minShare || cause.Culprit && t.time >= minCulprit
}

// seesEveryRequest reports whether some log has the fast API requests too.
func (b *Builder) seesEveryRequest() bool {
	return slices.ContainsFunc(b.cluster.APIServers(), func(p *model.Process) bool {
		return slices.ContainsFunc(p.Logs, func(l *model.Log) bool { return l.HasAllRequests })
	})
}

func (t *causeTotal) finding(cause *rules.Rule, r *Report) Finding {
	span := t.span
	if len(t.outages) > 0 {
		span = span.Hull(t.outages.Hull())
	}
	f := Finding{
		Cause: cause, Portion: r.portion(t.time), Inferred: !t.stated && (4*t.inferred > 3*t.time || t.time == 0 && !t.logged),
		Requests: t.requests, Failed: t.failed, FastFailures: t.fastFailures, Stalls: t.stalls, Start: utc(span.Start), End: utc(span.End),
		Subjects: []Cost{}, Effects: []Entry{}, Periods: []Period{},
	}
	for _, v := range t.outages {
		f.Periods = append(f.Periods, Period{utc(v.Start), utc(v.End)})
	}
	all := t.mergedSubjects()
	named := slices.DeleteFunc(slices.Clone(all), func(s *count[rules.Subject, subject]) bool {
		return s.key == rules.Subject{} || len(s.more.examples)+len(s.more.events) == 0 // it had only slivers
	})
	for _, s := range named[:min(len(named), listedSubjects)] {
		cost := s.cost(r, s.key.String())
		cost.Process = s.key.Process
		f.Subjects = append(f.Subjects, cost)
	}

	s := &rules.Summary{
		Cluster: r.Cluster, Requests: t.requests, Released: t.released, Read: t.read,
		Failed: t.failed, FastFailures: t.fastFailures, Lines: t.lines, Longest: t.longestLine, Cited: t.cited, When: t.when(span),
	}
	s.Step, _ = t.steps.first()
	if name, d := t.collections.first(); 2*d > t.time {
		s.Collection = name
	}
	if len(named) > 0 {
		s.Subject, s.Own = named[0].key, named[0].more.own
		all, s.Subjects = mainSubjects(named)
	}
	f.Evidence = evidenceOn(all)
	t.word(&f, s, uncovered(r.Cluster, span), !text.SameDay(r.Start, r.End))
	return f
}

// mergedSubjects returns the subjects, with those made one that have turned out to be.
func (t *causeTotal) mergedSubjects() []*count[rules.Subject, subject] {
	for _, s := range t.subjects.sorted() {
		if final := s.key.Process.Final(); final != s.key.Process {
			delete(t.subjects.byKey, s.key)
			same := t.subjects.add(rules.Subject{Process: final}, s.time, maxSubjects)
			same.requests += s.requests
			same.more.examples, same.more.events = append(same.more.examples, s.more.examples...), append(same.more.events, s.more.events...)
		}
	}
	return t.subjects.sorted()
}

// mainSubjects returns the first subjects that have four fifths of the time, and how a title names them.
func mainSubjects(named []*count[rules.Subject, subject]) (main []*count[rules.Subject, subject], title string) {
	var all, sum time.Duration
	for _, s := range named {
		all += s.time
	}
	var names []string
	for _, s := range named[:min(len(named), titledSubjects)] {
		main, names, sum = append(main, s), append(names, s.key.String()), sum+s.time
		if 5*sum >= 4*all && all > 0 || len(main) == len(named) {
			return main, text.List(names)
		}
	}
	return main[:1], names[0] + " and others"
}

// word fills in a finding's title, detail and advice.
func (t *causeTotal) word(f *Finding, s *rules.Summary, gap string, withDate bool) {
	heaviest, _ := t.words.first()
	w := *heaviest
	if f.Cause.Refine != nil {
		f.Cause.Refine(&w, s)
	}
	f.Title, f.Next = w.Title, w.Next
	if before, after, hasSubject := strings.Cut(w.Title, "%s"); hasSubject && s.Subjects != "" {
		f.Title = before + s.Subjects + after
	} else if hasSubject {
		f.Title = text.Capital(w.Phrase)
	}

	var sentences text.Sentences
	sentences.AddIf(t.requests > 0, "This held up %s%s for up to %s.", text.Count(t.requests, "request"), text.Failures(t.failed), text.Duration(t.longest))
	sentences.AddIf(t.fastFailures > 0, "It made %s fail at once.", text.Count(t.fastFailures, "request"))
	which := "One stall"
	if t.stalls > 1 {
		which = fmt.Sprintf("The longest of %d stalls", t.stalls)
	}
	layout := "15:04:05.000"
	if withDate {
		layout = time.DateOnly + " " + layout
	}
	sentences.AddIf(t.stalls > 0, "%s lasted %s and released %d at once at %s.", which, text.Duration(t.worst.Duration()), t.worst.requests, utc(t.worst.End).Format(layout))
	sentences.AddIf(w.Detail != "", "%s", w.Detail)
	sentences.AddIf(t.unnamed > 0 && s.Subjects != "" && f.Cause.Culprit, "For %d of them the logs do not show who was at fault.", t.unnamed)
	if other, d := t.runnersUp.first(); other != nil && !f.Cause.Culprit && 3*d >= t.time && t.time > 0 {
		sentences.AddIf(true, "%s went on during %s of this time, and may be behind it.", text.Capital(other.Words.Phrase), text.Percent(min(1, float64(d)/float64(t.time))))
	}
	sentences.AddIf(gap != "", "%s.", gap)
	f.Detail = strings.Join(sentences, " ")
}
