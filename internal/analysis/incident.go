package analysis

import (
	"slices"
	"time"

	"github.com/log2span/log2span/internal/analysis/topn"
)

const (
	// An incident is at least minIncident requests with no pause of incidentGap.
	minIncident = 3
	incidentGap = 10 * second

	maxIncidents       = 100
	maxIncidentMembers = 10
	maxSources         = 8
)

type incident struct {
	Incident
	span     interval
	times    ByCause
	subjects [Causes]totals
	sources  []*process
	members  *topn.List[example]
}

type incidents struct {
	open    *incident
	count   int
	largest *topn.List[*incident]
}

func newIncidents() incidents {
	return incidents{largest: topn.New(maxIncidents, func(a, b *incident) bool { return a.Time > b.Time })}
}

// add takes items in about the order of their starts.
func (s *incidents) add(it *item, times *ByCause, st *stall) {
	if s.open != nil && s.open.span.clip(it.interval).length() < -incidentGap {
		s.close()
	}
	if s.open == nil {
		s.open = &incident{span: it.interval, members: topn.New(maxIncidentMembers, heavier)}
	}
	in := s.open
	in.span = interval{min(in.span.start, it.start), max(in.span.end, it.end)}
	for c, d := range times {
		in.times[c], in.Time = in.times[c]+d, in.Time+d
	}
	for i := range it.resolved {
		if p := &it.resolved[i]; p.cause.NamesCulprit() {
			in.subjects[p.cause].add(subject(it, p), it, time.Duration(p.length()))
		}
	}
	if it.role != request {
		return
	}
	in.Requests, in.Max = in.Requests+1, max(in.Max, time.Duration(it.length()))
	if it.Failure != "" {
		in.Failed++
	}
	if st != nil {
		in.Stalls++
	}
	in.members.Add(example{weight: time.Duration(it.length()), item: it, piece: piece{part: it.parts[0]}, observed: it.observed})
	for _, p := range it.parts {
		if len(in.sources) < maxSources && !slices.Contains(in.sources, p.process) {
			in.sources = append(in.sources, p.process)
		}
	}
}

func (s *incidents) close() {
	if in := s.open; in != nil && in.Requests >= minIncident {
		s.count++
		for c := range Causes { // only the main cause's are shown
			if c != in.times.Main() {
				in.subjects[c] = totals{}
			}
		}
		s.largest.Add(in)
	}
	s.open = nil
}

// finish puts the largest incidents in the report, in the order of time.
func (s *incidents) finish(r *Report, ps *processes) {
	s.close()
	r.IncidentCount, r.Incidents = s.count, []Incident{}
	for _, in := range s.largest.Values() {
		var shown ByCause
		for c := range Causes {
			shown[r.Shown(c)] += in.times[c]
		}
		in.Start, in.End, in.Cause, in.Portion = utc(in.span.start), utc(in.span.end), shown.Main(), r.portion(in.Time)
		for _, m := range in.members.Values() {
			in.Members = append(in.Members, m.evidence())
		}
		for _, p := range in.sources {
			in.Sources = append(in.Sources, ps.nameOf(p))
		}
		slices.Sort(in.Sources)
		in.Sources, in.Gap = slices.Compact(in.Sources), ps.uncovered(in.span)
		if first := in.subjects[in.Cause].top(r, 1); len(first) > 0 && (in.Cause != APFQueue || flooder(first, in.Requests)) {
			in.Subject = ps.named(first[0].Name)
		}
		r.Incidents = append(r.Incidents, in.Incident)
	}
	slices.SortStableFunc(r.Incidents, func(a, b Incident) int { return a.Start.Compare(b.Start) })
}
