package etcd

import (
	"cmp"
	"math"
	"slices"
	"time"

	"github.com/log2span/log2span/converter/internal/clock"
	"github.com/log2span/log2span/converter/internal/format"
	"github.com/log2span/log2span/converter/internal/format/failure"
	"github.com/log2span/log2span/converter/internal/interpret"
	"github.com/log2span/log2span/converter/tree"
	"github.com/log2span/log2span/internal/kube"
)

// A line waits for its companions until the log is both companionTime and
// companionRecords past it. Time alone would not do: a frozen process prints the
// two lines of one request seconds apart.
const (
	companionTime    = clock.Second
	companionRecords = 24
	// A member that has printed nothing for idleRecords has no more to add.
	idleRecords = 200
	// maxRecords ends the wait in a flood of lines.
	maxRecords = 4096
	maxMembers = 1024
)

// A reader gathers the lines of each request. It makes no use of their order,
// so a log can run newest first.
type reader struct {
	stream  *format.Stream
	pools   []*pool
	members map[format.Writer]string
	matcher matcher
	age     format.Age
}

// A pool is the waiting lines of one process, in the order they came.
type pool struct {
	writer *format.Writer
	events []*event
	member string
	// kept is len(events) after the last pass of Expire, and old is Age.Old at that pass.
	// A live reader calls Release all the time, which must not put the next pass off.
	kept int
	old  int64
}

func (r *reader) add(e *event, at *format.Context) {
	if e.ts.Zoned {
		r.stream.NoteZone(e.ts)
	}
	if e.errorFrom == "" {
		r.stream.LastProgram = kube.Etcd
	}
	if e.kind == memberLine {
		r.setMember(at.Writer, e.span.Field("member"))
	} else if e.kind == firstLine && r.stream.NoteStart(kube.Etcd, at) {
		r.setMember(at.Writer, "")
	}
	switch e.kind {
	case brokenLine:
		r.stream.Warn(at.Place, e.note)
	case firstLine, memberLine, untimedLine:
		if e.ts.Local != 0 && (e.errorFrom == "" || r.members[*at.Writer] != "" || failure.IsEtcd(at.Writer.Source, e.errorFrom)) {
			e.place, e.stamp = at.Place, at.Stamp
			r.emit(e, r.pool(at.Writer))
		}
	default:
		if e.span.Incomplete {
			r.stream.Warn(at.Place, "an etcd trace has a step that cannot be read; the rest of it was converted and marked incomplete")
		}
		r.age.Lines++
		e.place, e.stamp, e.seen = at.Place, at.Stamp, r.age.Lines
		writer := at.Writer
		if e.process != "" {
			writer = &format.Writer{Source: writer.Source, Tag: writer.Tag + e.process}
		}
		p := r.pool(writer)
		p.events = append(p.events, e)
	}
}

// setMember notes whose lines follow. Those that wait were printed by the process before.
func (r *reader) setMember(w *format.Writer, id string) {
	p := r.pool(w)
	r.release(p, func(*event) bool { return true })
	if len(r.members) >= maxMembers {
		clear(r.members)
	}
	p.member, r.members[*w] = id, id
}

func (r *reader) pool(w *format.Writer) *pool {
	for _, p := range r.pools {
		if p.writer.Same(w) {
			p.writer = w
			return p
		}
	}
	p := &pool{writer: w, member: w.Member}
	if member, ok := r.members[*w]; ok {
		p.member = member
	}
	r.pools = append(r.pools, p)
	return p
}

// Expire implements format.Reader.
func (r *reader) Expire() {
	if r.age.Idle(r.stream) {
		r.Close()
	}
	old := r.age.Old(r.stream)
	r.eachPool(func(p *pool) {
		last, records := p.events[len(p.events)-1], r.age.Lines
		idle := records-last.seen > idleRecords
		due := idle || p.events[0].seen <= old && p.old != old
		// Matching again only once the pool has doubled keeps a flood cheap.
		if !due && len(p.events) < 2*p.kept && records-p.events[0].seen < idleRecords {
			return
		}
		if !due && p.kept > idleRecords && len(p.events) < p.kept+p.kept/2 {
			return
		}
		r.release(p, func(e *event) bool {
			age := records - e.seen
			return idle || e.seen <= old || age > maxRecords ||
				(age > companionRecords && clock.Abs(last.ts.Unix()-e.ts.Unix()) > companionTime)
		})
		p.kept, p.old = len(p.events), old
	})
}

// Release implements format.Reader.
func (r *reader) Release(before int64) {
	complete := func(e *event) bool { return e.place.Start < before }
	r.eachPool(func(p *pool) {
		if slices.ContainsFunc(p.events, complete) {
			r.release(p, complete)
		}
	})
}

// Close implements format.Reader.
func (r *reader) Close() { r.Release(math.MaxInt64) }

// Pending implements format.Reader.
func (r *reader) Pending() int64 {
	first := int64(math.MaxInt64)
	for _, p := range r.pools {
		for _, e := range p.events {
			first = min(first, e.place.Start)
		}
	}
	return first
}

// eachPool calls f for each pool that has lines, and forgets those left empty.
func (r *reader) eachPool(f func(*pool)) {
	r.pools = slices.DeleteFunc(r.pools, func(p *pool) bool {
		if len(p.events) > 0 {
			f(p)
		}
		return len(p.events) == 0
	})
}

// release emits the requests of which every line is complete.
func (r *reader) release(p *pool, complete func(*event) bool) {
	if len(p.events) > 0 && r.stream.Guard.Try(func() { r.matcher.match(p.events) }) != nil {
		r.stream.Warn(p.events[0].place, "the lines from here on were not merged by request, because log2span has a bug; please report it")
		for _, e := range p.events {
			e.parent, e.child = nil, nil
		}
	}
	p.events = slices.DeleteFunc(p.events, func(e *event) bool {
		top := e
		for top.parent != nil {
			top = top.parent
		}
		for line := top; line != nil; line = line.child {
			if !complete(line) {
				return false
			}
		}
		if e == top {
			r.stream.Try(top.place, func() { r.emit(top, p) })
		}
		return true
	})
	p.kept = min(p.kept, len(p.events))
}

// emit makes one tree of a chain of lines: the call, the trace, the warning.
func (r *reader) emit(top *event, p *pool) {
	main, from, to := top, top.place.Start, top.place.End
	for line := top.child; line != nil; line = line.child {
		from, to = min(from, line.place.Start), max(to, line.place.End)
	}
	if top.kind == statsLine && top.child != nil {
		main = top.child
	}
	var lines []tree.Line
	for line := top; line != nil && r.stream.Quote; line = line.child {
		lines = append(lines, line.quote())
	}
	slices.SortFunc(lines, func(a, b tree.Line) int { return a.Number - b.Number })
	merge(top)
	if top.span.Kind == tree.KindEvent { // two members can print the same line in one millisecond
		format.Identify(top.span, 0, 0, string(top.span.ID[:]), p.member)
	}
	t := &tree.Trace{
		ID: format.TraceID(main.span.ID), Root: top.span, Emitter: tree.Etcd, Lines: lines,
		Source: p.writer.Source, Origin: r.stream.Origin(main.place, p.writer),
	}
	t.Source.Service, t.Source.Member = kube.Etcd, p.member
	interpret.Trace(t)
	t.Event = cmp.Or(top.failure, t.Event)
	t.Origin.Start, t.Origin.End = from, to
	switch {
	case main.ts.Zoned:
		t.Origin.Zone = time.Duration(main.ts.Offset)
		r.stream.Emit(t)
	case main.yearless != nil:
		r.stream.EmitYearless(t, *main.yearless, 0)
	default:
		r.stream.EmitLocal(t, main.stamp, main.ts.Local)
	}
}
