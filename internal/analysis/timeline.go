package analysis

import (
	"cmp"
	"slices"
	"strings"

	"github.com/log2span/log2span/converter/tree"
	"github.com/log2span/log2span/internal/facts"
	"github.com/log2span/log2span/internal/kube"
)

const (
	// maxEntries bounds the entries of one kind, so that a flood of one hides no other.
	maxEntries = 200
	// repeatGap is the longest pause between two lines of one entry.
	repeatGap = 60 * second
)

// An entry is one thing that happened, however many lines tell of it.
type entry struct {
	Entry
	interval
	// Subject and Other hold tokens until the end. seenBy has the processes whose logs tell of it.
	seenBy  []*process
	dropped bool
}

func (e *entry) see(p *process, at int64) {
	e.end = max(e.end, at)
	if !slices.Contains(e.seenBy, p) && len(e.seenBy) < maxMembers {
		e.seenBy = append(e.seenBy, p)
	}
}

func (e *entry) addDetail(detail string) {
	if detail != "" && len(e.Details) < 8 && !slices.Contains(e.Details, detail) {
		e.Details = append(e.Details, detail)
	}
}

// evidence cites the entry's first line.
func (e *entry) evidence() Evidence {
	return Evidence{Kind: OfEvent, File: e.File, Line: e.Line, Start: utc(e.start), Cited: Cited{Entry: &e.Entry}}
}

// A timeline makes entries of the events of all logs, which come in the order of time.
type timeline struct {
	entries []*entry
	counts  map[string]int
	omitted int
	// latest has the entry that a repeated line adds to, by kind and subject.
	latest map[[2]string]*entry
	// count, if set, is told of each event once, and no entry is kept.
	count func(kind string, times int)

	leaders  leaders
	absences []*absence
	outages  []*outage
}

func newTimeline(count func(string, int)) timeline {
	return timeline{counts: map[string]int{}, latest: map[[2]string]*entry{}, count: count}
}

// add makes an entry of t, which p logged.
func (tl *timeline) add(kind, subject string, t *tree.Trace, p *process) *entry {
	at, times := firstTime(t), 1+t.Event.Repeats
	e := &entry{
		Entry:    Entry{Kind: kind, Subject: subject, File: keepPath(t.Origin.File), Line: t.Origin.Line, Count: times},
		interval: interval{at, t.Main().End.At}, seenBy: []*process{p},
	}
	e.Service = p.service
	if tl.counts[kind]++; tl.counts[kind] <= maxEntries && tl.count == nil {
		tl.entries = append(tl.entries, e)
	} else {
		tl.omitted++
	}
	if tl.count != nil {
		tl.count(kind, times)
	}
	return e
}

// repeat is add for lines that come again and again.
func (tl *timeline) repeat(kind, subject string, t *tree.Trace, p *process) *entry {
	key, s := [2]string{kind, subject}, t.Main()
	e := tl.latest[key]
	if e == nil || firstTime(t)-e.end > repeatGap {
		if len(tl.latest) >= maxProcesses {
			clear(tl.latest)
		}
		e = tl.add(kind, subject, t, p)
		tl.latest[key] = e
	} else if e.Count += 1 + t.Event.Repeats; tl.count != nil {
		tl.count(kind, 1+t.Event.Repeats)
	}
	e.see(p, s.End.At)
	e.start = min(e.start, firstTime(t))
	if t.Event.Repeats == 0 { // a run's length is not that of any one occurrence
		e.Longest = max(e.Longest, s.Duration())
	}
	return e
}

// firstTime returns when an event happened, or the first of its repeats.
func firstTime(t *tree.Trace) int64 {
	if t.Event.Repeats > 0 {
		return t.Root.Start.At
	}
	return t.Main().End.At
}

// note takes an event that p logged. It reports whether the line is the first to show a new election.
func (tl *timeline) note(t *tree.Trace, p *process, ps *processes) (elected bool) {
	s, subject := t.Root, p.token()
	if !p.etcd && p.service != kube.APIServer {
		subject = p.service // the pods of an extension server come and go
	}
	switch kind := t.Event.Kind; kind {
	case kube.MemberDescribed, kube.VotersListed:
		ps.describe(p, t)
	case kube.MemberStarted, kube.MemberStopped, kube.MemberUnreachable, kube.MemberReachable:
		tl.noteMember(t, p, ps)
	case kube.APIServerStarted, kube.APIServerStopped:
		p.version = cmp.Or(keep(s.Field("version")), p.version)
		tl.add(kind, subject, t, p).addDetail(keep(s.Field("version")))
	case kube.EtcdUnreachable:
		tl.noteRefusal(t, p, tl.repeat(kind, subject, t, p))
	case kube.EtcdCallFailed:
		tl.noteFailedCall(t, p)
		tl.repeat(kind, subject, t, p).addDetail(keep(s.Field("error")))
	case kube.Alarm, kube.AlarmDisarmed:
		tl.repeat(kind, keep(s.Field("alarm")), t, p)
	case kube.WebhookFailed:
		tl.repeat(kind, keep(t.Event.Subject), t, p).addDetail(keep(s.Field("scope")))
	case kube.ClockDrift:
		tl.repeat(kind, subject, t, p).Other = ps.member(t.Event.Subject).token()
	case kube.LateHeartbeat:
		tl.leaders.noteHeartbeat(s.Start.At, p)
		tl.repeat(kind, subject, t, p)
	case kube.SlowFdatasync, kube.QuorumLost:
		tl.repeat(kind, subject, t, p)
	case kube.Defragmentation:
		if s.Kind == tree.KindRecord { // its gRPC call is the same one
			tl.repeat(kind, subject, t, p)
		}
	case kube.RequestFailed:
		switch {
		case isProbe(s):
			tl.repeat(kube.ProbeFailed, subject, t, p)
		case s.Field("code") == "429":
			tl.repeat(kube.RequestRejected, subject, t, p).addDetail(keep(facts.Client(s)))
		default:
			tl.repeat(kind, subject, t, p).addDetail(keep(s.Error))
		}
	default:
		return tl.noteElection(t, p, ps)
	}
	return false
}

// isProbe reports whether a request is a health check, which fails at every start.
func isProbe(s *tree.Span) bool {
	first, _, _ := strings.Cut(strings.TrimPrefix(facts.Path(s), "/"), "/")
	return first == "readyz" || first == "livez" || first == "healthz"
}

// finish puts in the report the entries that touch a period.
func (tl *timeline) finish(r *Report, ps *processes, period interval) {
	tl.dropCutOff()
	r.Timeline, r.TimelineOmitted = []Entry{}, tl.omitted
	for _, e := range tl.entries {
		e.Process = cmp.Or(ps.byToken(e.Subject), e.seenBy[0]).number
		e.Time, e.End, e.Subject, e.Other = utc(e.start), utc(e.end), ps.named(e.Subject), ps.named(e.Other)
		for _, p := range e.seenBy {
			e.SeenBy = append(e.SeenBy, ps.nameOf(p))
		}
		slices.Sort(e.SeenBy)
		if !e.dropped && (e.Kind == kube.LeaderChanged || e.Kind == kube.LeaderKnown) {
			r.Leaders = append(r.Leaders, e.Entry)
		}
		if !e.dropped && e.clip(period).length() >= 0 {
			r.Timeline = append(r.Timeline, e.Entry)
			if e.Kind == kube.RequestFailed || e.Kind == kube.RequestRejected {
				r.FastFailures += e.Count
			}
		}
	}
	slices.SortStableFunc(r.Timeline, func(a, b Entry) int { return a.Time.Compare(b.Time) })
}

// last returns the latest elements of s, once it has more than twice that many.
func last[T any](s []T, n int) []T {
	if len(s) > 2*n {
		return slices.Clone(s[len(s)-n:])
	}
	return s
}
