package spool

import (
	"time"

	"github.com/log2span/log2span/converter/tree"
)

// This file has the encoding of a trace's request, calls and coverage. Each begins with whether there is one.

func requestTexts(r *tree.Request) [12]*string {
	return [...]*string{
		&r.AuditID, &r.Verb, &r.Path, &r.Key, &r.Resource, &r.Subresource, &r.Namespace, &r.Name, &r.Client, &r.User, &r.Address, &r.Reason,
	}
}

func callParts(c *tree.Call) (texts [5]*string, numbers [5]*int64, flags [6]*bool) {
	return [...]*string{&c.Key, &c.RangeEnd, &c.Continue, &c.Type, &c.Webhook},
		[...]*int64{&c.Limit, &c.Revision, &c.Compared, &c.Answered, &c.ValueSize},
		[...]*bool{&c.HasLimit, &c.CountOnly, &c.IsTxn, &c.Puts, &c.Deletes, &c.Elsewhere}
}

func (e *encoder) request(r *tree.Request) {
	if e.bool(r != nil); r == nil {
		return
	}
	for _, s := range requestTexts(r) {
		e.string(*s)
	}
	e.count(r.Status)
	e.int(r.Size.Keys)
	e.int(r.Size.Bytes)
	e.bool(r.Stream)
	e.audit(r.Audit)
}

func (d *decoder) request() *tree.Request {
	if !d.bool() {
		return nil
	}
	r := new(tree.Request)
	for _, s := range requestTexts(r) {
		*s = d.string()
	}
	r.Status, r.Size, r.Stream, r.Audit = int(d.int()), tree.Size{Keys: d.int(), Bytes: d.int()}, d.bool(), d.audit()
	return r
}

func (e *encoder) audit(a *tree.Audit) {
	if e.bool(a != nil); a == nil {
		return
	}
	e.count(len(a.Layers))
	for _, l := range a.Layers {
		e.string(l.Name)
		e.int(int64(l.Duration))
		e.string(l.Webhook)
	}
	e.strings(a.Mutators)
	e.bool(a.Annotated)
	e.int(a.Revision)
	e.int(a.Silence.From)
	e.int(a.Silence.Until)
}

func (d *decoder) audit() *tree.Audit {
	if !d.bool() {
		return nil
	}
	layer := func() tree.Layer {
		return tree.Layer{Name: d.string(), Duration: time.Duration(d.int()), Webhook: d.string()}
	}
	return &tree.Audit{
		Layers: list(d, layer), Mutators: list(d, d.string), Annotated: d.bool(), Revision: d.int(),
		Silence: tree.Silence{From: d.int(), Until: d.int()},
	}
}

func (e *encoder) call(c *tree.Call) {
	if e.bool(c != nil); c == nil {
		return
	}
	texts, numbers, flags := callParts(c)
	for _, s := range texts {
		e.string(*s)
	}
	for _, n := range numbers {
		e.int(*n)
	}
	for _, b := range flags {
		e.bool(*b)
	}
}

func (d *decoder) call() *tree.Call {
	if !d.bool() {
		return nil
	}
	c := new(tree.Call)
	texts, numbers, flags := callParts(c)
	for _, s := range texts {
		*s = d.string()
	}
	for _, n := range numbers {
		*n = d.int()
	}
	for _, b := range flags {
		*b = d.bool()
	}
	return c
}

func (e *encoder) coverage(c *tree.Coverage) {
	if e.bool(c != nil); c == nil {
		return
	}
	e.int(c.Start)
	e.int(c.End)
	e.bool(c.Ended)
	e.bool(c.AllRequests)
}

func (d *decoder) coverage() *tree.Coverage {
	if !d.bool() {
		return nil
	}
	return &tree.Coverage{Start: d.int(), End: d.int(), Ended: d.bool(), AllRequests: d.bool()}
}
