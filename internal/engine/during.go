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

// recent has a cluster's latest such events, in the order of time.
type recent []recentEvent

type recentEvent struct {
	tree.Event
	// server is the one API server that it concerns, or "" for an event of etcd's.
	server string
}

func serverOf(t *tree.Trace) string {
	if t.Emitter == tree.Etcd {
		return ""
	}
	return t.Source.Service + "/" + facts.Node(t)
}

func (r *recent) note(t *tree.Trace) {
	if t.Root.Kind != tree.KindEvent || !slices.Contains(shownOnSpans, t.Event.Kind) {
		return
	}
	e := recentEvent{tree.Event{Kind: t.Event.Kind, Subject: strings.Clone(cmp.Or(t.Event.Subject, t.Root.Field("alarm"), t.Source.Member)), Time: t.Root.End.At}, serverOf(t)}
	for _, earlier := range slices.Backward(*r) {
		if e.Time-earlier.Time > int64(time.Second) {
			break
		}
		if earlier.Kind == e.Kind && earlier.Subject == e.Subject && earlier.server == e.server {
			return
		}
	}
	*r = append((*r)[max(0, len(*r)-maxRecent):], e)
}

// attach gives a request the first of each event that happened while it ran.
func (r recent) attach(t *tree.Trace) {
	from := sort.Search(len(r), func(i int) bool { return r[i].Time >= t.Root.Start.At })
	for _, e := range r[from:] {
		if e.Time >= t.Root.End.At || len(t.During) == maxPerSpan {
			return
		}
		known := slices.ContainsFunc(t.During, func(other tree.Event) bool { return other.Kind == e.Kind && other.Subject == e.Subject })
		if !known && (e.server == "" || e.server == serverOf(t)) && !facts.IsStream(t) {
			t.During = append(t.During, e.Event)
		}
	}
}
