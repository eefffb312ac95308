package engine

import (
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/log2span/log2span/converter/tree"
	"github.com/log2span/log2span/internal/facts"
	"github.com/log2span/log2span/internal/kube"
)

// A Filter keeps or drops a request whole. Its zero value keeps all.
type Filter struct {
	// A request is kept if its outermost trace overlaps [Since, Until] and lasts at least MinDuration.
	Since, Until time.Time
	MinDuration  time.Duration
	// OnDay, if set, is called with the time of the first request, and returns Since and Until for that day.
	OnDay func(first time.Time) (since, until time.Time)
	// A request must match one name of each facet in Include, and none in Exclude.
	Include, Exclude [Facets][]string
	// Only, if set, picks the requests that were asked for. The others do not count as filtered.
	Only func(*tree.Trace) bool

	// memberNames has the names that members have published, by their logs.
	memberNames map[string]string
}

// A Facet is something to choose requests by.
type Facet int

// The facets.
const (
	Service Facet = iota
	Member
	Client
	ResourceType
	Facets // their number
)

// String returns the name of the facet's flag.
func (f Facet) String() string {
	return [Facets]string{"service", "member", "client", "resource-type"}[f]
}

// learn notes what an event tells of a member's name.
func (f *Filter) learn(t *tree.Trace) {
	const maxLogs = 1024
	if name := t.Root.Field("name"); name != "" && t.Emitter == tree.Etcd && len(f.memberNames) < maxLogs {
		if f.memberNames == nil {
			f.memberNames = map[string]string{}
		}
		f.memberNames[t.Origin.Log] = strings.Clone(name)
	}
}

// Keeps reports whether a request passes.
func (f *Filter) Keeps(t *tree.Trace) bool {
	root := t.Root
	if f.OnDay != nil {
		f.Since, f.Until = f.OnDay(root.End.UTC())
		f.OnDay = nil
	}
	for facet := range Facets {
		if len(f.Include[facet]) > 0 && !f.matches(t, facet, f.Include[facet]) || len(f.Exclude[facet]) > 0 && f.matches(t, facet, f.Exclude[facet]) {
			return false
		}
	}
	return root.Duration() >= f.MinDuration && f.inPeriod(root)
}

func (f *Filter) inPeriod(s *tree.Span) bool {
	return (f.Since.IsZero() || !s.End.UTC().Before(f.Since)) && (f.Until.IsZero() || !s.Start.UTC().After(f.Until))
}

// keepsEvent reports whether an event passes. A request that failed at once is filtered as any other.
func (f *Filter) keepsEvent(t *tree.Trace) bool {
	if t.Event.Kind == kube.RequestFailed {
		return f.Keeps(t)
	}
	return f.inPeriod(t.Root)
}

// matches reports whether any trace of a request goes by one of the names, in either case.
func (f *Filter) matches(request *tree.Trace, facet Facet, names []string) bool {
	var has []string
	if facet == ResourceType {
		has = append(has, facts.ObjectOf(request).Resource)
	}
	for t := range request.All() {
		switch facet {
		case Service:
			has = append(has, facts.Service(t), strings.TrimPrefix(facts.Service(t), "kube-"))
		case Member:
			node := facts.Node(t)
			host, _, _ := strings.Cut(node, ".")
			has = append(has, node, host, t.Source.Pod, t.Source.Member, f.memberNames[t.Origin.Log], t.Origin.Log, filepath.Base(t.Origin.Log))
		case Client:
			program, _, _ := strings.Cut(t.Root.Field("user-agent"), "/")
			has = append(has, facts.Client(t.Root), program, t.Root.Field("user"), t.Root.Field("client"))
		}
	}
	return slices.ContainsFunc(has, func(own string) bool {
		return slices.ContainsFunc(names, func(name string) bool { return strings.EqualFold(name, own) })
	})
}
