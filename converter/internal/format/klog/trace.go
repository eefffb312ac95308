package klog

import (
	"fmt"
	"slices"
	"time"

	"github.com/log2span/log2span/converter/internal/clock"
	"github.com/log2span/log2span/converter/internal/format"
	"github.com/log2span/log2span/converter/internal/interpret"
	"github.com/log2span/log2span/converter/tree"
)

// emit turns a block that is over into a trace.
func (r *reader) emit(b *block) {
	if b.head == nil && b.cutHead != nil {
		if problem := r.restoreHead(b); problem != "" {
			r.stream.Warn(b.at.Place, b.name()+" was skipped: "+problem)
			return
		}
		r.stream.Warn(b.at.Place, b.name()+" has a first line that is cut short; its times were taken from its other lines")
	}
	if b.head == nil {
		cause := "its first line, which has the date, is not in the log"
		if b.damaged {
			cause = "its first line is cut short or damaged"
		}
		r.stream.Warn(b.at.Place, b.name()+" was skipped: "+cause)
		return
	}
	b.restoreOrder()
	root, printed := b.head.span, b.printedAt()
	switch {
	case b.head.layout == layoutC:
		if !b.placeByClocks(printed) {
			r.stream.Warn(b.at.Place, fmt.Sprintf("%s was skipped: it nests deeper than the limit of %d levels", b.name(), maxDepth))
			return
		}
	case !b.placeByOffsets(printed):
		r.stream.Warn(b.at.Place, b.name()+" was skipped: it has no END line, and nothing else gives its duration")
		return
	}
	if cut := b.end == nil && b.head.layout != layoutB; cut || b.damaged {
		root.Incomplete = true
		cause := " has a line that is cut short or damaged"
		if cut {
			cause = " is cut off before its END line"
		}
		r.stream.Warn(b.at.Place, b.name()+cause+"; the rest of it was converted and marked incomplete")
	}
	markFailures(root)
	format.Identify(root, b.head.start.Local, b.head.elapsed, b.number, root.Operation)

	t := &tree.Trace{Root: root, Emitter: tree.Kubernetes, Source: b.writer.Source, Origin: r.stream.Origin(b.at.Place, b.writer)}
	if r.stream.Quote {
		t.Lines = b.quote()
	}
	t.Origin.Start, t.Origin.End = b.from, b.to
	interpret.Trace(t)
	t.Source.Service, t.Source.Member = serviceOf(t), ""
	r.stream.LastProgram = t.Source.Service
	var ok bool
	if t.ID, ok = format.ParseUUID(t.Request.AuditID); !ok {
		t.ID = format.TraceID(root.ID)
	}
	if b.head.start.Zoned {
		r.stream.Emit(t)
	} else {
		r.stream.EmitLocal(t, b.at.Stamp, printed)
	}
}

// restoreOrder puts the lines that came before the head after it. They are
// reversed in a log that runs newest first, unless an export sorted by whole
// seconds and kept the order within each.
func (b *block) restoreOrder() {
	if len(b.before) == 0 {
		return
	}
	if b.before[len(b.before)-1].kind != end {
		slices.Reverse(b.before)
	}
	for _, l := range b.before {
		if l.kind == end {
			b.end = l
		} else {
			b.items = append(b.items, l)
		}
	}
}

// printedAt returns the local time at which the block was printed, or 0.
func (b *block) printedAt() int64 {
	start, logged := b.head.start, b.head.logged
	if logged.Month == 0 {
		if !b.at.OwnStamp {
			return 0
		}
		// JSON logging: take the zone out of the logger's Unix time.
		zone := time.Duration(start.Local + b.head.elapsed - b.at.Stamp).Round(15 * time.Minute)
		return b.at.Stamp + int64(zone)
	}
	// The header has no year: take the one that puts it just after the start.
	year := time.Unix(0, start.Local).UTC().Year()
	for _, y := range [...]int{year, year + 1} {
		if midnight, ok := clock.Date(y, logged.Month, logged.Day); ok && midnight > start.Local-2*clock.Day {
			return midnight + logged.SinceMidnight
		}
	}
	return 0
}

// markFailures sets the error of each step that shows one, and of the trace
// that recorded the step. A nested trace's failure need not be the request's.
func markFailures(s *tree.Span) {
	for _, c := range s.Children {
		if c.Kind != tree.KindStep {
			markFailures(c)
		} else if c.Error = failure(c); c.Error != "" {
			s.Error = c.Error
		}
	}
}

// quote returns the block's lines, without the header that klog put before the first.
func (b *block) quote() (lines []tree.Line) {
	number := b.at.Line
	for _, l := range slices.Concat([]*line{b.head}, b.items, []*line{b.end}) {
		switch {
		case l == nil:
		case len(lines) == format.MaxQuoteLines:
			return append(lines, tree.Line{Text: "…"})
		case b.number == "":
			lines = append(lines, format.Quote(number, l.text))
		default:
			lines = append(lines, format.Quote(number, b.name()+": "+l.text))
		}
		number = 0
	}
	return lines
}
