package join

import (
	"cmp"
	"maps"
	"slices"
	"sort"
	"strings"

	"github.com/log2span/log2span/converter/internal/clock"
)

const (
	// storm is how many waits are open in one second when there are too many to weigh them all.
	storm = 192
	// nearest is how many a call is then weighed against, of those for its object and again of the rest. They
	// are the ones that began last before it, which fit best; among that many, no single one stands out anyway.
	nearest = 2 * maxEdges
)

// A waitIndex finds the waits that are open in a second.
type waitIndex struct {
	seconds map[int64]*second
	pruned  int64
}

// A second lists the waits that are open in it.
type second struct {
	all []*wait
	// In a storm: the first sorted of them by start, apart by the name of their
	// object. Those that name none are under "".
	byName map[string][]*wait
	sorted int
}

// add indexes the waits of e from horizon on.
func (x *waitIndex) add(e *entry, horizon int64) {
	if x.seconds == nil {
		x.seconds = map[int64]*second{}
	}
	for i := range e.waits {
		w := &e.waits[i]
		last := (min(w.end.Max, e.end+clock.Second) + maxOverrun) / clock.Second
		for at := max(w.start.At, horizon) / clock.Second; at <= last; at++ {
			if x.seconds[at] == nil {
				x.seconds[at] = new(second)
			}
			x.seconds[at].all = append(x.seconds[at].all, w)
		}
	}
}

// prune forgets the seconds before horizon, several at a time.
func (x *waitIndex) prune(horizon int64) {
	horizon /= clock.Second
	if clock.Abs(horizon-x.pruned) > 8 {
		maps.DeleteFunc(x.seconds, func(at int64, _ *second) bool { return at < horizon })
		x.pruned = horizon
	}
}

func lastName(key string) string { return key[strings.LastIndexByte(key, '/')+1:] }

// candidates returns, in two lists, the waits that are worth weighing for a call with that key,
// which began at the latest at start.
func (s *second) candidates(key string, start int64) [2][]*wait {
	if s == nil {
		return [2][]*wait{}
	}
	if len(s.all) <= storm {
		return [2][]*wait{s.all}
	}
	if s.sorted < len(s.all) {
		s.sort()
	}
	before := func(waits []*wait) []*wait {
		n := sort.Search(len(waits), func(i int) bool { return waits[i].start.Min > start })
		return waits[max(0, n-nearest):n]
	}
	if key == "" {
		return [2][]*wait{before(s.all)}
	}
	return [2][]*wait{before(s.byName[lastName(key)]), before(s.byName[""])}
}

func (s *second) sort() {
	s.all = slices.DeleteFunc(s.all, (*wait).closed)
	slices.SortStableFunc(s.all, func(a, b *wait) int { return cmp.Compare(a.start.Min, b.start.Min) })
	s.byName, s.sorted = map[string][]*wait{}, len(s.all)
	for _, w := range s.all {
		name := ""
		if w.key.scope == object {
			name = lastName(w.key.text)
		}
		s.byName[name] = append(s.byName[name], w)
	}
}
