package join

import (
	"cmp"
	"slices"

	"github.com/log2span/log2span/converter/internal/clock"
	"github.com/log2span/log2span/converter/tree"
	"github.com/log2span/log2span/internal/kube"
)

// minWait is the shortest interval that can hold anything etcd prints by default.
const minWait = 95 * clock.Milli

// A block of more spans is not joined. Real ones have a few dozen at most.
const maxBlockSpans = 1024

// A wait is an interval in which a request may have waited for etcd: a step,
// or a gap between printed items.
type wait struct {
	entry      *entry
	span       *tree.Span // the step, or the trace that has the gap
	start, end tree.Time
	key        key
	ops        op
	outcome    outcome
	// certain: the interval is there to time a call. single: it has one call at most.
	certain, single bool

	holder  *call // what the solver gave it to, if single
	taken   bool  // for good, by any trace
	rivals  []*edge
	visited *call
}

// A waitFinder finds the waits of one block.
type waitFinder struct {
	entry *entry
	waits []wait
}

func waitsOf(e *entry) []wait {
	if e.spans > maxBlockSpans {
		return nil
	}
	s := waitFinder{entry: e}
	root := e.t.Root
	var k key
	if root.Role.IsRequest() {
		k = keyOfURL(e.t)
	} else if e.parent != nil {
		k = keyOfURL(e.parent.t)
	}
	s.walk(root, k)
	return s.waits
}

// calls are what a kind of trace asks of etcd outside the steps made for it.
type calls struct {
	ops             op
	certain, single bool
}

func callsOf(s *tree.Span) calls {
	switch s.Role {
	case kube.StorageUpdate, kube.CacheUpdate:
		return calls{ops: opRead | opUpdate | opLease}
	case kube.StorageCreate:
		return calls{ops: opCreate | opLease}
	case kube.StorageList:
		return calls{ops: opRead, certain: true, single: s.Call.HasLimit && s.Call.Limit == 0}
	case kube.Get, kube.StorageGet, kube.CacheGet:
		return calls{ops: opRead, certain: true, single: true}
	case kube.List, kube.CacheList:
		return calls{ops: opRead}
	case kube.Create: // of a binding or an eviction, too
		return calls{ops: opRead | opWrite | opLease}
	case kube.Delete:
		return calls{ops: opRead | opUpdate | opDelete}
	case kube.Update, kube.Patch:
		return calls{ops: opRead | opWrite}
	}
	return calls{}
}

func (s *waitFinder) walk(trace *tree.Span, k key) {
	r := callsOf(trace)
	if trace.Role.IsStorage() || trace.Role.IsCache() {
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
		s.add(wait{span: trace, start: from, end: c.Start, key: k}, r)
		if c.End.At > from.At {
			from = c.End
		}
	}
	// A request that writes and shows no write did it last, unless it failed first.
	r.certain = r.certain || (r.ops&opWrite != 0 && !slices.ContainsFunc(s.waits, func(s wait) bool { return s.certain && s.ops&opWrite != 0 }))
	s.add(wait{span: trace, start: from, end: trace.End, key: k}, r)
}

func overlap(a, b *tree.Span) int64 { return min(a.End.At, b.End.At) - max(a.Start.At, b.Start.At) }

// addStep adds the wait of a step, by what it waited for.
func (s *waitFinder) addStep(trace *tree.Span, i int, r calls, k key) {
	step := trace.Children[i]
	var result outcome
	switch step.Role {
	case kube.StepTxn:
		r = calls{ops: r.ops & opWrite, certain: true, single: true}
		if r.ops == opUpdate {
			r.ops |= opCreate // an update may create
		}
		// Only a conflict makes an update try again.
		result = stored
		if slices.ContainsFunc(trace.Children[i+1:], func(c *tree.Span) bool { return c.Role == kube.StepTxn }) {
			result = notStored
		}
	case kube.StepRestore, kube.StepGet:
		r = calls{ops: opRead, certain: true, single: true}
	case kube.StepRevision:
		r, k.scope = calls{ops: opRead, certain: true, single: true}, revision
	case kube.StepCacheLock:
		r, k.scope = calls{ops: opRead, single: true}, revision
	case kube.StepTryUpdate, kube.StepReread:
		r = calls{ops: opRead} // it reads again if the cached object was stale
	case kube.StepPrepare:
		r = calls{ops: r.ops &^ opWrite}
	case kube.StepList, kube.StepStore, kube.StepDelete:
		r.certain = true
	case kube.StepFetch, kube.StepPatch, kube.StepCacheFresh:
	default:
		return
	}
	s.add(wait{span: step, start: step.Start, end: step.End, key: k, outcome: result}, r)
}

func (s *waitFinder) add(n wait, r calls) {
	if n.key.scope == unnamed {
		r.ops &= opCreate | opLease // nobody can read a name that is not yet given
	}
	if n.end.Max-n.start.Min >= minWait && r.ops != 0 {
		n.entry, n.ops, n.certain, n.single = s.entry, r.ops, r.certain, r.single
		s.waits = append(s.waits, n)
	}
}
