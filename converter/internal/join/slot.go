package join

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/log2span/log2span/converter/internal/clock"
	"github.com/log2span/log2span/converter/tree"
)

// minSlot is the shortest interval that can hold anything etcd prints by default.
const minSlot = 95 * clock.Milli

// Beyond these a block, or a second of the logs, is too crowded to join. Both
// are several times what an apiserver's limits on requests allow.
const (
	maxBlockSpans = 1024
	maxOpenSlots  = 8192
)

// A slot is an interval in which a request may have waited for etcd: a step,
// or a gap between printed items.
type slot struct {
	entry      *entry
	span       *tree.Span // the step, or the trace that has the gap
	start, end tree.Time
	key        key
	ops        op
	outcome    outcome
	// certain: the interval is there to time a call. single: it has one call at most.
	certain, single bool

	holder  *work // what the solver gave it to, if single
	taken   bool  // for good, by any trace
	rivals  []*edge
	visited *work
}

// A slotter finds the slots of one block.
type slotter struct {
	entry *entry
	slots []slot
}

func slotsOf(e *entry) []slot {
	if e.spans > maxBlockSpans {
		return nil
	}
	s := slotter{entry: e}
	root := e.t.Root
	var k key
	if isHandler(root) {
		k = keyOfURL(root)
	} else if e.parent != nil {
		k = keyOfURL(e.parent.t.Root)
	}
	s.walk(root, k)
	return s.slots
}

// A role is what a kind of trace asks of etcd outside the steps made for it.
type role struct {
	ops             op
	certain, single bool
}

func roleOf(s *tree.Span) (r role, isStorage bool) {
	name, _, _ := strings.Cut(s.Operation, ":") // up to 1.15 the key or type follows
	switch name {
	case "GuaranteedUpdate etcd3", "cacher.GuaranteedUpdate":
		return role{ops: opRead | opUpdate | opLease}, true
	case "Create etcd3":
		return role{ops: opCreate | opLease}, true
	case "List etcd3", "List(recursive=true) etcd3":
		return role{ops: opRead, certain: true, single: s.Field("limit") == "0"}, true
	case "Get etcd3", "GetToList etcd3", "List(recursive=false) etcd3", "cacher.Get":
		return role{ops: opRead, certain: true, single: true}, true
	case "cacher.GetList", "cacher list", "cacher.getKeys":
		return role{ops: opRead}, true
	}
	if !isHandler(s) {
		return role{}, false
	}
	switch verb, _, _ := strings.Cut(name, " "); verb {
	case "Get":
		return role{ops: opRead, certain: true, single: true}, false
	case "List", "WatchList":
		return role{ops: opRead}, false
	case "Create": // of a binding or an eviction, too
		return role{ops: opRead | opWrite | opLease}, false
	case "Delete":
		return role{ops: opRead | opUpdate | opDelete}, false
	}
	return role{ops: opRead | opWrite}, false
}

func (s *slotter) walk(trace *tree.Span, k key) {
	r, isStorage := roleOf(trace)
	if isStorage {
		k = keyOfStorage(trace, k)
	}
	// What the trace waited for apart from etcd, or through a trace of its own.
	var inner []*tree.Span
	for _, c := range trace.Children {
		if c.Kind == tree.KindNested {
			inner = append(inner, c)
			s.walk(c, k)
		}
	}
	if r.ops == 0 {
		return
	}
	if trace == s.entry.t.Root {
		for _, c := range s.entry.children {
			inner = append(inner, c.t.Root)
		}
	}
	for i, c := range trace.Children {
		if c.Kind == tree.KindStep && !slices.ContainsFunc(inner, func(n *tree.Span) bool { return 2*overlap(n, c) > int64(c.Duration()) }) {
			s.addStep(trace, i, r, k)
		}
	}
	// The gaps, where the items that made the calls were too short to print.
	items, byStart := trace.Children, func(a, b *tree.Span) int { return cmp.Compare(a.Start.At, b.Start.At) }
	if len(s.entry.children) > 0 || !slices.IsSortedFunc(items, byStart) {
		items = slices.Concat(inner, items)
		slices.SortStableFunc(items, byStart)
	}
	from := trace.Start
	r.certain = r.certain && len(items) == 0
	for _, c := range items {
		s.add(slot{span: trace, start: from, end: c.Start, key: k}, r)
		if c.End.At > from.At {
			from = c.End
		}
	}
	// A request that writes and shows no write did it last, unless it failed first.
	r.certain = r.certain || (r.ops&opWrite != 0 && !slices.ContainsFunc(s.slots, func(s slot) bool { return s.certain && s.ops&opWrite != 0 }))
	s.add(slot{span: trace, start: from, end: trace.End, key: k}, r)
}

func overlap(a, b *tree.Span) int64 { return min(a.End.At, b.End.At) - max(a.Start.At, b.Start.At) }

// addStep adds the slot of a step, by what its name says it waited for.
func (s *slotter) addStep(trace *tree.Span, i int, r role, k key) {
	step := trace.Children[i]
	var result outcome
	switch step.Operation {
	case "Txn call succeeded", "Txn call completed", "Txn call failed", "Txn call finished", "Transaction committed":
		r = role{ops: r.ops & opWrite, certain: true, single: true}
		if r.ops == opUpdate {
			r.ops |= opCreate // an update may create
		}
		// Only a conflict makes an update try again.
		result = stored
		if slices.ContainsFunc(trace.Children[i+1:], func(c *tree.Span) bool { return c.Operation == step.Operation }) {
			result = notStored
		}
	case "initial value restored", "Get call succeeded", "Get call failed":
		r = role{ops: opRead, certain: true, single: true}
	case "getCurrentRV success", "GetCurrentResourceVersion succeed":
		r, k.scope = role{ops: opRead, certain: true, single: true}, revision
	case "watchCache locked acquired": // from 1.38 it holds the call for the revision, if there is one
		r, k.scope = role{ops: opRead, single: true}, revision
	case "About to Encode", "Retry value restored":
		r = role{ops: opRead} // it reads again if the cached object was stale
	case "TransformToStorage succeeded", "Transaction prepared":
		r = role{ops: r.ops &^ opWrite}
	case "Listing from storage done", "Object stored in database", "Object deleted from database",
		"Write to database call succeeded", "Write to database call finished", "Write to database call failed":
		r.certain = true
	case "About to write a response", "About to apply patch", "watchCache fresh enough":
	default:
		return
	}
	s.add(slot{span: step, start: step.Start, end: step.End, key: k, outcome: result}, r)
}

func (s *slotter) add(n slot, r role) {
	if n.key.scope == unnamed {
		r.ops &= opCreate | opLease // nobody can read a name that is not yet given
	}
	if n.end.Max-n.start.Min >= minSlot && r.ops != 0 {
		n.entry, n.ops, n.certain, n.single = s.entry, r.ops, r.certain, r.single
		s.slots = append(s.slots, n)
	}
}

// A slotIndex finds the slots that are open in a second.
type slotIndex struct {
	seconds map[int64][]*slot
	pruned  int64
}

// add indexes the slots of e from horizon on.
func (x *slotIndex) add(e *entry, horizon int64) {
	if x.seconds == nil {
		x.seconds = map[int64][]*slot{}
	}
	for i := range e.slots {
		s := &e.slots[i]
		last := (min(s.end.Max, e.end+clock.Second) + maxOverrun) / clock.Second
		for second := max(s.start.At, horizon) / clock.Second; second <= last; second++ {
			if len(x.seconds[second]) <= maxOpenSlots {
				x.seconds[second] = append(x.seconds[second], s)
			}
		}
	}
}

// prune forgets the seconds before horizon, several at a time.
func (x *slotIndex) prune(horizon int64) {
	if horizon /= clock.Second; clock.Abs(horizon-x.pruned) > 8 {
		maps.DeleteFunc(x.seconds, func(second int64, _ []*slot) bool { return second < horizon })
		x.pruned = horizon
	}
}
