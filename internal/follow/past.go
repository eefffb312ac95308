package follow

import (
	"bytes"
	"slices"

	"github.com/log2span/log2span/converter/tree"
	"github.com/log2span/log2span/internal/follow/state"
)

// past is what earlier runs did with the traces beyond the stored positions.
// What a live join decides depends on timing, so a trace that may have been
// sent is not decided again.
type past map[state.SpanID]*memory

type memory struct {
	state.Decision
	acknowledged bool
	// met is true once the trace has been read again, and so is in a ledger.
	met bool
}

func pastOf(saved *state.State) past {
	p := past{}
	for _, d := range saved.InFlight {
		p[d.Span] = &memory{Decision: d}
	}
	for _, id := range saved.Acknowledged {
		p[id] = &memory{Decision: state.Decision{Span: id}, acknowledged: true}
	}
	return p
}

// regroup splits an etcd call from its child if an earlier run sent them as two
// traces, which happens when the call's line comes late.
func (p past) regroup(t *tree.Trace) []*tree.Trace {
	h := headsOf(t)
	call, child := p[h[0]], p[h[1]]
	together := call != nil && child != nil && call.acknowledged == child.acknowledged && (child.acknowledged || child.Parent == h[0])
	if len(h.all()) == 1 || together || (call == nil && child == nil) {
		return []*tree.Trace{t}
	}
	inner := *t
	inner.Root, t.Root.Children = t.Root.Children[0], nil
	t.Root.Call = inner.Root.Call // it is the main span now
	return []*tree.Trace{&inner, t}
}

// recall marks e with what has been done with its trace.
func (p past) recall(e *entry) {
	for _, id := range e.spans.all() {
		if m := p[id]; m != nil {
			m.met = true
			if m.acknowledged {
				e.done = true
			} else {
				e.decisions = append(e.decisions, m.Decision)
			}
		}
	}
}

// list adds to all the traces that have not been read again yet.
func (p past) list(all *state.State) {
	var unmet []*memory
	for _, m := range p {
		if !m.met {
			unmet = append(unmet, m)
		}
	}
	slices.SortFunc(unmet, func(a, b *memory) int { return bytes.Compare(a.Span[:], b.Span[:]) })
	for _, m := range unmet {
		if m.acknowledged {
			all.Acknowledged = append(all.Acknowledged, m.Span)
		} else {
			all.InFlight = append(all.InFlight, m.Decision)
		}
	}
}

// decide fixes where the traces of one request go, given their entries in the
// order of t.All: where they went before, or else where the joiner put them.
func decide(parts []*tree.Trace, entries []*entry) {
	var moved map[tree.SpanID]tree.TraceID
	for i, t := range parts {
		e, joined := entries[i], t.ID
		if len(e.decisions) > 0 {
			d := e.decisions[0]
			t.ID, t.Parent, t.Evidence = tree.TraceID(d.Trace), tree.SpanID(d.Parent), d.Evidence
			t.Explanation = d.Explanation
		} else {
			if id, ok := moved[t.Parent]; ok {
				t.ID = id
			}
			e.decisions = []state.Decision{{Span: e.spans[0], Trace: state.TraceID(t.ID), Parent: state.SpanID(t.Parent), Evidence: t.Evidence, Explanation: t.Explanation}}
			for _, child := range e.spans.all()[1:] {
				e.decisions = append(e.decisions, state.Decision{Span: child, Trace: state.TraceID(t.ID), Parent: e.spans[0]})
			}
		}
		if t.ID != joined {
			if moved == nil {
				moved = map[tree.SpanID]tree.TraceID{}
			}
			for s := range t.Root.All() {
				moved[s.ID] = t.ID
			}
		}
	}
}
