// Package envelope takes log lines out of what runtimes, shippers, exports and
// people wrap around them, and notes what the wrapping knows: the time, the
// host, the pod. Envelopes nest, so each is a layer that peels itself off and
// passes what is inside back to the top.
package envelope

import (
	"slices"
	"strings"

	"github.com/log2span/log2span/converter/internal/clock"
	"github.com/log2span/log2span/converter/internal/format"
	"github.com/log2span/log2span/converter/internal/jsonscan"
	"github.com/log2span/log2span/converter/internal/scan"
)

// A layer removes one envelope. If the line has it, the layer calls
// Unwrapper.peel for each line inside and returns true.
type layer func(u *Unwrapper, l *line) bool

// layers are tried in order on a line that no format recognises.
func layers() []layer {
	return []layer{
		peelJSON,
		peelAuditHeader,
		peelTitle,
		peelTimestamp,
		peelSyslog,
		peelJournalEntry,
		peelLogfmt,
		peelToolPrefix,
		peelUnknown,
	}
}

// Markers find the lines that matter without showing a format's marker: CRI
// fragments, journald's byte arrays, grep's colours, the titles of sections, and
// audit events whose ID an export has renamed or left out.
var Markers = []string{
	"stderr P ", "stdout P ", `"MESSAGE":[`, "\x1b[m\x1b[K",
	"logs for container", "] <==\n", "] <==\r", "log <==", "==> ku",
	"auditid", "audit_id", endKey,
}

const (
	// MaxLine is the longest line, JSON record or CSV row that is read.
	MaxLine = 8 << 20
	// maxLayers bounds the envelopes and JSON levels around one line.
	maxLayers = 32
)

// A line is text and what its envelopes so far have told.
type line struct {
	text     string
	writer   format.Writer
	place    format.Place
	stamp    int64
	ownStamp bool
	logged   format.KlogTime
	depth    int
	indent   int  // of text, as it was found
	tabbed   bool // that indent has a tab, or journalctl's spaces for one
	resumed  bool // text is the rest of a document whose first records have been read
}

// A Config is what an Unwrapper works with.
type Config struct {
	Readers []format.Reader
	Markers *scan.Set
	// Deliver takes each record. It must not keep at.
	Deliver func(r format.Record, at *format.Context)
	// Whole reports whether a line gives a record with no help. Such a line is
	// never taken for the rest of one that was cut.
	Whole func(text string) bool
	// Warn reports damage. An Unwrapper without it keeps no state and touches
	// none of the formats', so it can run beside others; where it would need
	// the lines around one, Unwrap says so.
	Warn func(at format.Place, cause string)
	// Log gives the user's time zone, and takes notices. It is set with Warn.
	Log *format.Stream
}

// An Unwrapper peels the lines of one stream.
type Unwrapper struct {
	Config
	layers       []layer
	stateless    bool
	needsContext bool // the line at hand cannot be read alone
	streaming    bool // Stream has taken part of the line at hand
	claimed      int  // unrecognised lines that a format took or warned of

	lines   []*line             // by depth, so that peeling allocates nothing
	members [][]jsonscan.Member // the same
	writers []*format.Writer    // recently seen, to share
	context format.Context

	// Where the last line was found in a record with no key known for it. Lines
	// without a marker are looked for there.
	lineKey   string
	lineIndex int

	fragments fragments
	document  document
	table     table
	entry     journalEntry
	section   section
	dates     dates
	// afterDocument counts down the lines that are read after a pretty-printed
	// record. Another may follow, whose first lines hold no marker.
	afterDocument int
}

// New returns an Unwrapper.
func New(cfg Config) *Unwrapper {
	return &Unwrapper{Config: cfg, layers: layers(), stateless: cfg.Warn == nil, lineIndex: -1}
}

// Unwrap takes one line, without its newline; stamp is its time or 0. It
// reports false if a stateless Unwrapper could not read the line alone.
func (u *Unwrapper) Unwrap(text string, at format.Place, w *format.Writer, stamp int64) bool {
	u.needsContext, u.fragments.readAll = false, max(0, u.fragments.readAll-1)
	// A document that later lines of another shape do not continue is over.
	if u.document.open() && at.Line-u.document.lastLine > maxGap {
		u.document.finish(u)
	}
	u.fragments.expire(u, at)
	u.afterDocument = max(0, u.afterDocument-1)
	u.peel(&line{writer: *w, place: at, stamp: stamp, depth: -1}, text)
	return !u.needsContext
}

// inner returns a copy of l one level down, or nil beyond the limit.
func (u *Unwrapper) inner(l *line) *line {
	depth := l.depth + 1
	if depth >= maxLayers {
		u.warn(l.place, "a line was skipped: it is inside more than the limit of 32 envelopes or JSON levels")
		return nil
	}
	for depth >= len(u.lines) {
		u.lines, u.members = append(u.lines, new(line)), append(u.members, nil)
	}
	in := u.lines[depth]
	*in = *l
	in.depth = depth
	return in
}

// peel reads text, which was found inside outer.
func (u *Unwrapper) peel(outer *line, text string) {
	l := u.inner(outer)
	if text = strings.TrimRight(text, "\r\n"); l == nil || u.splitLines(l, text) {
		return
	}
	l.text = clean(text)
	l.indent = len(l.text) - len(strings.TrimLeft(l.text, " \t"))
	if u.document.continues(u, l) || u.entry.continues(u, l) || peelCSV(u, l) {
		return
	}
	const tabWidth = 8
	l.tabbed = strings.Contains(l.text[:l.indent], "\t") || l.depth > 0 && l.indent >= tabWidth
	l.text = l.text[l.indent:]
	if l.text == "" {
		return
	}
	if l.text[0] != '{' {
		for _, e := range u.Readers {
			if record, verdict := e.ParseText(l.text); u.accept(l, record, verdict) {
				return
			}
		}
	}
	for _, peel := range u.layers {
		if peel(u, l) {
			return
		}
	}
	u.leftover(l, l.text)
}

// accept delivers a format's record, and reports whether the line was its own.
func (u *Unwrapper) accept(l *line, record format.Record, verdict format.Verdict) bool {
	switch {
	case verdict == format.Foreign:
		return false
	case verdict == format.Partial && u.stateless:
		u.needsContext = true
	case record != nil:
		u.Deliver(record, u.contextOf(l))
	}
	return true
}

// leftover offers text that nothing recognised to the formats.
func (u *Unwrapper) leftover(l *line, text string) {
	if u.stateless {
		u.needsContext = u.needsContext || u.Markers.In(text)
		return
	}
	for _, e := range u.Readers {
		if e.Leftover(text, u.contextOf(l)) {
			u.claimed++
			return
		}
	}
	switch {
	case u.table.noteHeader(l, text, namesMessage):
	case hasNumberAfter(text, "Trace["):
		u.Warn(l.place, "a line of a Trace[...] block was skipped: it is cut short or damaged")
	case namesEventTime(text):
		u.Warn(l.place, "audit events seem to be here, but were skipped: only JSON, and CSV with its header in the first 32 lines, can be read")
	}
}

func hasNumberAfter(text, label string) bool {
	_, rest, _ := strings.Cut(text, label)
	return clock.Digits(rest) > 0
}

func (u *Unwrapper) contextOf(l *line) *format.Context {
	u.context = format.Context{Place: l.place, Writer: u.share(&l.writer), Stamp: l.stamp, OwnStamp: l.ownStamp, Logged: l.logged, Tabbed: l.tabbed}
	return &u.context
}

// share returns a copy of w that may be kept. Nearby lines of one writer get the same copy.
func (u *Unwrapper) share(w *format.Writer) *format.Writer {
	for _, known := range u.writers {
		if *known == *w {
			return known
		}
	}
	// Cloning lets go of the line that the names were cut from.
	known := &format.Writer{Source: w.Source, Tag: strings.Clone(w.Tag)}
	for _, name := range []*string{&known.Service, &known.Host, &known.Namespace, &known.Pod, &known.Container} {
		*name = strings.Clone(*name)
	}
	u.writers = append([]*format.Writer{known}, u.writers[:min(len(u.writers), 15)]...)
	return known
}

// needsState is called before a line is remembered. A stateless Unwrapper cannot
// do that, so it returns true, and leaves the line to the one that reads in order.
func (u *Unwrapper) needsState() bool {
	u.needsContext = u.needsContext || u.stateless
	return u.stateless
}

func (u *Unwrapper) warn(at format.Place, cause string) {
	if !u.needsState() {
		u.Warn(at, cause)
	}
}

// needsNextLine reports whether a format waits for a line that has no marker.
func (u *Unwrapper) needsNextLine() bool {
	return !u.stateless && slices.ContainsFunc(u.Readers, format.Reader.NeedsNextLine)
}

// Busy reports whether the next line is needed whatever it holds.
func (u *Unwrapper) Busy() bool {
	return len(u.fragments.open) > 0 || u.fragments.readAll > 0 || u.document.open() || u.table.columns != nil ||
		u.entry.members != nil || u.section.anyTitle || u.afterDocument > 0 || u.needsNextLine()
}

// Pending returns the offset of the first line that is held, or else otherwise.
func (u *Unwrapper) Pending(otherwise int64) int64 {
	for _, f := range u.fragments.open {
		otherwise = min(otherwise, f.first.place.Start)
	}
	if u.document.open() {
		otherwise = min(otherwise, u.document.first.place.Start)
	}
	if u.table.row != nil {
		otherwise = min(otherwise, u.table.row[0].place.Start)
	}
	if u.entry.members != nil {
		otherwise = min(otherwise, u.entry.first.place.Start)
	}
	if held := u.dates.undated; len(held) > 0 {
		otherwise = min(otherwise, held[0].line.place.Start)
	}
	return otherwise
}

// Close reads what is held as if it were whole.
func (u *Unwrapper) Close() {
	// Each can hold any of the others, to a bounded depth.
	for range maxLayers {
		u.table.finishRow(u)
		u.entry.finish(u)
		u.document.finish(u)
		u.fragments.finishAll(u)
	}
	u.giveUpUndated()
	u.table, u.dates = table{}, dates{}
}

// EndLine says that the last line was cut, so JSON that it left open is too.
func (u *Unwrapper) EndLine() { u.document.finish(u) }

// NextFile forgets what was true of the last file only.
func (u *Unwrapper) NextFile() {
	u.table.finishRow(u)
	u.giveUpUndated()
	u.table, u.section, u.dates = table{}, section{}, dates{}
}

// Reset forgets the lines that are held, after a panic has left them in doubt.
func (u *Unwrapper) Reset() {
	u.fragments, u.document, u.entry, u.table.row = fragments{}, document{}, journalEntry{}, nil
}
