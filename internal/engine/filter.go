package engine

import (
	"cmp"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/log2span/log2span/converter/tree"
	"github.com/log2span/log2span/internal/kube"
	"github.com/log2span/log2span/internal/tally"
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
	User
	Verb
	Namespace
	Name
	Status
	Facets // their number
)

// String returns the name of the facet's flag.
func (f Facet) String() string {
	return [Facets]string{"service", "member", "client", "resource-type", "user", "verb", "namespace", "name", "status"}[f]
}

// learn notes what an event tells of a member's name.
func (f *Filter) learn(t *tree.Trace) {
	const maxLogs = 1024
	if member := t.Event.Member; member != nil && member.Name != "" && len(f.memberNames) < maxLogs {
		if f.memberNames == nil {
			f.memberNames = map[string]string{}
		}
		f.memberNames[t.Origin.Log] = strings.Clone(member.Name)
	}
}

// Keeps reports whether a request passes.
func (f *Filter) Keeps(t *tree.Trace) bool {
	return f.inPeriod(t.Root.Start.At, t.Root.End.At) && t.Root.Duration() >= f.MinDuration && f.allows(func(facet Facet) (has []string) {
		for part := range t.All() {
			has = f.appendNames(has, facet, part, cmp.Or(part.Request, new(tree.Request)))
		}
		if facet == Client {
			has = append(has, t.Client())
		}
		return has
	})
}

// keepsCounted reports whether a request of a tally passes. One without a duration is as short as can be.
func (f *Filter) keepsCounted(r *tally.Request) bool {
	took := max(0, r.Took())
	return f.inPeriod(r.At-int64(took), r.At) && took >= f.MinDuration && f.allows(func(facet Facet) []string {
		request := tree.Request{Verb: r.Verb, Resource: r.Resource, Client: r.Client, User: r.User, Address: r.Address, Status: r.Code}
		if r.Resource != "" {
			request.Namespace, request.Name = r.Namespace, r.Name
		}
		return f.appendNames(nil, facet, r.From, &request)
	})
}

// keepsEvent reports whether an event passes. A request that failed at once is filtered as any other.
func (f *Filter) keepsEvent(t *tree.Trace) bool {
	if t.Event.Kind == kube.RequestFailed {
		return f.Keeps(t)
	}
	return f.overlaps(t.Root.Start.At, t.Root.End.At)
}

// inPeriod is overlaps for a request, the first of which tells the day.
func (f *Filter) inPeriod(start, end int64) bool {
	if f.OnDay != nil {
		f.Since, f.Until = f.OnDay(time.Unix(0, end).UTC())
		f.OnDay = nil
	}
	return f.overlaps(start, end)
}

func (f *Filter) overlaps(start, end int64) bool {
	return (f.Since.IsZero() || !time.Unix(0, end).Before(f.Since)) && (f.Until.IsZero() || !time.Unix(0, start).After(f.Until))
}

// allows reports whether the facets let a request pass, given the names that it goes by in each. Case does not matter.
func (f *Filter) allows(namesOf func(Facet) []string) bool {
	for facet := range Facets {
		if len(f.Include[facet])+len(f.Exclude[facet]) == 0 {
			continue
		}
		has := namesOf(facet)
		matches := func(name string) bool {
			return slices.ContainsFunc(has, func(own string) bool { return strings.EqualFold(name, own) })
		}
		if len(f.Include[facet]) > 0 && !slices.ContainsFunc(f.Include[facet], matches) || slices.ContainsFunc(f.Exclude[facet], matches) {
			return false
		}
	}
	return true
}

// appendNames appends the names in a facet of a request, and of the process that logged t.
func (f *Filter) appendNames(has []string, facet Facet, t *tree.Trace, r *tree.Request) []string {
	switch facet {
	case Service:
		return append(has, t.Service(), strings.TrimPrefix(t.Service(), "kube-"))
	case Member:
		node := t.Node()
		host, _, _ := strings.Cut(node, ".")
		return append(has, node, host, t.Source.Pod, t.Source.Member, f.memberNames[t.Origin.Log], t.Origin.Log, filepath.Base(t.Origin.Log))
	case Client:
		program, _, _ := strings.Cut(r.Client, " (")
		return append(has, r.Client, program, r.User, r.Address)
	case ResourceType:
		return append(has, r.Resource)
	case User:
		return append(has, r.User)
	case Verb:
		return append(has, r.Verb)
	case Namespace:
		if r.Resource == "namespaces" { // as an audit event has it
			return append(has, r.Name)
		}
		return append(has, r.Namespace)
	case Name:
		return append(has, r.Name)
	case Status:
		return append(has, strconv.Itoa(r.Status), strconv.Itoa(r.Status/100)+"xx")
	}
	return has
}
