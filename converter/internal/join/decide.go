package join

import (
	"cmp"
	"slices"

	"github.com/log2span/log2span/converter/internal/clock"
	"github.com/log2span/log2span/converter/tree"
)

const (
	// confident is the probability that a parent needs. A wrong parent misleads
	// someone in an outage; a missing one only fails to help.
	confident = 0.9
	// maxEdges bounds the waits weighed for one trace, and maxCandidates its links.
	maxEdges      = 12
	maxCandidates = 4
	// hopeless is the log of the odds under which a wait is not weighed at all.
	hopeless = -4
	// maxCrowd bounds the traces looked at on each side of one.
	maxCrowd = 256
)

// An edge is a wait that a call may belong to.
type edge struct {
	call     *call
	wait     *wait
	odds     float64 // a logarithm
	offset   int64
	evidence string
}

// decide finds the parents of the etcd traces of one epoch, about a second. Those of the next are weighed
// too, since they can want the same waits.
func (w *Window) decide(epoch, next []*entry) {
	w.waits.prune(epoch[0].end - 2*w.skew)
	if len(w.waits.seconds) > 0 {
		var calls []*call
		for _, entries := range [...][]*entry{epoch, next} {
			for _, e := range entries {
				if !e.decided && e.t != nil && e.isEtcd && len(w.edgesOf(callOf(e))) > 0 && !e.call.applied {
					calls = append(calls, e.call)
				}
			}
		}
		w.solver.solve(calls)
		for _, e := range epoch {
			if !e.decided && e.call != nil {
				w.assignParent(e.call)
			}
		}
		w.solver.reset()
	}
	for _, e := range epoch {
		if !e.decided && e.t != nil && e.isEtcd {
			w.links.linkLoops(e)
			if w.sources.members > 1 {
				w.links.noteOrigin(e, w.cfg.Length)
			}
		}
		if e.decided = true; e.call != nil {
			e.call.edges = nil
		}
	}
}

// edgesOf returns the free waits that fit a call, the best of each request.
func (w *Window) edgesOf(call *call) []edge {
	if call.sought || call.ops == 0 {
		call.edges = slices.DeleteFunc(call.edges, func(e edge) bool { return e.wait.closed() })
		return call.edges
	}
	call.sought = true
	edges, fitted := w.search(call, w.found[:0])
	slices.SortStableFunc(edges, func(a, b edge) int { return cmp.Compare(b.odds, a.odds) })
	call.edges = make([]edge, 0, min(len(edges), maxEdges))
	for _, e := range edges {
		if len(call.edges) == maxEdges {
			break
		}
		request := e.wait.entry.outermost()
		if !slices.ContainsFunc(call.edges, func(k edge) bool { return k.wait.entry.outermost() == request }) {
			call.edges = append(call.edges, e)
		}
	}
	clear(edges)
	w.found = edges
	if call.key != "" && int64(call.span.Duration()) >= blockThreshold && !call.applied {
		call.entry.source.seen.add(fitted)
	}
	return call.edges
}

// search appends the waits that are worth weighing for a call. fitted is true
// if any can hold it at all.
func (w *Window) search(call *call, edges []edge) (found []edge, fitted bool) {
	member := call.entry.source
	least, most := member.offsetRange()
	var c crowd
	start := call.span.Start.Max - member.bestPair().offset() + offsetError
	for at := (call.span.End.At - most) / clock.Second; at <= (call.span.End.At-least)/clock.Second; at++ {
		for _, waits := range w.waits.seconds[at].candidates(call.key, start) {
			for _, s := range waits {
				if s.ops&call.ops == 0 || s.visited == call || s.closed() {
					continue
				}
				s.visited = call
				offset := member.pairWith(s.entry.source).offset()
				if call.span.Start.Max-offset < s.start.Min-offsetError {
					continue
				}
				if c.rate == 0 {
					w.learnKey(call)
					c = w.crowdOf(call)
				}
				odds, evidence, ok := score(call, s, offset, c)
				fitted = fitted || ok
				if !ok || (odds < hopeless && !call.applied) {
					continue
				}
				edges = append(edges, edge{call, s, odds, offset, evidence})
			}
		}
	}
	return edges, fitted
}

func (s *wait) closed() bool { return s.entry.t == nil || (s.single && s.taken) }

// crowdOf measures how busy etcd was with calls like this one.
func (w *Window) crowdOf(call *call) crowd {
	const reach, around, together = clock.Second, 500 * clock.Milli, 10 * clock.Milli
	at := w.firstAfter(call.entry.end - 1)
	from, to := max(w.firstAfter(call.entry.end-reach), at-maxCrowd), min(w.firstAfter(call.entry.end+reach), at+maxCrowd)
	c := crowd{rate: unkeyedRate, nearby: 4 * keyedRate}
	switch {
	case call.key == "":
	case call.ops == opCreate || call.ops == opDelete:
		c.rate = keyedRate / 8 // an object has one of each in its life
	default:
		c.rate = keyedRate
	}
	for _, e := range w.queue[from:to] {
		if e == call.entry || e.source != call.entry.source || e.t == nil {
			continue
		}
		other := callOf(e)
		c.released = c.released || clock.Abs(e.end-call.entry.end) < together
		if other.ops&call.ops == 0 || clock.Abs(other.span.Start.At-call.span.Start.At) > around {
			continue
		}
		weight := 1 / milliseconds(2*around)
		if int64(other.span.Duration()) >= blockThreshold {
			weight /= 4 // it has a wait of its own, so the solver counts it
		}
		if call.key == "" || other.key == call.key {
			c.rate += weight
		}
		if call.ops&opCreate != 0 && collection(other.key) == collection(call.key) {
			c.nearby += weight
		}
	}
	return c
}

// assignParent gives a call its parent, or links to the requests that fit it equally.
func (w *Window) assignParent(call *call) {
	best := call.chosen
	if call.applied {
		best = appliedIn(call)
	} else if !call.sure {
		best = nil
	}
	if best != nil && w.adopt(best) {
		w.Joined++
		return
	}
	root := call.entry.t.Root
	for _, e := range call.edges {
		// A wait that another trace is sure of is no candidate.
		sure := e.wait.holder != nil && e.wait.holder != call && e.wait.holder.sure
		if !call.applied && !sure && e.odds > 0 && e.odds > call.edges[0].odds-3 && len(root.Links) < maxCandidates {
			root.Links = append(root.Links, tree.Link{Trace: e.wait.entry.outermost().t.ID, Span: e.wait.span.ID, Reason: "candidate"})
		}
	}
	if len(root.Links) > 0 {
		w.Ambiguous++
	}
}

// appliedIn returns the wait of a write of which only the applying was logged.
// If any member traced the write, that trace is the child and this a replica.
func appliedIn(call *call) *edge {
	var found *edge
	for i := range call.edges {
		e := &call.edges[i]
		if e.evidence == "op+time" || e.wait.end.At-(call.span.End.At-e.offset) > 20*clock.Milli {
			continue
		}
		if found != nil || e.wait.taken || len(e.wait.rivals) > 0 {
			return nil
		}
		found = e
	}
	return found
}

// adopt puts a call under the innermost span of the wait's path that holds
// it. It fails if etcd outlasted the whole request.
func (w *Window) adopt(e *edge) bool {
	block, child := e.wait.entry, e.call.entry
	path := pathTo(block.t.Root, e.wait.span.ID)
	for len(path) > 0 && !holds(path[len(path)-1], child.t.Root, e.offset) {
		path = path[:len(path)-1]
		if len(path) == 0 && block.parent != nil {
			block, path = block.parent, pathTo(block.parent.t.Root, block.t.Parent)
		}
	}
	if len(path) == 0 {
		return false
	}
	e.wait.taken, e.call.offset = true, e.offset
	if !e.call.applied {
		tighten(path, child.t.Root, e.offset)
	}
	attach(child, block, path, e.evidence, e.offset)
	child.source.pair(block.source, w).joined++
	return true
}
