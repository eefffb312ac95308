package engine

import (
	"cmp"
	"fmt"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/log2span/log2span/converter/tree"
	"github.com/log2span/log2span/internal/kube"
	"github.com/log2span/log2span/internal/tally"
)

// A Filter keeps or drops a request whole. It is the Filter of package pipeline, which describes it.
type Filter struct {
	Since, Until     time.Time
	MinDuration      time.Duration
	Include, Exclude map[string][]string
}

// A Facet is something to choose requests by. Its key is the name of its flag.
type Facet struct {
	Key, Help string
	// names returns what a request goes by in it. from is a trace of the process that logged r.
	names func(f *filter, from *tree.Trace, r *tree.Request) []string
}

// Facets lists them. --exclude with no key applies to the first [UnkeyedFacets].
var Facets = []Facet{
	{"service", "with a span of this program, such as etcd", func(_ *filter, from *tree.Trace, _ *tree.Request) []string {
		return []string{from.Service(), strings.TrimPrefix(from.Service(), "kube-")}
	}},
	{"member", "that this node, pod or etcd member logged", func(f *filter, from *tree.Trace, _ *tree.Request) []string {
		host, _, _ := strings.Cut(from.Node(), ".")
		log := from.Origin.Log
		return []string{from.Node(), host, from.Source.Pod, from.Source.Member, f.memberNames[log], log, filepath.Base(log)}
	}},
	{"client", "of this user agent, user or address", func(_ *filter, from *tree.Trace, r *tree.Request) []string {
		program, _, _ := strings.Cut(r.Client, " (")
		names := []string{r.Client, program, r.User, r.Address}
		if from.Parent == (tree.SpanID{}) {
			names = append(names, from.Client()) // as the report calls it
		}
		return names
	}},
	{"resource-type", "for this type, such as pods", only(func(r *tree.Request) string { return r.Resource })},
	{"user", "of this user", only(func(r *tree.Request) string { return r.User })},
	{"verb", "with this verb, such as list or create", only(func(r *tree.Request) string { return r.Verb })},
	{"namespace", "in this namespace", only(func(r *tree.Request) string {
		if r.Resource == "namespaces" { // as an audit event has it
			return r.Name
		}
		return r.Namespace
	})},
	{"name", "for an object of this name", only(func(r *tree.Request) string { return r.Name })},
	{"status", "with this HTTP status, such as 429 or 5xx", func(_ *filter, _ *tree.Trace, r *tree.Request) []string {
		return []string{strconv.Itoa(r.Status), strconv.Itoa(r.Status/100) + "xx"}
	}},
}

// UnkeyedFacets is how many of the facets a name can be excluded from without saying which.
const UnkeyedFacets = 4

func only(name func(*tree.Request) string) func(*filter, *tree.Trace, *tree.Request) []string {
	return func(_ *filter, _ *tree.Trace, r *tree.Request) []string { return []string{name(r)} }
}

var statusOrClass = regexp.MustCompile(`^[1-5](\d\d|xx|XX)$`)

// Check returns what is wrong with f, if anything.
func (f Filter) Check() error {
	var keys []string
	for _, facet := range Facets {
		keys = append(keys, facet.Key)
	}
	for _, byKey := range [...]map[string][]string{f.Include, f.Exclude} {
		for _, key := range slices.Sorted(maps.Keys(byKey)) {
			if !slices.Contains(keys, key) {
				return fmt.Errorf("there is no filter %q: want one of %s", key, strings.Join(keys, ", "))
			}
			if slices.Contains(byKey[key], "") {
				return fmt.Errorf("the filter %s has an empty name", key)
			}
		}
		for _, status := range byKey["status"] {
			if !statusOrClass.MatchString(status) {
				return fmt.Errorf("status %q: want an HTTP status such as 429, or a class such as 5xx", status)
			}
		}
	}
	return nil
}

// A filter applies a Filter.
type filter struct {
	Filter
	onDay func(first time.Time) (since, until time.Time)
	// memberNames has the names that members have published, by their logs.
	memberNames map[string]string
}

// learn notes what an event tells of a member's name.
func (f *filter) learn(t *tree.Trace) {
	const maxLogs = 1024
	if member := t.Event.Member; member != nil && member.Name != "" && len(f.memberNames) < maxLogs {
		if f.memberNames == nil {
			f.memberNames = map[string]string{}
		}
		f.memberNames[t.Origin.Log] = strings.Clone(member.Name)
	}
}

// keeps reports whether a request passes.
func (f *filter) keeps(t *tree.Trace) bool {
	return f.inPeriod(t.Root.Start.At, t.Root.End.At) && t.Root.Duration() >= f.MinDuration && f.allows(func(facet *Facet) (has []string) {
		for part := range t.All() {
			has = append(has, facet.names(f, part, cmp.Or(part.Request, new(tree.Request)))...)
		}
		return has
	})
}

// keepsCounted reports whether a request of a tally passes. One without a duration counts as taking no time.
func (f *filter) keepsCounted(r *tally.Request) bool {
	took := max(0, r.Took())
	return f.inPeriod(r.At-int64(took), r.At) && took >= f.MinDuration && f.allows(func(facet *Facet) []string {
		request := tree.Request{Verb: r.Verb, Resource: r.Resource, Client: r.Client, User: r.User, Address: r.Address, Status: r.Code}
		if r.Resource != "" {
			request.Namespace, request.Name = r.Namespace, r.Name
		}
		return facet.names(f, r.From, &request)
	})
}

// keepsEvent reports whether an event passes. A request that failed at once is filtered as any other.
func (f *filter) keepsEvent(t *tree.Trace) bool {
	if t.Event.Kind == kube.RequestFailed {
		return f.keeps(t)
	}
	return f.overlaps(t.Root.Start.At, t.Root.End.At)
}

// inPeriod is overlaps for a request. If Since and Until are times of day, the first request sets their date.
func (f *filter) inPeriod(start, end int64) bool {
	if f.onDay != nil {
		f.Since, f.Until = f.onDay(time.Unix(0, end).UTC())
		f.onDay = nil
	}
	return f.overlaps(start, end)
}

func (f *filter) overlaps(start, end int64) bool {
	return (f.Since.IsZero() || !time.Unix(0, end).Before(f.Since)) && (f.Until.IsZero() || !time.Unix(0, start).After(f.Until))
}

// allows reports whether the facets let a request pass, given the names that it goes by in each. Case does not matter.
func (f *filter) allows(namesOf func(*Facet) []string) bool {
	if len(f.Include)+len(f.Exclude) == 0 {
		return true
	}
	for i := range Facets {
		include, exclude := f.Include[Facets[i].Key], f.Exclude[Facets[i].Key]
		if len(include)+len(exclude) == 0 {
			continue
		}
		has := namesOf(&Facets[i])
		matches := func(name string) bool {
			return slices.ContainsFunc(has, func(own string) bool { return strings.EqualFold(name, own) })
		}
		if len(include) > 0 && !slices.ContainsFunc(include, matches) || slices.ContainsFunc(exclude, matches) {
			return false
		}
	}
	return true
}
