// Package etcd reads etcd's traces and the lines that go with them, from zap's
// JSON, console and bracketed encodings and from capnslog, and makes one tree of the up to
// three lines that one request prints. The traces come from etcd's
// pkg/traceutil, the other lines from server/etcdserver.
package etcd

import (
	"strings"

	"github.com/log2span/log2span/converter/internal/clock"
	"github.com/log2span/log2span/converter/internal/format"
	"github.com/log2span/log2span/converter/internal/jsonscan"
	"github.com/log2span/log2span/converter/tree"
	"github.com/log2span/log2span/internal/kube"
)

// Format describes etcd's logs. Traces of 3.7 have no "trace[". "became
// leader" is cut so that the search does not stop at each "became follower".
var Format = format.Format{
	Markers: append([]string{
		"trace[", "step_count", "too long", "request stats", "failed to apply", "fdatasync", "sync duration of",
		"read index response", "send out heartbeat", "finished scheduled", "defragment", "opened backend",
		"merged snapshot", "transfer finished", "periodic compaction", "new election", "ame leader", "raft.node:",
	}, untimedMarkers...),
	New: func(s *format.Stream) format.Reader {
		return &reader{stream: s, members: map[format.Writer]string{}}
	},
}

type eventKind uint8

const (
	traceLine   eventKind = iota
	statsLine             // "request stats": the gRPC call
	slowLine              // "apply request took too long"
	recordLine            // any other timed line
	firstLine             // an event with which a run begins
	memberLine            // tells the member's ID
	untimedLine           // an event
	otherLine             // tells the zone at most
	brokenLine
)

// An event is one parsed line.
type event struct {
	// span outlives the line. It is nil for an otherLine.
	span   *tree.Span
	reader *reader
	ts     clock.Stamp
	// yearless is the journal's time that ts stands for, if that is all the line has.
	yearless *format.KlogTime
	kind     eventKind
	// failure is what a row of package failure took from the line. errorFrom is
	// the source of an error, which any program with the same logger could have printed.
	failure   *tree.Event
	errorFrom string
	// operation is the name of the trace that the request would print.
	operation   string
	key         string
	text        string // the line, if it is to be quoted
	process     string // which of several members in one test printed it
	note        string // why the line is broken
	secretAt    string // the label in text from which on nothing may be quoted
	private     bool   // the request is an auth request, or held a secret
	applied     bool   // a slowLine that times the applying of a raft entry
	puts        bool   // the request has a put, or the trace ran one
	readOnly    bool   // a transaction that cannot write
	binaryKey   bool   // key is not UTF-8
	shortAnswer bool   // a call whose response holds no value
	precision   int64  // of the printed times

	place  format.Place
	stamp  int64
	seen   int64 // Age.Lines when it came
	parent *event
	child  *event
}

// Add implements format.Record.
func (e *event) Add(at *format.Context) { e.reader.add(e, at) }

// ParseObject implements format.Reader.
func (r *reader) ParseObject(members []jsonscan.Member) (format.Record, format.Verdict) {
	var entry zapEntry
	entry.read(members)
	e := entry.event()
	if e != nil && r.stream.Quote {
		return r.verdict(e, e.quoteObject(members))
	}
	return r.verdict(e, "")
}

// ParseText implements format.Reader.
func (r *reader) ParseText(text string) (format.Record, format.Verdict) {
	if ts, l, ok := cutCapnslog(text); ok {
		return r.verdict(capnslogEvent(ts, &l), text)
	}
	if entry, ok := readConsole(text); ok {
		return r.verdict(entry.event(), text)
	}
	if entry, ok := readBracketed(text); ok {
		return r.verdict(entry.event(), text)
	}
	if message, ok := bareMessage(text); ok {
		return undated{r, message}, format.Whole
	}
	return nil, format.Foreign
}

func (r *reader) verdict(e *event, text string) (format.Record, format.Verdict) {
	if e == nil {
		return nil, format.Foreign
	}
	if e.kind != otherLine {
		e.reader, e.text = r, text
		return e, format.Whole
	}
	if e.ts.Zoned {
		return format.Aside{Stream: r.stream, Stamp: e.ts}, format.Noise
	}
	return nil, format.Noise
}

// Find implements format.Reader.
func (r *reader) Find(text string) int {
	for i := range min(len(text), 1024) {
		if _, _, ok := cutBracketedTime(text[i:]); ok {
			return i
		}
		if text[i] != '2' && text[i] != 'r' {
			continue
		}
		if _, _, ok := cutCapnslog(text[i:]); ok {
			return i
		}
		if _, _, _, ok := cutConsole(text[i:]); ok {
			return i
		}
	}
	return -1
}

// Leftover implements format.Reader.
func (r *reader) Leftover(text string, at *format.Context) bool {
	// The signs are ones that prose about these logs does not show.
	_, number, _ := strings.Cut(text, "trace[")
	ours := clock.Digits(number) > 0 || strings.HasPrefix(text, `{"level":"`) ||
		format.HoldsAny(text, "traceutil/trace.go:", `step_count":`, `time spent":`, `expected-duration":`, "s) to execute")
	if ours {
		r.stream.Warn(at.Place, "an etcd line was skipped: it is cut short or its JSON is broken")
		return true
	}
	isOfUnit := strings.TrimSuffix(at.Writer.Service, ".service") == kube.Etcd
	return isOfUnit && undated{r, withoutPackage(text)}.read(at)
}

// NeedsNextLine implements format.Reader. Each of etcd's records is one line.
func (r *reader) NeedsNextLine() bool { return false }
