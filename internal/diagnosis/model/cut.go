package model

import (
	"cmp"
	"slices"

	"github.com/log2span/log2span/converter/tree"
	"github.com/log2span/log2span/internal/kube"
)

// Where spans overlap, the most specific gets the time: a webhook call, then etcd, then the innermost.
const (
	etcdRank    = 1 << 10
	webhookRank = 1 << 20
)

// A claim is the wait that a span would be if no other overlapped it, on the request's clock.
type claim struct {
	Wait
	rank int
}

// A cutter cuts requests into waits. It uses its slices again.
type cutter struct {
	request *Request
	claims  []claim
	free    Track
	waits   []Wait
	steps   []Step
	// hasBlock is true if an API request has the block of its handler.
	hasBlock bool
}

// Cut makes r the request that an outermost trace is, and uses r's slices again.
// processes logged its traces, in the order of t.All.
func (c *Cluster) Cut(r *Request, t *tree.Trace, processes []*Process) {
	root := t.Root
	*r = Request{
		Interval: Interval{root.Start.At, max(root.End.At, root.Start.At+1)}, Description: Describe(t),
		ID: t.ID, Role: root.Role, Indirect: kindOf(t) == indirect,
		Parts: slices.Grow(r.Parts[:0], len(processes)), Waits: r.Waits[:0], Steps: r.Steps[:0],
	}
	k := &c.cutter
	k.request, k.claims, k.free, k.waits, k.steps = r, k.claims[:0], append(k.free[:0], r.Interval), k.waits[:0], k.steps[:0]
	k.hasBlock = slices.ContainsFunc(t.Joined, func(part *tree.Trace) bool { return part.Emitter == tree.Kubernetes })
	for part := range t.All() {
		k.addPart(part, processes[len(r.Parts)].Final())
	}

	// The outermost span comes first, and has the weakest claim.
	own, inner := &k.claims[0].Wait, k.claims[1:]
	slices.SortStableFunc(inner, func(a, b claim) int { return cmp.Compare(b.rank, a.rank) })
	for i := range inner {
		k.give(&inner[i].Wait, inner[i].Interval)
	}
	if root.Kind == tree.KindAPI {
		k.giveLayers(t)
	} else if t.Event != nil {
		own.Place = cmp.Or(eventPlaces[t.Event.Kind], own.Place)
	}
	k.give(own, r.Interval)
	r.Waits, r.Steps = append(r.Waits, k.waits...), append(r.Steps, k.steps...)
}

func (k *cutter) addPart(t *tree.Trace, p *Process) {
	r := k.request
	r.Parts = append(r.Parts, Part{Line: lineOf(t), Process: p, Failure: failureOf(t), Main: t.Main().ID, Skew: int64(t.Aligned)})
	r.Read = r.Read.Max(Size(t.Request.Size))

	outer := &claim{}
	var moved int64
	if i := slices.IndexFunc(k.claims, func(c claim) bool { return c.Span == t.Parent }); i >= 0 {
		outer = &k.claims[i]
		if p.IsEtcd() { // its clock can be another host's
			moved = max(min(0, outer.End-t.Root.End.At), outer.Start-t.Root.Start.At)
		}
	}
	part, main := &r.Parts[len(r.Parts)-1], t.Main().Role
	part.Skew += moved
	k.walk(t.Root, outer, part, moved, main == kube.EtcdPut || main.IsTxn() && main != kube.EtcdTxnRead)
}

func (k *cutter) walk(s *tree.Span, outer *claim, part *Part, moved int64, write bool) {
	c := claim{rank: outer.rank + 2, Wait: Wait{
		Interval: Interval{s.Start.At, s.End.At}.Moved(moved), Part: part, Request: k.request,
		Span: s.ID, Role: s.Role, Printed: int64(s.Duration()),
	}}
	isStep := s.Kind == tree.KindStep
	switch {
	case part.Process.IsEtcd():
		c.Place, c.rank = etcdPlace(s, write), max(c.rank, etcdRank)
	case s.Kind == tree.KindAPI && k.hasBlock:
		c.Place = InGap
	default:
		c.Place = apiserverPlace(s, outer.Place)
	}
	if isStep {
		c.rank-- // a nested trace that overlaps it is more specific
	}

	switch {
	case c.Place == InWebhook && isStep:
		c.Webhook, c.Step, c.Printed = outer.Webhook, outer.Step, outer.Printed
	case c.Place.In(InGap|InRequest) || c.Place == InStorage && !isStep:
		c.Step, c.Printed = GapName, int64(s.Unaccounted())
		if c.Printed >= Millisecond && s.Kind != tree.KindAPI {
			k.steps = append(k.steps, Step{part.Process.Service, GapName, c.Printed})
		}
	case c.Place == InWebhook:
		if s.Call != nil {
			c.Webhook = Clean(s.Call.Webhook)
		}
		c.Unanswered, c.rank = len(s.Children) == 0, c.rank+webhookRank
		fallthrough
	default:
		c.Step = nameOf(s)
		k.steps = append(k.steps, Step{part.Process.Service, c.Step, c.Length()})
	}
	k.claims = append(k.claims, c)
	for _, child := range s.Children {
		k.walk(child, &c, part, moved, write)
	}
}

// give makes waits like w of those instants of v that are still free.
func (k *cutter) give(w *Wait, v Interval) {
	k.free.Take(v, func(taken Interval) {
		k.waits = append(k.waits, *w)
		k.waits[len(k.waits)-1].Interval = taken.Moved(-w.Skew)
	})
}

// giveLayers gives the time of an API request that no span covers to its layers.
// A layer is an amount with no position, so it takes the first free time or, for
// the response, the last. That position serves the diagnosis only, and is never shown.
func (k *cutter) giveLayers(t *tree.Trace) {
	r := k.request
	r.Mutators = t.Request.Audit.Mutators
	hasRead := slices.ContainsFunc(t.Joined, func(part *tree.Trace) bool { return part.Main().Role.IsEtcdRead() })
	for _, layer := range t.Request.Audit.Layers {
		w := Wait{
			Part: &r.Parts[0], Request: r, Span: t.Root.ID, Step: layer.Name, Printed: int64(layer.Duration),
			Place: cmp.Or(layerPlaces[layer.Name], InAuth), Role: kube.StepGet, Webhook: Clean(layer.Webhook),
		}
		if k.hasBlock && !w.Place.In(InQueue|InAuth) || hasRead && w.Place == InCall || w.Printed < Millisecond {
			continue // a span has that time
		}
		if w.Place == InCall && r.IsList() {
			w.Place = InList
		}
		k.steps = append(k.steps, Step{r.Service, layer.Name, w.Printed})
		for left := w.Printed; left > 0 && len(k.free) > 0; {
			v := k.free[0].Clip(Interval{0, k.free[0].Start + left})
			if last := k.free[len(k.free)-1]; w.Place == InResponse {
				v = last.Clip(Interval{last.End - left, Forever})
			}
			if v.Length() <= 0 {
				break // a wrong date, at the edge of what a time can hold
			}
			left -= v.Length()
			k.give(&w, v)
		}
	}
}
