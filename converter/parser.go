package converter

import (
	"cmp"
	"fmt"
	"io"
	"math"
	"time"

	"github.com/log2span/log2span/converter/internal/envelope"
	"github.com/log2span/log2span/converter/internal/format"
	"github.com/log2span/log2span/converter/internal/format/audit"
	"github.com/log2span/log2span/converter/internal/format/etcd"
	"github.com/log2span/log2span/converter/internal/format/failure"
	"github.com/log2span/log2span/converter/internal/format/httplog"
	"github.com/log2span/log2span/converter/internal/format/kine"
	"github.com/log2span/log2span/converter/internal/format/klog"
	"github.com/log2span/log2span/converter/internal/scan"
	"github.com/log2span/log2span/converter/tree"
)

// formats are the log formats that every stream is read for.
var formats = []format.Format{
	failure.Format, // these two before klog, to which any other line with its header is noise
	httplog.Format,
	klog.Format,
	etcd.Format,
	kine.Format,
	audit.Format,
}

// markers finds the lines that are worth parsing.
var markers = func() *scan.Set {
	var all []string
	for _, f := range formats {
		all = append(all, f.Markers...)
	}
	return scan.New(append(all, envelope.Markers...)...)
}()

// A Config describes one log. Its zero value is ready to use.
type Config struct {
	// File names the log in problems and origins.
	File string
	// Source is what the caller knows of the log's writer; see [SourceOfPath].
	// What the log's envelopes say replaces it, and Service is only a hint.
	Source tree.Source
	// Location is the zone of lines that print none and have no envelope that
	// proves one. If it is nil, a zoned line nearby decides, or else UTC.
	Location *time.Location
	// APIMinDuration is the length from which an audit event or an httplog line
	// becomes a trace. Zero means 100 ms, under which a request can be no other
	// trace's parent; a negative value means all.
	APIMinDuration time.Duration
	// Written, if not nil, tells about when the log was last written. It is asked
	// for the year of lines that have none, if no line near them does. Nil means now.
	Written func() time.Time
	// Events also emits the lines that have no duration and so make no span, as
	// traces whose root is of [tree.KindEvent]. Those that are alike and fall in one
	// second are one trace: see [tree.Event.Repeats].
	Events bool
	// Extent adds to Events one at Close, and one before the first trace, that tell which
	// time the log covers: see [tree.Coverage].
	Extent bool
	// Tally adds events that carry all requests of audit events and httplog lines: see [tree.Trace.Tally].
	Tally bool
	// BriefTally lets those events lack users, addresses, names and queries, which takes less time.
	BriefTally bool
	// Quote fills in [tree.Trace.Lines].
	Quote bool
	// AuditLogs, if not nil, is shared with the Parsers of logs that may have the ends of this one's requests.
	AuditLogs *AuditLogs
	// Warn, if not nil, is told of each problem.
	Warn func(Problem)
}

// A Problem is input that could not be converted whole. Reading goes on after it.
type Problem struct {
	File  string
	Line  int
	Cause string
	// Notice is true if nothing is known to be lost.
	Notice bool
}

// Error returns "file:line: cause".
func (p Problem) Error() string { return fmt.Sprintf("%s:%d: %s", p.File, p.Line, p.Cause) }

// SourceOfPath returns what a path in the layout of the kubelet or of
// must-gather tells of the process that wrote the file.
func SourceOfPath(path string) tree.Source { return envelope.SourceOfPath(path) }

// A Parser converts one stream of log text. It emits traces in about the order
// of the log; one that waits for lines that never come is up to a few hundred
// traces late, and an audit log's unfinished request comes at Flush or Close.
// A Parser is not safe for concurrent use.
type Parser struct {
	stream   format.Stream
	folder   format.Folder
	readers  []format.Reader
	audit    audit.Reader
	writer   *format.Writer
	unwrap   *envelope.Unwrapper
	searcher *searcher // for text that Write is given
	rejoin   envelope.Rejoiner

	file    string
	line    int   // lines of the file that are whole
	offset  int64 // of the end of those lines, in the stream
	decoder decoder
	partial partialLine
	skipped skippedLines
	// thorough is the offset up to which every line is read, marker or not.
	thorough int64
	// sampled is the offset up to which the text has been examined for a terminal's width.
	sampled int64
	// refuted is the last width that was tried in vain. In a log whose lines repeat, every sample suggests it again.
	refuted  int
	warnings int
	records  int64
	lastTime lastTime
	extent   *extent // nil unless it is wanted
}

// NewParser returns a Parser that calls emit with each trace, which is the
// caller's to keep. Both emit and cfg.Warn run within calls to the Parser.
func NewParser(cfg Config, emit func(*tree.Trace)) *Parser {
	p := &Parser{file: cfg.File, writer: &format.Writer{Source: cfg.Source}, thorough: headBytes}
	p.folder.Emit = func(t *tree.Trace) {
		if p.extent != nil && t.Event != nil && t.Event.Repeats > 0 {
			p.extent.noteTrace(t) // it ends with its last repeat
		}
		p.stream.Guard.Outside(func() { emit(t) })
	}
	p.stream = format.Stream{
		Name: cfg.File, Location: cfg.Location, Quote: cfg.Quote, BriefTally: cfg.BriefTally, TimeBefore: p.lastTime.before,
		Emit: func(t *tree.Trace) {
			if t.Tally != "" {
				p.folder.Emit(t)
				return
			}
			isFirst := p.stream.Reached == 0
			p.stream.Reached = t.Root.End.At
			if p.extent != nil {
				p.extent.noteTrace(t)
			}
			if p.extent != nil && isFirst && len(p.extent.programs) > 0 {
				p.emitStart(p.extent.programs[0])
			}
			if unwanted := t.Root.Kind == tree.KindEvent && !cfg.Events; unwanted || p.stream.Fold(&p.folder, t) {
				p.stream.Reuse(t)
			}
		},
		Report: func(at format.Place, cause string, notice bool) {
			p.warnings++
			if cfg.Warn != nil {
				p.stream.Guard.Outside(func() { cfg.Warn(Problem{File: at.File, Line: at.Line, Cause: cause, Notice: notice}) })
			}
		},
	}
	p.stream.APIMinDuration, p.stream.Written = int64(cmp.Or(cfg.APIMinDuration, defaultAPIMinDuration)), cfg.Written
	if cfg.Written == nil {
		p.stream.Written = time.Now
	}
	if cfg.Tally {
		p.stream.Tally = &format.Batches{Done: p.stream.EmitBatch}
	}
	if cfg.Extent && cfg.Events {
		p.extent, p.stream.LatestTime = new(extent), p.latestTime
	}
	for _, f := range formats {
		r := f.New(&p.stream)
		p.readers = append(p.readers, r)
		if r, ok := r.(audit.Reader); ok {
			p.audit = r
		}
	}
	if cfg.AuditLogs != nil {
		p.audit.Join(cfg.AuditLogs.logs)
	}
	p.searcher = p.newSearcher()
	p.unwrap = envelope.New(envelope.Config{
		Readers: p.readers, Markers: markers, Deliver: p.deliver, Whole: p.searcher.whole, Warn: p.stream.Warn, Log: &p.stream,
	})
	p.rejoin.Whole = p.searcher.whole
	p.rejoin.Line = func(text string, at format.Place) { p.readLine(text, at, 0) }
	return p
}

// readLine reads one line, with the state that the lines before it have left.
func (p *Parser) readLine(text string, at format.Place, stamp int64) {
	p.withEnvelopes(at, func() { p.unwrap.Unwrap(text, at, p.writer, stamp) })
}

// withEnvelopes calls work. If that panics, what the envelopes hold is given up.
func (p *Parser) withEnvelopes(at format.Place, work func()) {
	if !p.stream.Try(at, work) {
		p.unwrap.Reset()
	}
}

// place returns that of the last whole line.
func (p *Parser) place() format.Place { return format.Place{File: p.file, Line: p.line} }

// deliver gives a record to its format.
func (p *Parser) deliver(r format.Record, at *format.Context) {
	at.Writer = p.unwrap.InSection(at.Writer, p.writer)
	p.stream.Try(at.Place, func() { r.Add(at) })
	if _, isNoise := r.(format.Aside); !isNoise {
		p.count(at.Place)
	}
}

// count counts a record, and now and then lets all formats age.
func (p *Parser) count(at format.Place) {
	p.records++
	if p.records%64 == 0 {
		for _, e := range p.readers {
			p.stream.Try(at, e.Expire)
		}
		if p.stream.Tally != nil {
			p.stream.Tally.Expire()
		}
	}
}

// Write takes the next bytes of the log, cut anywhere. It never fails.
func (p *Parser) Write(b []byte) (int, error) {
	p.decoder.write(b, p.take)
	return len(b), nil
}

// WriteRecord takes one whole record of a log shipper: a line, or several. at
// is the time that the shipper gives it, or zero. For offsets a record counts
// as its text and a newline, and for line numbers as one line.
func (p *Parser) WriteRecord(text string, at time.Time) {
	place := p.nextPlace(len(text) + 1)
	var stamp int64
	if !at.IsZero() {
		stamp = at.UnixNano()
	}
	if len(text) > envelope.MaxLine {
		text = string(envelope.Shorten([]byte(text)))
	}
	switch {
	case len(text) > envelope.MaxLine:
		p.stream.Warn(place, lineTooLong)
	case p.busy() || place.Start < p.thorough || markers.In(text):
		p.readLine(text, place, stamp)
	}
}

// nextPlace counts one more line, of that many bytes.
func (p *Parser) nextPlace(size int) format.Place {
	p.line++
	p.offset += int64(size)
	return format.Place{File: p.file, Line: p.line, Start: p.offset - int64(size), End: p.offset}
}

// NextFile says that the stream goes on in another file, as after a rotation.
// Open blocks and half a line stay open, and offsets go on; line numbers begin again.
func (p *Parser) NextFile(name string) {
	p.decoder.close(p.take)
	if l := &p.partial; l.streamed || p.searcher.whole(string(l.text)) {
		p.endPartial()
	} else if l.size > 0 && l.left == nil {
		l.left = &format.Place{File: p.file, Line: p.line}
	}
	p.rejoin.Flush()
	p.skipped.reset()
	p.withEnvelopes(p.place(), p.unwrap.NextFile)
	p.file, p.line, p.thorough, p.sampled, p.rejoin.Width = name, 0, p.offset+headBytes, 0, 0
}

// Offset returns how many bytes the Parser has taken. In UTF-16 text it counts
// them as UTF-8.
func (p *Parser) Offset() int64 { return p.offset + p.partial.size + int64(len(p.decoder.head)) }

// PairsStages reports whether the log has shown the audit stage RequestReceived.
// Close can then emit an unfinished request from any time that the log covers.
func (p *Parser) PairsStages() bool { return p.audit.Received() }

// Pending returns the offset of the first byte that may belong to a trace not
// yet emitted. Reading again from there loses nothing.
func (p *Parser) Pending() int64 {
	first := min(p.rejoin.Pending(p.unwrap.Pending(p.offset)), p.stream.Pending(), p.folder.Pending())
	for _, e := range p.readers {
		first = min(first, e.Pending())
	}
	return first
}

// Flush emits the traces before the offset that wait only for lines that may
// never come: an etcd trace's companions, a line that shows the zone, the end
// of an old block, more repeats of an event. A live reader calls it when the log has
// gone quiet. Half a line stays, and so does a block without END until a later block has begun.
func (p *Parser) Flush(before int64) {
	for _, e := range p.readers {
		p.stream.Try(p.place(), func() { e.Release(before) })
	}
	p.stream.Release(before)
	p.folder.Release(before)
}

// Close ends the stream: it emits all that is held and warns of what was cut.
// It never fails.
func (p *Parser) Close() error {
	p.decoder.close(p.take)
	p.endPartial()
	p.rejoin.Flush()
	p.withEnvelopes(p.place(), p.unwrap.Close)
	for _, e := range p.readers {
		p.stream.Try(p.place(), e.Close)
	}
	p.stream.Release(p.offset + 1)
	p.folder.Release(math.MaxInt64)
	if p.extent != nil {
		p.emitExtent()
	}
	return nil
}

var _ interface {
	io.WriteCloser
	io.ReaderFrom
} = (*Parser)(nil)
