package klog

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/log2span/log2span/converter/internal/format"
)

// Limits, all far above real logs. A block is at most a few hundred lines,
// three levels deep, and a stream has one open for each process in it.
const (
	maxBlockLines = 20_000
	maxBlockBytes = 4 << 20
	maxDepth      = 64
	maxOpenBlocks = 1024
	maxOpenBytes  = 32 << 20
	lineCost      = 400 // bytes that a parsed line takes besides its text
	// maxValueLines is how many lines the values of one line's fields can span.
	maxValueLines = 64
)

// How many lines of other blocks may pass before a silent block is over. One
// process writes a block at once, but merged logs interleave. The old layouts
// often have no last line, so waiting long would hold most of them back.
const (
	patienceOld = 200
	patience    = 2048
)

// A reader gathers the lines of a stream into blocks.
type reader struct {
	stream   *format.Stream
	open     []*block            // oldest first; closed ones linger until Expire
	byNumber map[string][]*block // oldest first
	count    int                 // blocks not closed
	bytes    int
	age      format.Age
	lastHead int64  // offset of the last first line
	doubled  string // the END line of the last block whose lines came twice

	// continuing is the block that takes lines without a prefix: one in layout A,
	// or one with a newline in a value.
	continuing *block
}

// A block is the lines seen so far that share a number.
type block struct {
	number string
	writer *format.Writer
	at     format.Context // of the head, or else of the first line seen
	from   int64
	to     int64
	seen   int64 // Age.Lines at its last line
	bytes  int

	head    *line
	before  []*line // lines that came before the head
	items   []*line
	end     *line
	partial *line // a line whose times are still to come
	joined  int   // lines added to partial
	cutHead *line // a first line that never got its times
	// startInferred is true if the start is not printed, but comes from the header's clock.
	startInferred bool
	doubled       bool // the head came twice, so every line may
	damaged       bool // a line could not be read
	refused       bool
	closed        bool
}

func (b *block) name() string {
	if b.number == "" {
		return "a trace"
	}
	return "Trace[" + b.number + "]"
}

func (r *reader) add(l *line, at *format.Context) {
	r.age.Lines++
	opens := l.kind == head || (l.kind == partial && strings.HasPrefix(l.text, `"`))
	b := r.find(l.number, at.Writer, opens)
	if b != nil && opens && (b.head != nil || b.refused) {
		if b.head != nil && b.head.text == l.text && len(b.items) == 0 {
			b.doubled = true
			return
		}
		r.close(b) // the number has come round again
		b = nil
	}
	if b == nil && l.kind == end && r.doubled == l.number+l.text {
		return
	}
	if b == nil {
		b = r.newBlock(l.number, at)
	}
	r.dropPartial(b)
	if opens {
		b.at, b.writer, r.lastHead = *at, at.Writer, at.Start
	}
	if r.grow(b, len(l.text)+lineCost, at) {
		r.take(b, l)
	}
}

// find returns the open block with that number. Programs that do not seed
// their generator print the same numbers, so the writer decides between them.
func (r *reader) find(number string, w *format.Writer, opens bool) *block {
	var other *block
	for _, b := range slices.Backward(r.byNumber[number]) {
		if b.writer.Same(w) {
			return b
		}
		if !opens || b.head == nil {
			other = b
		}
	}
	return other
}

func (r *reader) newBlock(number string, at *format.Context) *block {
	for r.count >= maxOpenBlocks {
		r.closeOldest()
	}
	b := &block{number: number, writer: at.Writer, at: *at, from: at.Start}
	r.byNumber[number] = append(r.byNumber[number], b)
	r.open = append(r.open, b)
	r.count++
	return b
}

func (r *reader) closeOldest() {
	r.close(r.open[0])
	r.open[0] = nil
	r.open = r.open[1:]
}

// grow accounts for one more line of b, and reports whether b still takes it.
func (r *reader) grow(b *block, size int, at *format.Context) bool {
	// A line that came in pieces is whole only after lines that began later.
	b.from, b.to, b.seen = min(b.from, at.Start), max(b.to, at.End), r.age.Lines
	if b.refused {
		return false
	}
	b.bytes += size
	r.bytes += size
	lines := len(b.items) + len(b.before)
	if lines >= maxBlockLines || b.bytes-lines*lineCost > maxBlockBytes {
		r.refuse(b, fmt.Sprintf("it is over the limit of %d lines or %d MiB", maxBlockLines, maxBlockBytes>>20))
		return false
	}
	for r.bytes > maxOpenBytes && !b.closed {
		r.closeOldest()
	}
	return !b.closed
}

// refuse drops the lines of b. It stays open, to swallow the rest of them.
func (r *reader) refuse(b *block, why string) {
	r.stream.Warn(b.at.Place, b.name()+" was skipped: "+why)
	r.bytes -= b.bytes
	b.head, b.before, b.items, b.partial, b.bytes, b.refused = nil, nil, nil, nil, 0, true
	if r.continuing == b {
		r.continuing = nil
	}
}

func (r *reader) take(b *block, l *line) {
	switch {
	case l.kind == partial:
		b.partial, b.joined, r.continuing = l, 0, b
	case l.kind == head:
		b.head = l
		r.stream.NoteDate(l.start.Local)
		if l.layout == layoutA {
			r.continuing = b
		}
		// Newest first, the head is the last line of its block.
		if len(b.before) > 0 && b.before[0].kind == end {
			r.close(b)
		}
	case b.head == nil:
		b.before = append(b.before, l)
		if l.kind == end && b.cutHead != nil && r.stream.Dated() != 0 {
			r.close(b)
		}
	case l.kind == end:
		b.end = l
		if b.doubled {
			r.doubled = l.number + l.text
		}
		r.close(b)
	case !b.doubled || len(b.items) == 0 || b.items[len(b.items)-1].text != l.text:
		b.items = append(b.items, l)
	}
}

// dropPartial gives up on the line of b that never got its times.
func (r *reader) dropPartial(b *block) {
	if b.partial == nil {
		return
	}
	if b.head == nil && b.cutHead == nil && b.number != "" && strings.HasPrefix(b.partial.text, `"`) {
		b.cutHead = b.partial
	} else {
		b.damaged = true
	}
	b.partial = nil
	if r.continuing == b {
		r.continuing = nil
	}
}

// Leftover implements format.Reader.
func (r *reader) Leftover(text string, at *format.Context) bool {
	b := r.continuing
	if b == nil {
		return false
	}
	if b.partial == nil {
		return r.leftoverOfLayoutA(b, text, at)
	}
	l := b.partial
	b.joined++
	if b.joined > maxValueLines {
		r.dropPartial(b)
		return false
	}
	if !r.grow(b, len(text), at) {
		return true
	}
	// The newline is part of a value, unless a mail or an editor broke the line.
	start := l.text
	for _, between := range [...]string{"\n", " ", ""} {
		l.text = start + between + text
		l.parse()
		if l.kind != partial {
			b.partial, r.continuing = nil, nil
			r.take(b, l)
			return true
		}
	}
	l.text = start + "\n" + text
	return false // the line may yet be another format's
}

func (r *reader) leftoverOfLayoutA(b *block, text string, at *format.Context) bool {
	if strings.HasPrefix(text, `"`) { // from 1.6 the END line begins with the name
		_, text, _ = cutName(text)
	}
	l := r.newLine("", strings.TrimSpace(text), format.KlogTime{})
	if l.kind != offsetStep && l.kind != end {
		b.joined++
		if b.joined > maxValueLines {
			r.continuing = nil
		}
		return false
	}
	if r.grow(b, len(text)+lineCost, at) {
		r.take(b, l)
	}
	return true
}

// NeedsNextLine implements format.Reader.
func (r *reader) NeedsNextLine() bool { return r.continuing != nil }

// Expire implements format.Reader.
func (r *reader) Expire() {
	idle, old := r.age.Idle(r.stream), r.age.Old(r.stream)
	r.closeWhere(func(b *block) bool {
		silent := r.age.Lines - b.seen
		return idle || silent > patience || ((silent > patienceOld || b.seen <= old) && b.head != nil && b.head.layout == layoutB)
	})
}

// Release implements format.Reader. A block that lacks its END is over once
// a later block has begun.
func (r *reader) Release(before int64) {
	r.closeWhere(func(b *block) bool {
		return b.to <= before && (b.head != nil && b.head.layout == layoutB || b.to <= r.lastHead && r.lastHead < before)
	})
}

// Close implements format.Reader.
func (r *reader) Close() { r.closeWhere(func(*block) bool { return true }) }

// Pending implements format.Reader.
func (r *reader) Pending() int64 {
	first := int64(math.MaxInt64)
	for _, b := range r.open {
		if !b.closed {
			first = min(first, b.from)
		}
	}
	return first
}

func (r *reader) closeWhere(over func(*block) bool) {
	r.open = slices.DeleteFunc(r.open, func(b *block) bool {
		if !b.closed && over(b) {
			r.close(b)
		}
		return b.closed
	})
}

func (r *reader) close(b *block) {
	if b.closed {
		return
	}
	r.dropPartial(b)
	if r.continuing == b {
		r.continuing = nil
	}
	b.closed = true
	r.count--
	r.bytes -= b.bytes
	r.byNumber[b.number] = slices.DeleteFunc(r.byNumber[b.number], func(other *block) bool { return other == b })
	if len(r.byNumber[b.number]) == 0 {
		delete(r.byNumber, b.number)
	}
	if !b.refused {
		r.stream.Try(b.at.Place, func() { r.emit(b) })
	}
	b.head, b.cutHead, b.before, b.items = nil, nil, nil, nil
}
