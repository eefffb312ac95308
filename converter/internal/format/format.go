// Package format is the contract between the envelopes, which uncover lines,
// and the log formats, which turn lines into traces. It also holds what the
// formats share: time zones and IDs.
package format

import (
	"math"

	"github.com/log2span/log2span/converter/internal/clock"
	"github.com/log2span/log2span/converter/internal/jsonscan"
	"github.com/log2span/log2span/converter/tree"
)

// A Format is one family of log lines.
type Format struct {
	// Markers are ASCII strings of at least six bytes. Every line that the
	// format wants holds one, and other lines seldom do.
	Markers []string
	// New returns the reader of that format for one stream.
	New func(*Stream) Reader
}

// A Reader reads one format from one stream. Its first three methods keep no
// state and are called on any goroutine; the rest, and Record.Add, are called
// on one goroutine, in the order of the log.
type Reader interface {
	// ParseText reads a line that begins with the format's own text.
	ParseText(text string) (Record, Verdict)
	// ParseObject reads a JSON object or a row. It must not keep the slice.
	ParseObject(members []jsonscan.Member) (Record, Verdict)
	// Find returns where the format's text begins behind an unknown prefix, or -1.
	Find(text string) int

	// Leftover offers a line that nothing recognised. The format takes it as
	// the rest of a line before it, warns that it is damaged, or returns false.
	Leftover(text string, at *Context) bool
	// NeedsNextLine reports whether the next lines are needed even without a marker.
	NeedsNextLine() bool
	// Expire emits what has waited long enough: see [Age].
	Expire()
	// Release emits what lies before the offset and only waits for lines that
	// may never come.
	Release(before int64)
	// Pending returns the offset of the first line held, or math.MaxInt64.
	Pending() int64
	// Close emits all that is held.
	Close()
}

// A Screen looks at a run of lines that have no envelope, before they are copied and parsed.
// Nearly all lines of an audit log are of fast requests, and need no more than that.
type Screen interface {
	// Takes reports whether the line needs no parsing. Its text is valid until Finish.
	Takes(line string, at Place) bool
	// Finish ends the run. It returns what the Reader must still learn of the
	// lines, or nil. That record's Context has the place at which the run began.
	Finish() Record
}

// SingleLines is the part of a Reader that a format needs whose every record is
// one line, emitted at once. Embed it.
type SingleLines struct{}

// Find implements Reader.
func (SingleLines) Find(string) int { return -1 }

// Leftover implements Reader.
func (SingleLines) Leftover(string, *Context) bool { return false }

// NeedsNextLine implements Reader.
func (SingleLines) NeedsNextLine() bool { return false }

// Expire implements Reader.
func (SingleLines) Expire() {}

// Release implements Reader.
func (SingleLines) Release(int64) {}

// Pending implements Reader.
func (SingleLines) Pending() int64 { return math.MaxInt64 }

// Close implements Reader.
func (SingleLines) Close() {}

// A Verdict says whether a line is a format's own, and whether it is whole.
type Verdict uint8

// The verdicts.
const (
	Foreign Verdict = iota // not this format's
	Noise                  // this format's, but no part of a trace; any Record is an Aside
	Partial                // the Record goes on in the lines that follow
	Whole
)

// A Record is a parsed line.
type Record interface {
	// Add gives the record to the format that parsed it, which must not keep at.
	Add(at *Context)
}

// A Repeater is a Record whose line may come again, with only the fractions of its times changed.
type Repeater interface {
	Record
	// PrintedTime returns the line's own time as it stands there, or "" if its repeats must be parsed.
	PrintedTime() string
	// Repeat counts such a line, once the record has been added. It reports false if that line must be parsed after all.
	Repeat(later int64, at Place) bool
}

// An Aside is the Record of a line that is [Noise]. Whether such lines are
// read at all depends on the lines around them, so they do not age anything.
type Aside struct {
	Stream *Stream
	Stamp  clock.Stamp
}

// Add implements Record.
func (a Aside) Add(*Context) { a.Stream.NoteZone(a.Stamp) }

// A Place is where a line stands in its stream.
type Place struct {
	File       string
	Line       int
	Start, End int64
}

// A Writer is the process that wrote a line, as far as the envelopes tell.
// Source.Service is only a hint: it may be a unit's or a log stream's name.
type Writer struct {
	tree.Source
	Tag string // tells apart writers that Source does not, such as grep's files
}

// A Context is what is known of a line apart from its text.
type Context struct {
	Place
	Writer *Writer // shared, never changed
	// Stamp is the innermost envelope's clock in Unix nanoseconds, or 0.
	Stamp int64
	// OwnStamp is true if the program itself read that clock as it printed.
	OwnStamp bool
	// Tabbed is true if a tab stood before the text, as klog puts before each line of a value that has several.
	Tabbed bool
	// Logged is syslog's time, which has no year and no zone.
	Logged KlogTime
}

// Same reports whether two lines came from one process.
func (w *Writer) Same(other *Writer) bool { return w == other || *w == *other }
