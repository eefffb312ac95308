package totals

import (
	"slices"

	"github.com/log2span/log2span/internal/diagnosis/model"
	"github.com/log2span/log2span/internal/diagnosis/rules"
	"github.com/log2span/log2span/internal/topn"
)

const (
	// An incident is at least minIncident requests of one cause, with no pause of incidentGap.
	minIncident = 3
	incidentGap = 10 * model.Second

	maxIncidents       = 100
	maxIncidentMembers = 10
	maxSources         = 8
)

type incident struct {
	Incident
	span model.Interval
	// culprit is the cause that it is of, or nil while none of its requests has one that names a culprit.
	culprit  *rules.Rule
	causes   counter[*rules.Rule, struct{}]
	subjects counter[rules.Subject, struct{}]
	sources  []*model.Process
	members  []example
}

type incidents struct {
	open, largest []*incident
	// count is how many were large enough, of all that were begun.
	count, begun int
}

// add takes requests in about the order of their starts. Two faults at once are
// two incidents, and a request that names no culprit goes with the latest.
func (s *incidents) add(it *item) {
	r, main := it.Request, it.Main()
	s.closeBefore(r.Start - incidentGap)
	i := slices.IndexFunc(s.open, func(in *incident) bool { return in.culprit == main.Cause() || in.culprit == nil })
	if !main.Cause().Culprit {
		i = len(s.open) - 1
	}
	if i < 0 {
		s.begun++
		i, s.open = len(s.open), append(s.open, &incident{Incident: Incident{Number: s.begun}})
	}
	in := s.open[i]
	if it.shown != nil {
		it.shown.Incident = in.Number
	}
	in.span, in.Time = in.span.Hull(r.Interval), in.Time+it.slowTime
	in.causes.add(main.Cause(), it.slowTime, maxNames)
	if main.Cause().Culprit {
		in.culprit = main.Cause()
		if subject := main.Subject(); subject != (rules.Subject{}) {
			in.subjects.add(subject, it.slowTime, maxSources)
		}
	}
	if r.Indirect {
		return
	}
	in.Requests, in.Max = in.Requests+1, max(in.Max, r.Duration())
	if r.Failure != "" {
		in.Failed++
	}
	if it.stall != nil {
		in.Stalls++
	}
	in.members = topn.Insert(in.members, example{main, it.shown}, maxIncidentMembers, func(a, b example) bool {
		return a.Wait.Request.Length() > b.Wait.Request.Length()
	})
	for _, p := range r.Parts {
		if len(in.sources) < maxSources && !slices.Contains(in.sources, p.Process) {
			in.sources = append(in.sources, p.Process)
		}
	}
}

func (s *incidents) closeBefore(instant int64) {
	s.open = slices.DeleteFunc(s.open, func(in *incident) bool {
		over := in.span.End < instant
		if over && in.Requests >= minIncident {
			s.count++
			s.largest = topn.Insert(s.largest, in, maxIncidents, func(a, b *incident) bool { return a.Time > b.Time })
		}
		return over
	})
}

// finish puts the largest incidents in the report, in the order of time.
func (s *incidents) finish(r *Report) {
	s.closeBefore(model.Forever)
	r.IncidentCount, r.Incidents = s.count, []Incident{}
	for _, in := range s.largest {
		in.Start, in.End, in.Portion = utc(in.span.Start), utc(in.span.End), r.portion(in.Time)
		if in.Cause, _ = in.causes.first(); in.Cause.Culprit {
			subject, _ := in.subjects.first()
			in.Subject, in.Process = subject.String(), subject.Process
		}
		for _, m := range in.members {
			in.Members = append(in.Members, m.evidence())
		}
		in.Sources = Names(in.sources)
		r.Incidents = append(r.Incidents, in.Incident)
	}
	slices.SortStableFunc(r.Incidents, func(a, b Incident) int { return a.Start.Compare(b.Start) })
}
