package model

import (
	"slices"
	"strconv"
	"strings"

	"github.com/log2span/log2span/converter/tree"
	"github.com/log2span/log2span/internal/kube"
)

const (
	maxLogs = 64 // of a process, and files of a log
	// MaxQuiet is how long a sound etcd stays silent: Kubernetes has it compact every five minutes.
	MaxQuiet = 6 * Minute
	// untroubledEnd is how long a log must go on after its last trouble for that not to be why it ended.
	untroubledEnd = 10 * Second
	// quietMinor is the release of Kubernetes from which an apiserver prints no block by default.
	quietMinor = 31
)

// A Log is the time that one log of a process covers.
type Log struct {
	Interval
	Files []string
	// HasRequests is true if it has a request, and HasAllRequests if it would have the fast ones too.
	HasRequests, HasAllRequests bool

	name string
	// ended is true once its last line is known.
	ended bool
	// began is true if it has the version that a member prints first, and ran if it shows that member at work.
	began, ran bool
	// trouble is the time of its last slow request, or line about a shutdown.
	trouble int64
}

func (p *Process) noteLine(t *tree.Trace, k kind) {
	s := t.Root
	i := slices.IndexFunc(p.Logs, func(l *Log) bool { return l.name == t.Origin.Log })
	if i < 0 && len(p.Logs) < maxLogs {
		p.Logs = append(p.Logs, &Log{name: t.Origin.Log})
	}
	if i < 0 {
		i = len(p.Logs) - 1
	}
	l := p.Logs[i]
	l.Interval = l.Hull(Interval{s.Start.At, s.End.At})
	if n := len(l.Files); n == 0 || l.Files[n-1] != t.Origin.File && n < maxLogs && !slices.Contains(l.Files, t.Origin.File) {
		l.Files = append(l.Files, t.Origin.File)
	}
	if e := t.Event; e != nil && e.Kind == kube.MemberDescribed {
		l.began = l.began || e.Member != nil && e.Member.Version != ""
	} else {
		l.ran = l.ran || e == nil || e.Kind != kube.ErrorLine && t.Coverage == nil
	}
	switch {
	case t.Coverage != nil:
		l.Interval = l.Hull(Interval{t.Coverage.Start, t.Coverage.End})
		l.ended, l.HasAllRequests = l.ended || t.Coverage.Ended, l.HasAllRequests || t.Coverage.AllRequests
	case t.Event == nil:
		l.HasRequests = l.HasRequests || p.IsEtcd() || s.Role.OfAPIServer()
		l.HasAllRequests = l.HasAllRequests || s.Kind == tree.KindAPI
		if k != background {
			l.trouble = max(l.trouble, s.End.At)
		}
	case t.Event.Kind == kube.MemberStopped, t.Event.Kind == kube.APIServerStopped:
		l.trouble = max(l.trouble, s.End.At)
	}
}

// Covered returns the times at which a slow request of p would be in its logs. A log's
// last line need not be its end: one with no trouble near its end is taken to go on for MaxQuiet.
// A member that is silent for longer is no longer running, or its log was filtered.
func (p *Process) Covered() (times Track) {
	for _, l := range p.Logs {
		switch {
		case !p.shows(l):
		case !l.ended && !p.Stores():
			times.Add(Interval{l.Start, Forever})
		case !l.ended, l.End-l.trouble > untroubledEnd:
			times.Add(Interval{l.Start, l.End + MaxQuiet})
		default:
			times.Add(Interval{l.Start, l.End + Slack})
		}
	}
	return times
}

// Covers reports whether all of v is covered.
func (p *Process) Covers(v Interval) bool { return p.Covered().Overlap(v) == v.Length() }

// NeverRan reports whether p is a member whose logs show only the first lines of a start. Its silence is no sign of health.
func (p *Process) NeverRan() bool {
	return slices.ContainsFunc(p.Logs, func(l *Log) bool { return l.began }) && !slices.ContainsFunc(p.Logs, func(l *Log) bool { return l.ran })
}

// ShowsRequests reports whether any log of p is of a kind that has slow requests.
func (p *Process) ShowsRequests() bool { return slices.ContainsFunc(p.Logs, p.shows) }

func (p *Process) shows(l *Log) bool {
	if p.Service != kube.APIServer || l.HasRequests || l.HasAllRequests {
		return true
	}
	minor, _, _ := strings.Cut(strings.TrimPrefix(p.Version, "v1."), ".")
	n, err := strconv.Atoi(minor)
	return err == nil && n < quietMinor
}
