package analysis

import (
	"cmp"
	"slices"
	"time"
)

// findings returns the findings, the most harmful first, and the time of the causes that got none.
func (a *Analyzer) findings() (findings []Finding, other time.Duration) {
	findings = []Finding{}
	for c := range Causes {
		if t := a.tallies[c]; a.worthFinding(c, t) {
			findings = append(findings, a.finding(c, t))
		} else {
			other += t.time
		}
	}
	slices.SortStableFunc(findings, func(x, y Finding) int {
		a, b := a.tallies[x.Cause], a.tallies[y.Cause]
		return cmp.Or(cmp.Compare(min(len(b.outages), 1), min(len(a.outages), 1)),
			cmp.Compare(b.harmed, a.harmed), cmp.Compare(b.held, a.held), cmp.Compare(b.time, a.time))
	})
	return findings, other
}

func (a *Analyzer) worthFinding(c Cause, t *tally) bool {
	switch {
	case len(t.outages) > 0:
		return true
	case t.longest == 0 || len(t.events.Values())+len(t.examples.Values()) == 0:
		return false
	case t.harmed > 0:
		return true
	case !a.noticed && a.report.SlowTime < time.Second && a.seesEveryRequest():
		return false // no client felt it
	case t.mainly == 0 && t.longest < minCulprit && !c.Shared():
		return false // it made no request slow
	}
	return a.report.portion(t.time).Share >= minShare || c.NamesCulprit() && t.time >= minCulprit
}

// seesEveryRequest reports whether some log has the fast API requests too.
func (a *Analyzer) seesEveryRequest() bool {
	return slices.ContainsFunc(a.processes.apiservers(), func(p *process) bool {
		return slices.ContainsFunc(p.logs, func(l *logSpan) bool { return l.everyRequest })
	})
}

func (a *Analyzer) finding(c Cause, t *tally) Finding {
	r := &a.report
	service := ""
	if first := t.subjects.sorted(); len(first) > 0 && a.processes.byToken(first[0].Name) != nil {
		service = a.processes.byToken(first[0].Name).service
	}
	t.subjects.rename(a.processes.named)
	f := Finding{
		Cause: c, Portion: r.portion(t.time), Inferred: 4*t.inferred > 3*t.time,
		Requests: t.requests, Failed: t.failed, Stalls: t.stalls,
		Start: utc(t.span.start), End: utc(t.span.end), Subjects: t.subjects.top(r, maxSubjects), Particulars: t.particulars(r),
	}
	if c == APFQueue && !flooder(f.Subjects, f.Requests) {
		f.Subjects = []Cost{}
	}
	f.Gap, f.Service = a.processes.uncovered(t.span), service
	for _, e := range t.entries {
		f.Evidence = append(f.Evidence, e.evidence())
	}
	for _, e := range slices.Concat(t.events.Values(), t.examples.Values()) {
		f.Evidence = append(f.Evidence, e.evidence())
	}
	f.Evidence = f.Evidence[:min(len(f.Evidence), maxEvidence)]
	for i := range f.Evidence {
		e := &f.Evidence[i]
		e.Member, e.Leader = a.processes.nameOf(a.processes.byID[e.Member]), a.processes.nameOf(a.processes.byID[e.Leader])
	}
	return f
}
