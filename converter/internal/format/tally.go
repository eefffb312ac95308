package format

import (
	"math"
	"slices"

	"github.com/zeebo/xxh3"

	"github.com/log2span/log2span/converter/internal/clock"
	"github.com/log2span/log2span/converter/tree"
	"github.com/log2span/log2span/internal/kube"
	"github.com/log2span/log2span/internal/tally"
)

// maxOpenBatches is how many batches are filled at once: a few steps of a few servers.
const maxOpenBatches = 16

// A Batch has the packed records of one step, one writer and one form of line.
type Batch struct {
	// At is that of its first line.
	At     Context
	step   int64
	form   form
	packed string
}

// A form is a kind of line and of clock.
type form uint8

const (
	auditEvent form = iota
	httpLine
	// yearlessLine has the times of [KlogTime.Yearless].
	yearlessLine
)

// Batches sorts records into batches.
type Batches struct {
	// Done takes each batch that is complete.
	Done func(Batch)

	open, spare []*openBatch
}

type openBatch struct {
	Batch
	tally.Packer
	idle bool
}

// Add takes the record of an audit event.
func (b *Batches) Add(r *tally.Record, at *Context) { b.add(r, at, auditEvent) }

func (b *Batches) add(r *tally.Record, at *Context, f form) {
	step := tally.StepOf(r.At)
	i := slices.IndexFunc(b.open, func(o *openBatch) bool {
		return o.step == step && o.form == f && o.At.File == at.File && o.At.Writer.Same(at.Writer)
	})
	if i < 0 {
		i = b.begin(Batch{At: *at, step: step, form: f})
	}
	o := b.open[i]
	o.idle, o.At.Start = false, min(o.At.Start, at.Start)
	if o.Add(r, at.Line-o.At.Line); o.Full() {
		b.finish(func(other *openBatch) bool { return other == o })
	}
}

func (b *Batches) begin(batch Batch) (index int) {
	if len(b.open) == maxOpenBatches {
		oldest := b.open[0]
		b.finish(func(o *openBatch) bool { return o == oldest })
	}
	if len(b.spare) == 0 {
		b.spare = append(b.spare, new(openBatch))
	}
	o := b.spare[len(b.spare)-1]
	o.Batch, b.open, b.spare = batch, append(b.open, o), b.spare[:len(b.spare)-1]
	return len(b.open) - 1
}

func (b *Batches) finish(due func(*openBatch) bool) {
	for i := 0; i < len(b.open); {
		o := b.open[i]
		if !due(o) {
			i++
			continue
		}
		b.open, b.spare = slices.Delete(b.open, i, i+1), append(b.spare, o)
		o.packed = o.Finish()
		b.Done(o.Batch)
	}
}

// Expire completes the batches that have had no record since it was last called.
func (b *Batches) Expire() {
	b.finish(func(o *openBatch) bool { return o.idle })
	for _, o := range b.open {
		o.idle = true
	}
}

// Release completes the batches that begin before the offset.
func (b *Batches) Release(before int64) {
	b.finish(func(o *openBatch) bool { return o.At.Start < before })
}

// Pending returns the offset of the first line of an open batch, or math.MaxInt64.
func (b *Batches) Pending() int64 {
	first := int64(math.MaxInt64)
	for _, o := range b.open {
		first = min(first, o.At.Start)
	}
	return first
}

// CountLine takes the record of an httplog line, whose times are yearless or else in Unix time.
func (s *Stream) CountLine(r *tally.Record, at *Context, yearless bool) {
	r.Marks |= tally.HTTPLog
	if yearless {
		s.Tally.add(r, at, yearlessLine)
	} else {
		s.Tally.add(r, at, httpLine)
	}
}

// EmitBatch emits a batch as an event at the start of its step, so that it is dated, sorted and merged as traces are.
func (s *Stream) EmitBatch(b Batch) {
	when := b.step
	if b.form != auditEvent {
		when++ // after the audit events of the same requests, which tell more
	}
	instant := tree.Time{At: when, Min: when, Max: when}
	root := &tree.Span{Kind: tree.KindEvent, Role: kube.Unknown, Operation: kube.RequestsCounted, Start: instant, End: instant}
	Identify(root, when, int64(xxh3.HashString(b.packed)))
	b.At.End = b.At.Start + 1 // batches overlap, and a reader's position must be able to lie within one
	t := &tree.Trace{
		ID: TraceID(root.ID), Root: root, Emitter: tree.Kubernetes, Event: &tree.Event{Kind: kube.RequestsCounted}, Tally: b.packed,
		Source: b.At.Writer.Source, Origin: s.Origin(b.At.Place, b.At.Writer),
	}
	t.Source.Service, t.Source.Member = ServerOf(t.Source), ""
	if b.form != yearlessLine {
		s.Emit(t)
		return
	}
	_, month, day := instant.UTC().Date()
	s.EmitYearless(t, KlogTime{Month: int(month), Day: day, SinceMidnight: when % clock.Day}, b.At.Stamp)
}
