package join

import (
	"cmp"
	"math"
	"slices"

	"github.com/log2span/log2span/converter/internal/clock"
	"github.com/log2span/log2span/converter/tree"
)

const (
	// confident is the probability that a parent needs. A wrong parent misleads
	// someone in an outage; a missing one only fails to help.
	confident = 0.9
	// maxEdges bounds the slots weighed for one trace, and maxCandidates its links.
	maxEdges      = 12
	maxCandidates = 4
	// hopeless is the log of the odds under which a slot is not weighed at all.
	hopeless = -4
	// After this many slots that fit equally, the search for a better one ends.
	maxTies = 64
	// maxCrowd bounds the traces looked at on each side of one.
	maxCrowd = 256
)

// An edge is a slot that a work may belong to.
type edge struct {
	work     *work
	slot     *slot
	odds     float64 // a logarithm
	offset   int64
	evidence string
}

// decide settles the etcd traces of one epoch. Those of the next are weighed
// too, since they can want the same slots.
func (w *Window) decide(epoch, next []*entry) {
	w.slots.prune(epoch[0].end - 2*w.skew)
	if len(w.slots.seconds) > 0 {
		works := w.solver.works[:0]
		for _, entries := range [...][]*entry{epoch, next} {
			for _, e := range entries {
				if !e.decided && e.t != nil && e.isEtcd && len(w.edgesOf(workOf(e))) > 0 && !e.work.applied {
					works = append(works, e.work)
				}
			}
		}
		w.solver.solve(works)
		for _, e := range epoch {
			if !e.decided && e.work != nil {
				w.settle(e.work)
			}
		}
		w.solver.reset()
	}
	for _, e := range epoch {
		if !e.decided && e.t != nil && e.isEtcd {
			w.causes.linkRequest(e)
			if w.sources.members > 1 {
				w.causes.noteOrigin(e, w.cfg.Wait)
			}
		}
		e.decided = true
	}
}

// edgesOf returns the free slots that fit a work, the best of each request.
func (w *Window) edgesOf(work *work) []edge {
	if work.sought || work.ops == 0 {
		work.edges = slices.DeleteFunc(work.edges, func(e edge) bool { return e.slot.closed() })
		return work.edges
	}
	work.sought = true
	edges, fitted := w.search(work, w.solver.found[:0])
	slices.SortStableFunc(edges, func(a, b edge) int { return cmp.Compare(b.odds, a.odds) })
	for _, e := range edges {
		request := e.slot.entry.outermost()
		if len(work.edges) < maxEdges && !slices.ContainsFunc(work.edges, func(k edge) bool { return k.slot.entry.outermost() == request }) {
			work.edges = append(work.edges, e)
		}
	}
	clear(edges)
	w.solver.found = edges
	if work.key != "" && int64(work.span.Duration()) >= printed && !work.applied {
		work.entry.source.seen.add(fitted)
	}
	return work.edges
}

// search appends the slots that are worth weighing for a work. fitted is true
// if any can hold it at all.
func (w *Window) search(work *work, edges []edge) (found []edge, fitted bool) {
	member := work.entry.source
	least, most := member.offsetRange()
	var c crowd
	best, ties := math.Inf(-1), 0
	for second := (work.span.End.At - most) / clock.Second; second <= (work.span.End.At-least)/clock.Second; second++ {
		open := w.slots.seconds[second]
		if len(open) > maxOpenSlots {
			clear(edges)
			return edges[:0], true // the true slot may be one that was left out
		}
		for _, s := range open {
			if s.ops&work.ops == 0 || s.visited == work || s.closed() {
				continue
			}
			s.visited = work
			offset := member.pairWith(s.entry.source).offset()
			if work.span.Start.Max-offset < s.start.Min-offsetError {
				continue
			}
			if c.rate == 0 {
				w.learnKey(work)
				c = w.crowdOf(work)
			}
			odds, evidence, ok := score(work, s, offset, c)
			if fitted = fitted || ok; !ok || (odds < hopeless && !work.applied) {
				continue
			}
			edges = append(edges, edge{work, s, odds, offset, evidence})
			if odds > best+0.1 {
				best, ties = odds, 0
			} else if odds > best-0.1 {
				if ties++; ties == maxTies {
					return edges, true
				}
			}
		}
	}
	return edges, fitted
}

func (s *slot) closed() bool { return s.entry.t == nil || (s.single && s.taken) }

// crowdOf measures how busy etcd was with calls like this one.
func (w *Window) crowdOf(work *work) crowd {
	const reach, around, together = clock.Second, 500 * clock.Milli, 10 * clock.Milli
	at := w.firstAfter(work.entry.end - 1)
	from, to := max(w.firstAfter(work.entry.end-reach), at-maxCrowd), min(w.firstAfter(work.entry.end+reach), at+maxCrowd)
	c := crowd{rate: unkeyedRate, nearby: 4 * keyedRate}
	switch {
	case work.key == "":
	case work.ops == opCreate || work.ops == opDelete:
		c.rate = keyedRate / 8 // an object has one of each in its life
	default:
		c.rate = keyedRate
	}
	for _, e := range w.queue[from:to] {
		if e == work.entry || e.source != work.entry.source || e.t == nil {
			continue
		}
		other := workOf(e)
		c.released = c.released || clock.Abs(e.end-work.entry.end) < together
		if other.ops&work.ops == 0 || clock.Abs(other.span.Start.At-work.span.Start.At) > around {
			continue
		}
		weight := 1 / milliseconds(2*around)
		if int64(other.span.Duration()) >= printed {
			weight /= 4 // it has a slot of its own, so the solver counts it
		}
		if work.key == "" || other.key == work.key {
			c.rate += weight
		}
		if work.ops&opCreate != 0 && collection(other.key) == collection(work.key) {
			c.nearby += weight
		}
	}
	return c
}

// settle gives a work its parent, or links to the requests that fit it equally.
func (w *Window) settle(work *work) {
	best := work.chosen
	if work.applied {
		best = appliedIn(work)
	} else if !work.sure {
		best = nil
	}
	if best != nil && w.adopt(best) {
		w.Joined++
		return
	}
	root := work.entry.t.Root
	for _, e := range work.edges {
		// A slot that another trace is sure of is no candidate.
		sure := e.slot.holder != nil && e.slot.holder != work && e.slot.holder.sure
		if !work.applied && !sure && e.odds > 0 && e.odds > work.edges[0].odds-3 && len(root.Links) < maxCandidates {
			root.Links = append(root.Links, tree.Link{Trace: e.slot.entry.outermost().t.ID, Span: e.slot.span.ID, Reason: "candidate"})
		}
	}
	if len(root.Links) > 0 {
		w.Ambiguous++
	}
}

// appliedIn returns the slot of a write of which only the applying was logged.
// If any member traced the write, that trace is the child and this a replica.
func appliedIn(work *work) *edge {
	var found *edge
	for i := range work.edges {
		e := &work.edges[i]
		if e.evidence == "op+time" || e.slot.end.At-(work.span.End.At-e.offset) > 20*clock.Milli {
			continue
		}
		if found != nil || e.slot.taken || len(e.slot.rivals) > 0 {
			return nil
		}
		found = e
	}
	return found
}

// adopt hangs a work under the innermost span of the slot's path that holds
// it. It fails if etcd outlasted the whole request.
func (w *Window) adopt(e *edge) bool {
	block, child := e.slot.entry, e.work.entry
	path := pathTo(block.t.Root, e.slot.span.ID)
	for len(path) > 0 && !holds(path[len(path)-1], child.t.Root, e.offset) {
		if path = path[:len(path)-1]; len(path) == 0 && block.parent != nil {
			block, path = block.parent, pathTo(block.parent.t.Root, block.t.Parent)
		}
	}
	if len(path) == 0 {
		return false
	}
	e.slot.taken, e.work.offset = true, e.offset
	if !e.work.applied {
		tighten(path, child.t.Root, e.offset)
	}
	hang(child, block, path, e.evidence, e.offset)
	child.source.pair(block.source, w).joined++
	return true
}
