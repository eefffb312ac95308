package spool

import (
	"encoding/binary"
	"errors"
	"strings"
	"time"

	"github.com/log2span/log2span/converter/tree"
)

// The encoding never outlives the process, so it has no version. A record is
// its length in four bytes and then the fields in a fixed order: numbers as
// varints, times as differences, strings and lists after their length.

// A provenance is what most traces share with the one before.
type provenance struct {
	source    tree.Source
	log, file string
}

func (p *provenance) strings() [9]*string {
	s := &p.source
	return [...]*string{&s.Service, &s.Host, &s.Namespace, &s.Pod, &s.Container, &s.Member, &s.Cluster, &p.log, &p.file}
}

// provenances remembers those that have been read, by their encoding. Their
// strings outlive a trace, and so must not be cut from its record. It may be nil.
type provenances map[string]provenance

func (known provenances) unpack(packed string) provenance {
	p, ok := known[packed]
	if ok {
		return p
	}
	packed = strings.Clone(packed)
	d := decoder{record: packed}
	for _, s := range p.strings() {
		*s = d.string()
	}
	const most = 8192
	if len(known) == most {
		clear(known)
	}
	if known != nil {
		known[packed] = p
	}
	return p
}

type encoder struct {
	buf, scratch []byte
	last         provenance
}

func (e *encoder) int(n int64)     { e.buf = binary.AppendVarint(e.buf, n) }
func (e *encoder) count(n int)     { e.int(int64(n)) }
func (e *encoder) bytes(b []byte)  { e.buf = append(e.buf, b...) }
func (e *encoder) string(s string) { e.count(len(s)); e.buf = append(e.buf, s...) }

func (e *encoder) bool(b bool) {
	if b {
		e.int(1)
	} else {
		e.int(0)
	}
}

func (e *encoder) time(t tree.Time, base int64) {
	e.int(t.At - base)
	e.int(t.Min - t.At)
	e.int(t.Max - t.At)
}

func (e *encoder) trace(t *tree.Trace) {
	at := len(e.buf)
	e.buf = append(e.buf, 0, 0, 0, 0)
	e.traceBody(t)
	binary.LittleEndian.PutUint32(e.buf[at:], uint32(len(e.buf)-at-4))
}

func (e *encoder) traceBody(t *tree.Trace) {
	p := provenance{t.Source, t.Origin.Log, t.Origin.File}
	e.bool(p != e.last)
	if p != e.last {
		e.last = p
		packed := encoder{buf: e.scratch[:0]}
		for _, s := range e.last.strings() {
			packed.string(*s)
		}
		e.count(len(packed.buf))
		e.bytes(packed.buf)
		e.scratch = packed.buf
	}
	e.bytes(t.ID[:])
	e.int(int64(t.Emitter))
	e.count(t.Origin.Line)
	e.int(t.Origin.Start)
	e.int(t.Origin.End - t.Origin.Start)
	e.int(int64(t.Origin.Zone))
	e.string(t.Origin.Node)
	e.string(t.Origin.SameAs)
	e.bool(t.ZoneAssumed)
	e.bool(t.YearAssumed)
	e.bytes(t.Parent[:])
	e.string(t.Evidence)
	e.string(t.Tally)
	e.int(int64(t.Aligned))
	e.bool(t.Event != nil)
	if t.Event != nil {
		e.event(t.Event)
	}
	e.count(len(t.Repeated))
	for i := range t.Repeated {
		e.bytes(t.Repeated[i][:])
	}
	e.count(len(t.Lines))
	for _, l := range t.Lines {
		e.int(int64(l.Number))
		e.string(l.Text)
	}
	e.count(len(t.During))
	for i := range t.During {
		e.event(&t.During[i])
	}
	e.bool(t.Explanation != nil)
	if why := t.Explanation; why != nil {
		e.string(why.Cause)
		e.string(why.Subject)
		e.bool(why.Inferred)
		e.string(why.Sentence)
	}
	e.request(t.Request)
	e.coverage(t.Coverage)
	e.span(t.Root, 0)
	e.count(len(t.Joined))
	for _, j := range t.Joined {
		e.traceBody(j)
	}
}

func (e *encoder) span(s *tree.Span, base int64) {
	e.bytes(s.ID[:])
	e.int(int64(s.Kind))
	e.int(int64(s.Role))
	e.bool(s.Incomplete)
	e.bool(s.Ambiguous)
	e.string(s.Operation)
	e.string(s.Number)
	e.time(s.Start, base)
	e.time(s.End, s.Start.At)
	e.string(s.Error)
	e.count(len(s.Fields))
	for _, f := range s.Fields {
		e.string(f.Key)
		e.string(f.Value)
	}
	e.count(len(s.Links))
	for _, l := range s.Links {
		e.bytes(l.Trace[:])
		e.bytes(l.Span[:])
		e.string(l.Reason)
	}
	e.call(s.Call)
	e.count(len(s.Children))
	for _, c := range s.Children {
		e.span(c, s.Start.At)
	}
}

var errCorrupt = errors.New("it is corrupt")

// maxDepth keeps a corrupt record from exhausting the stack. It is far above
// the nesting that the parser allows.
const maxDepth = 10_000

type decoder struct {
	rest  []byte
	last  provenance
	known provenances
	// record is what is left of the current one. Its strings are cut from it,
	// so they cost one allocation together.
	record  string
	corrupt bool
}

func (d *decoder) fail() { d.record, d.corrupt = "", true }

func (d *decoder) int() int64 {
	var u uint64
	for i := 0; i < len(d.record) && i < binary.MaxVarintLen64; i++ {
		u |= uint64(d.record[i]&0x7f) << (7 * i)
		if d.record[i] < 0x80 {
			d.record = d.record[i+1:]
			return int64(u>>1) ^ -int64(u&1)
		}
	}
	d.fail()
	return 0
}

// count reads the length of a list, whose items take a byte or more each.
func (d *decoder) count() int {
	n := d.int()
	if n < 0 || n > int64(len(d.record)) {
		d.fail()
		return 0
	}
	return int(n)
}

func (d *decoder) bool() bool { return d.int() != 0 }

func (d *decoder) string() string {
	n := d.count()
	s := d.record[:n]
	d.record = d.record[n:]
	return s
}

func (d *decoder) bytes(b []byte) {
	if copy(b, d.record) < len(b) {
		d.fail()
		return
	}
	d.record = d.record[len(b):]
}

func (d *decoder) time(base int64) tree.Time {
	at := base + d.int()
	return tree.Time{At: at, Min: at + d.int(), Max: at + d.int()}
}

func (d *decoder) trace() (*tree.Trace, error) {
	if len(d.rest) < 4 {
		return nil, errCorrupt
	}
	size, body := binary.LittleEndian.Uint32(d.rest), d.rest[4:]
	if uint64(size) > uint64(len(body)) {
		return nil, errCorrupt
	}
	d.record, d.rest = string(body[:size]), body[size:]
	t := d.traceBody(0)
	if d.corrupt || d.record != "" {
		return nil, errCorrupt
	}
	return t, nil
}

func (d *decoder) traceBody(depth int) *tree.Trace {
	if d.bool() {
		d.last = d.known.unpack(d.string())
	}
	t := &tree.Trace{Source: d.last.source, Origin: tree.Origin{Log: d.last.log, File: d.last.file}}
	d.bytes(t.ID[:])
	t.Emitter = tree.Emitter(d.int())
	t.Origin.Line = int(d.int())
	t.Origin.Start = d.int()
	t.Origin.End = t.Origin.Start + d.int()
	t.Origin.Zone, t.Origin.Node, t.Origin.SameAs = time.Duration(d.int()), d.string(), d.string()
	t.ZoneAssumed, t.YearAssumed = d.bool(), d.bool()
	d.bytes(t.Parent[:])
	t.Evidence, t.Tally = d.string(), d.string()
	t.Aligned = time.Duration(d.int())
	if d.bool() {
		t.Event = new(d.event())
	}
	t.Repeated = list(d, func() (id tree.SpanID) {
		d.bytes(id[:])
		return id
	})
	t.Lines = list(d, func() tree.Line { return tree.Line{Number: int(d.int()), Text: d.string()} })
	t.During = list(d, d.event)
	if d.bool() {
		t.Explanation = &tree.Explanation{Cause: d.string(), Subject: d.string(), Inferred: d.bool(), Sentence: d.string()}
	}
	t.Request, t.Coverage = d.request(), d.coverage()
	t.Root = d.span(0, depth)
	t.Joined = list(d, func() *tree.Trace { return d.traceBody(depth + 1) })
	return t
}

func (d *decoder) span(base int64, depth int) *tree.Span {
	if depth > maxDepth {
		d.fail()
	}
	s := &tree.Span{}
	d.bytes(s.ID[:])
	s.Kind, s.Role = tree.Kind(d.int()), tree.Role(d.int())
	s.Incomplete, s.Ambiguous = d.bool(), d.bool()
	s.Operation, s.Number = d.string(), d.string()
	s.Start = d.time(base)
	s.End = d.time(s.Start.At)
	s.Error = d.string()
	s.Fields = list(d, func() tree.Field { return tree.Field{Key: d.string(), Value: d.string()} })
	s.Links = list(d, func() (l tree.Link) {
		d.bytes(l.Trace[:])
		d.bytes(l.Span[:])
		l.Reason = d.string()
		return l
	})
	s.Call = d.call()
	s.Children = list(d, func() *tree.Span { return d.span(s.Start.At, depth+1) })
	return s
}

func list[T any](d *decoder, item func() T) []T {
	n := d.count()
	if n == 0 {
		return nil
	}
	items := make([]T, 0, min(n, 32))
	for ; n > 0 && !d.corrupt; n-- {
		items = append(items, item())
	}
	return items
}
