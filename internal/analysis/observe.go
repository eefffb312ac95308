package analysis

import (
	"cmp"
	"slices"
	"time"

	"github.com/log2span/log2span/internal/kube"
)

// This file has what only a page needs: each request, and each process over time.

func observed(it *item, m *meter, own ByCause) *Request {
	r := &Request{
		Trace: it.trace, Description: it.Description, Times: own, SlowTime: m.part(it.interval), Resource: it.resource, KeyPrefix: it.prefix,
	}
	for c, d := range own {
		r.HeldBy[c] = d > 0 && holdsUp(d, it)
	}
	add := func(shares []Share, name string, d time.Duration) []Share {
		if i := slices.IndexFunc(shares, func(s Share) bool { return s.Name == name }); i >= 0 {
			shares[i].Time += d
		} else if name != "" {
			return append(shares, Share{name, d})
		}
		return shares
	}
	for _, p := range it.resolved {
		if p.length() >= millisecond {
			r.Steps, r.Webhooks = add(r.Steps, p.step, m.part(p.interval)), add(r.Webhooks, p.webhook, m.part(p.interval))
		}
	}
	for _, p := range it.parts {
		r.Processes = append(r.Processes, p.process.number)
	}
	return r
}

// lanes gives one to each member and apiserver, and to each extension server that had a request.
func (a *Analyzer) lanes() {
	r, ps := &a.report, &a.processes
	shown := ps.members()
	for _, p := range ps.all {
		if !p.etcd && (p.service == kube.APIServer || p.stores() || slices.ContainsFunc(p.logs, func(l *logSpan) bool { return l.requests })) {
			shown = append(shown, p)
		}
	}
	slices.SortStableFunc(shown, func(x, y *process) int {
		return cmp.Or(cmp.Compare(x.service, y.service), cmp.Compare(ps.nameOf(x), ps.nameOf(y)))
	})
	index := map[*process]int{} // from 1
	for _, p := range shown {
		lane, last := a.laneOf(p), len(r.Lanes)-1
		if p.service != kube.APIServer && !p.stores() { // its pods share a lane
			lane.Service, lane.Name = "extension", p.service
			if last >= 0 && r.Lanes[last].Name == lane.Name {
				r.Lanes, lane.Covered = r.Lanes[:last], append(lane.Covered, r.Lanes[last].Covered...)
			}
		}
		r.Lanes = append(r.Lanes, lane)
		index[p] = len(r.Lanes)
	}
	for _, p := range ps.all {
		r.LaneOf = append(r.LaneOf, index[p.final()]-1)
	}
}

func (a *Analyzer) laneOf(p *process) Lane {
	lane := Lane{Service: p.service, Name: a.processes.nameOf(p), Version: p.version}
	for _, l := range p.logs {
		if p.shows(l) {
			lane.Covered = append(lane.Covered, Period{l.start, l.reach()})
		}
	}
	for _, away := range a.timeline.away(interval{0, forever}) {
		if away.member.final() == p && away.length() > 0 {
			lane.Away = append(lane.Away, Period{away.start, away.end})
		}
	}
	terms := a.timeline.leaders.terms
	for i, t := range terms {
		led := Period{t.start, forever}
		if i+1 < len(terms) {
			led.End = terms[i+1].start
		}
		if t.leader.final() == p {
			lane.Led = append(lane.Led, led)
		}
	}
	return lane
}
