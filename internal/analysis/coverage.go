package analysis

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/log2span/log2span/converter/tree"
	"github.com/log2span/log2span/internal/kube"
)

const (
	maxLogs = 64 // of a process, and files of a log
	// maxQuiet is how long a sound etcd stays silent: Kubernetes has it compact every five minutes.
	maxQuiet = 6 * 60 * second
)

// A logSpan is the time that one log covers.
type logSpan struct {
	interval
	name  string
	files []string
	// ended is true once its last line is known. Until then it goes on beyond all that has been read.
	ended bool
	// requests is true if it has a request, and everyRequest if it would have the fast ones too.
	requests, everyRequest bool
	// stopped is the time of its last line about a shutdown, and troubled of its last slow request.
	stopped, troubled int64
}

func (p *process) noteLine(t *tree.Trace) {
	s := t.Root
	i := slices.IndexFunc(p.logs, func(l *logSpan) bool { return l.name == t.Origin.Log })
	if i < 0 && len(p.logs) < maxLogs {
		p.logs = append(p.logs, &logSpan{interval: interval{s.End.At, s.End.At}, name: t.Origin.Log})
	}
	if i < 0 {
		i = len(p.logs) - 1
	}
	l := p.logs[i]
	l.interval = interval{min(l.start, s.End.At), max(l.end, s.End.At)}
	if n := len(l.files); n == 0 || l.files[n-1] != t.Origin.File && n < maxLogs && !slices.Contains(l.files, t.Origin.File) {
		l.files = append(l.files, t.Origin.File)
	}
	switch {
	case t.Event == nil:
		l.requests, l.everyRequest = l.requests || p.etcd || s.Role.OfAPIServer(), l.everyRequest || s.Kind == tree.KindAPI
		if roleOf(t) != background {
			l.troubled = max(l.troubled, s.End.At)
		}
	case t.Event.Kind == kube.MemberStopped, t.Event.Kind == kube.APIServerStopped:
		l.stopped = s.End.At
	case t.Event.Kind == kube.LogEnded:
		began, _ := strconv.ParseInt(s.Field("began"), 10, 64) // the parser wrote it
		l.start, l.ended, l.everyRequest = min(l.start, began), true, l.everyRequest || s.Field("every-request") == "true"
	}
}

// covers reports whether a slow request of p during v would be in its logs.
func (p *process) covers(v interval) bool {
	return slices.ContainsFunc(p.logs, func(l *logSpan) bool { return p.shows(l) && l.start <= v.start && v.end <= l.reach() })
}

// reach returns the time up to which the log's silence counts. Its last line need
// not be its end: one that was calm by then is taken to go on for maxQuiet.
func (l *logSpan) reach() int64 {
	switch {
	case !l.ended:
		return forever
	case l.end-max(l.stopped, l.troubled) > 10*second:
		return l.end + maxQuiet
	}
	return l.end + slack
}

// shows reports whether a log is of a kind that has slow requests.
func (p *process) shows(l *logSpan) bool {
	minor, _, _ := strings.Cut(strings.TrimPrefix(p.version, "v1."), ".")
	n, err := strconv.Atoi(minor)
	return p.service != kube.APIServer || l.requests || l.everyRequest || err == nil && n < 31
}

// uncovered returns the members whose logs lack all of v, and whether every apiserver's does.
func (ps *processes) uncovered(v interval) (gap Gap) {
	lacks := func(p *process) bool {
		return !p.covers(interval{v.end, v.end}) && !p.covers(interval{v.start, v.start}) &&
			!slices.ContainsFunc(p.logs, func(l *logSpan) bool { return p.shows(l) && l.clip(v).length() >= 0 })
	}
	for _, p := range ps.members() {
		if len(p.logs) > 0 && lacks(p) {
			gap.Members = append(gap.Members, ps.nameOf(p))
		}
	}
	apiservers := ps.apiservers()
	// That a log shows no requests at any time is said elsewhere.
	apiservers = slices.DeleteFunc(apiservers, func(p *process) bool { return !slices.ContainsFunc(p.logs, p.shows) })
	gap.APIServers = len(apiservers) > 0 && !slices.ContainsFunc(apiservers, func(p *process) bool { return !lacks(p) })
	return gap
}

// finish puts the members and the apiservers in the report.
func (ps *processes) finish(r *Report) {
	r.Coverage, r.MissingLogs = []Coverage{}, []string{}
	for _, p := range ps.members() {
		if len(p.logs) == 0 {
			r.MissingLogs = append(r.MissingLogs, ps.nameOf(p))
		}
	}
	for _, p := range ps.all {
		if p.same != nil || len(p.logs) == 0 || !p.etcd && p.service != kube.APIServer && p.service != kube.Kine {
			continue
		}
		c, span := Coverage{Service: p.service, Name: ps.nameOf(p), MemberID: p.id, Version: p.version}, p.logs[0].interval
		for _, l := range p.logs {
			span, c.ShowsRequests = span.hull(l.interval), c.ShowsRequests || p.shows(l)
			for _, file := range l.files {
				c.Files = append(c.Files, keepPath(file))
			}
		}
		c.Start, c.End = utc(span.start), utc(span.end)
		slices.Sort(c.Files)
		r.Coverage = append(r.Coverage, c)
	}
	slices.SortFunc(r.Coverage, func(a, b Coverage) int {
		return cmp.Or(cmp.Compare(a.Service, b.Service), cmp.Compare(a.Name, b.Name), a.Start.Compare(b.Start))
	})
	r.SingleMember = len(ps.voters) == 1
}
