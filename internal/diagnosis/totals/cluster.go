package totals

import (
	"cmp"
	"slices"
	"strings"

	"github.com/log2span/log2span/internal/diagnosis/model"
	"github.com/log2span/log2span/internal/text"
)

// describeCluster puts the members and the apiservers in the report.
func describeCluster(r *Report) {
	c := r.Cluster
	r.Coverage, r.MissingLogs = []Coverage{}, []string{}
	for _, p := range c.Members() {
		if len(p.Logs) == 0 {
			r.MissingLogs = append(r.MissingLogs, p.Name())
		}
	}
	for _, p := range c.Processes() {
		if p.Final() != p || len(p.Logs) == 0 || !p.InControlPlane() {
			continue
		}
		row := Coverage{Service: p.Service, Name: p.Name(), MemberID: p.ID, Version: p.Version, ShowsRequests: p.ShowsRequests()}
		var span model.Interval
		for _, l := range p.Logs {
			span = span.Hull(l.Interval)
			for _, file := range l.Files {
				row.Files = append(row.Files, text.Safe(file))
			}
		}
		slices.Sort(row.Files)
		row.Start, row.End, row.Files = utc(span.Start), utc(span.End), slices.Compact(row.Files)
		r.Coverage = append(r.Coverage, row)
	}
	slices.SortFunc(r.Coverage, func(a, b Coverage) int {
		return cmp.Or(cmp.Compare(a.Service, b.Service), cmp.Compare(a.Name, b.Name), a.Start.Compare(b.Start))
	})
	addLanes(r)
}

// addLanes gives one to each member and apiserver, and to each extension server that had a request.
func addLanes(r *Report) {
	c := r.Cluster
	shown := slices.Clone(c.Members())
	for _, p := range c.Processes() {
		if !p.IsEtcd() && (p.InControlPlane() || slices.ContainsFunc(p.Logs, func(l *model.Log) bool { return l.HasRequests })) {
			shown = append(shown, p)
		}
	}
	slices.SortStableFunc(shown, func(x, y *model.Process) int {
		return cmp.Or(cmp.Compare(x.Service, y.Service), cmp.Compare(x.Name(), y.Name()))
	})
	index := map[*model.Process]int{} // from 1
	for _, p := range shown {
		lane, last := laneOf(r, p), len(r.Lanes)-1
		if !p.InControlPlane() { // its pods share a lane
			lane.Service, lane.Name = "extension", p.Service
			if last >= 0 && r.Lanes[last].Name == lane.Name {
				r.Lanes, lane.Covered = r.Lanes[:last], model.Union(lane.Covered, r.Lanes[last].Covered)
			}
		}
		r.Lanes = append(r.Lanes, lane)
		index[p] = len(r.Lanes)
	}
	for _, p := range c.Processes() {
		r.LaneOf = append(r.LaneOf, index[p.Final()]-1)
	}
}

func laneOf(r *Report, p *model.Process) Lane {
	lane := Lane{Service: p.Service, Name: p.Name(), Process: p, Covered: p.Covered()}
	for _, e := range r.Timeline {
		if a := e.First.Absence; a != nil && a.Member.Final() == p {
			lane.Away.Add(a.Interval)
		}
	}
	terms := r.Cluster.Terms
	for i, t := range terms {
		led := model.Interval{Start: t.Start, End: model.Forever}
		if i+1 < len(terms) {
			led.End = terms[i+1].Start
		}
		if t.Leader == p {
			lane.Led.Add(led)
		}
	}
	return lane
}

// uncovered says whose logs, of those that were given, cover none of v. It can return "".
func uncovered(c *model.Cluster, v model.Interval) string {
	lacks := func(p *model.Process) bool { return p.Covered().Overlap(v.Widened(1)) == 0 }
	var parts []string
	// That a log shows no requests at any time is said elsewhere.
	apiservers := slices.DeleteFunc(slices.Clone(c.APIServers()), func(p *model.Process) bool { return !p.ShowsRequests() })
	if len(apiservers) > 0 && len(slices.DeleteFunc(apiservers, lacks)) == 0 {
		parts = append(parts, "no kube-apiserver log covers this time")
	}
	if members := slices.DeleteFunc(slices.Clone(c.Members()), func(p *model.Process) bool { return len(p.Logs) == 0 || !lacks(p) }); len(members) > 0 {
		parts = append(parts, "no log of etcd on "+text.List(Names(members))+" covers it")
	}
	return text.Capital(strings.Join(parts, ", and "))
}

// Names returns what the processes are called, sorted.
func Names(processes []*model.Process) (all []string) {
	for _, p := range processes {
		all = append(all, p.Name())
	}
	slices.Sort(all)
	return slices.Compact(all)
}
