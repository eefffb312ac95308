package engine

import (
	"cmp"
	"slices"
	"sort"
	"strings"
	"time"

	"github.com/log2span/log2span/converter/tree"
	"github.com/log2span/log2span/internal/facts"
	"github.com/log2span/log2span/internal/kube"
)

const (
	maxRecent  = 1024
	maxPerSpan = 8
)

// shownOnSpans are the events that a request gets if they happen while it runs. Those with a span of their own are linked instead.
var shownOnSpans = []string{
	kube.MemberStarted, kube.MemberStopped, kube.MemberUnreachable, kube.MemberReachable, kube.LeaderTransfer, kube.QuorumLost,
	kube.Alarm, kube.EtcdUnreachable, kube.APIServerStopped, kube.WebhookFailed,
}

// recent has a cluster's latest such events, in the order of their last times.
type recent []recentEvent

type recentEvent struct {
	// Event has the time of a run's last occurrence, and first that of its first.
	tree.Event
	first int64
	// server is the one API server that it concerns, or "" for an event of etcd's.
	server string
}

func serverOf(t *tree.Trace) string {
	if t.Emitter == tree.Etcd {
		return ""
	}
	return t.Source.Service + "/" + cmp.Or(t.Origin.SameAs, facts.Node(t))
}

func (r *recent) note(t *tree.Trace) {
	if t.Root.Kind != tree.KindEvent || !slices.Contains(shownOnSpans, t.Event.Kind) {
		return
	}
	e := recentEvent{tree.Event{Kind: t.Event.Kind, Subject: strings.Clone(cmp.Or(t.Event.Subject, t.Root.Field("alarm"), t.Source.Member)), Time: t.Root.End.At}, t.Root.Start.At, serverOf(t)}
	for _, earlier := range slices.Backward(*r) {
		if t.Event.Repeats > 0 || e.Time-earlier.Time > int64(time.Second) {
			break
		}
		if earlier.Kind == e.Kind && earlier.Subject == e.Subject && earlier.server == e.server {
			return
		}
	}
	kept := (*r)[max(0, len(*r)-maxRecent):]
	*r = slices.Insert(kept, sort.Search(len(kept), func(i int) bool { return kept[i].Time > e.Time }), e)
}

// attach gives a request the first of each event that happened while it ran.
func (r recent) attach(t *tree.Trace) {
	from := sort.Search(len(r), func(i int) bool { return r[i].Time >= t.Root.Start.At })
	for _, e := range r[from:] {
		if e.Time-int64(time.Second) >= t.Root.End.At || len(t.During) == maxPerSpan {
			break
		}
		if e.first >= t.Root.Start.At {
			e.Time = e.first
		}
		known := slices.ContainsFunc(t.During, func(other tree.Event) bool { return other.Kind == e.Kind && other.Subject == e.Subject })
		if !known && e.Time < t.Root.End.At && (e.server == "" || e.server == serverOf(t)) && !facts.IsStream(t) {
			t.During = append(t.During, e.Event)
		}
	}
	slices.SortStableFunc(t.During, func(a, b tree.Event) int { return cmp.Compare(a.Time, b.Time) })
}
