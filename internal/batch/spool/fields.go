package spool

import (
	"unique"

	"github.com/log2span/log2span/converter/tree"
)

// This file lists the fields of the tree types for a [codec]. A test fails if one is missing.

// A provenance is where a trace comes from. Most share it with the one before, so it is coded only when it changes.
type provenance struct {
	source    tree.Source
	log, file string
}

func (c *codec) provenance(t *tree.Trace) {
	p := provenance{t.Source, t.Origin.Log, t.Origin.File}
	changed := p != c.last
	c.bools(&changed)
	if changed {
		s := &p.source
		c.strings(&s.Service, &s.Host, &s.Namespace, &s.Pod, &s.Container, &s.Member, &s.Cluster, &p.log, &p.file)
		// Make copies the strings. They outlive the trace, and would keep its whole record in memory.
		c.last = unique.Make(p).Value()
	}
	if c.reading {
		t.Source, t.Origin.Log, t.Origin.File = c.last.source, c.last.log, c.last.file
	}
}

func (c *codec) trace(t *tree.Trace) {
	c.provenance(t)
	c.id(t.ID[:])
	c.id(t.Parent[:])
	c.strings(&t.Origin.Node, &t.Origin.SameAs, &t.Evidence, &t.Tally)
	c.bools(&t.ZoneAssumed, &t.YearAssumed)
	numbers(c, &t.Emitter)
	numbers(c, &t.Origin.Zone, &t.Aligned)
	numbers(c, &t.Origin.Line)
	numbers(c, &t.Origin.Start)
	offset(c, &t.Origin.End, t.Origin.Start)
	required(c, &t.Root, func(root *tree.Span) { c.span(root, 0) })
	optional(c, &t.Request, c.request)
	optional(c, &t.Event, c.event)
	optional(c, &t.Coverage, func(covered *tree.Coverage) {
		numbers(c, &covered.Start, &covered.End)
		c.bools(&covered.Ended, &covered.AllRequests, &covered.Running)
	})
	optional(c, &t.Explanation, func(why *tree.Explanation) {
		c.strings(&why.Cause, &why.Subject, &why.Sentence)
		c.bools(&why.Inferred)
	})
	list(c, &t.Repeated, func(id *tree.SpanID) { c.id(id[:]) })
	list(c, &t.During, c.event)
	list(c, &t.Lines, func(l *tree.Line) {
		numbers(c, &l.Number)
		c.strings(&l.Text)
	})
	list(c, &t.Joined, func(joined **tree.Trace) { required(c, joined, c.trace) })
}

func (c *codec) span(s *tree.Span, parentStart int64) {
	c.id(s.ID[:])
	c.strings(&s.Operation, &s.Number, &s.Error)
	c.bools(&s.Incomplete, &s.Ambiguous)
	numbers(c, &s.Kind)
	numbers(c, &s.Role)
	c.time(&s.Start, parentStart)
	c.time(&s.End, s.Start.At)
	optional(c, &s.Call, c.call)
	list(c, &s.Fields, func(f *tree.Field) { c.strings(&f.Key, &f.Value) })
	list(c, &s.Links, func(l *tree.Link) {
		c.id(l.Trace[:])
		c.id(l.Span[:])
		c.strings(&l.Reason)
	})
	list(c, &s.Children, func(child **tree.Span) {
		required(c, child, func(child *tree.Span) { c.span(child, s.Start.At) })
	})
}

func (c *codec) time(t *tree.Time, base int64) {
	offset(c, &t.At, base)
	offset(c, &t.Min, t.At)
	offset(c, &t.Max, t.At)
}

func (c *codec) call(call *tree.Call) {
	c.strings(&call.Key, &call.RangeEnd, &call.Continue, &call.Type, &call.Webhook)
	c.bools(&call.HasLimit, &call.CountOnly, &call.IsTxn, &call.Puts, &call.Deletes, &call.Elsewhere)
	numbers(c, &call.Limit, &call.Revision, &call.Compared, &call.Answered, &call.ValueSize)
}

func (c *codec) request(r *tree.Request) {
	c.strings(&r.AuditID, &r.Verb, &r.Path, &r.Key, &r.Resource, &r.Subresource, &r.Namespace, &r.Name)
	c.strings(&r.Client, &r.User, &r.Address, &r.Reason)
	c.bools(&r.Stream)
	numbers(c, &r.Status)
	numbers(c, &r.Size.Keys, &r.Size.Bytes)
	optional(c, &r.Audit, c.audit)
}

func (c *codec) audit(a *tree.Audit) {
	c.bools(&a.Annotated)
	numbers(c, &a.Revision, &a.Silence.From, &a.Silence.Until)
	list(c, &a.Mutators, func(name *string) { c.strings(name) })
	list(c, &a.Layers, func(l *tree.Layer) {
		c.strings(&l.Name, &l.Webhook)
		numbers(c, &l.Duration)
	})
}

func (c *codec) event(e *tree.Event) {
	c.strings(&e.Kind, &e.Subject, &e.Reason, &e.Detail, &e.Party, &e.Resource, &e.Caller, &e.Writer, &e.To, &e.Cluster)
	c.bools(&e.Local, &e.Restart)
	numbers(c, &e.Term, &e.Time, &e.Bytes, &e.Expired, &e.Revision)
	numbers(c, &e.Repeats)
	numbers(c, &e.Waited)
	optional(c, &e.Member, c.member)
}

func (c *codec) member(m *tree.Member) {
	c.strings(&m.Name, &m.Version, &m.Address, &m.PeerAddress)
	numbers(c, &m.Heartbeat)
	list(c, &m.Voters, func(id *string) { c.strings(id) })
	list(c, &m.Peers, func(p *tree.Peer) { c.strings(&p.Name, &p.Address) })
}
