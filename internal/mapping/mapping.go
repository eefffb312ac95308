// Package mapping decides what a trace looks like as OpenTelemetry spans:
// names, kinds, attributes, status, links and resources. Every output (OTLP,
// OTLP/JSON, the SDK spans of package spanmap) encodes what this package
// yields and adds nothing of its own. docs/spans.md describes the result.
package mapping

import (
	"encoding/binary"
	"time"

	"github.com/log2span/log2span/converter/tree"
)

// Scope names the instrumentation scope. It has no version, because backends
// hide a replayed span only if its scope is the same too.
const Scope = "github.com/log2span/log2span"

// Flags are those of every span and link, as the SDK sets them: sampled, and
// known not to be remote.
const Flags = 0x101

// LinkReason is the key of a link's one attribute.
const LinkReason = "log2span.link.reason"

// EventSubject is the key of an event's one attribute.
const EventSubject = "log2span.event.subject"

// The SDK's default limits on a span. What exceeds them is counted as dropped.
const (
	MaxAttrs = 128
	MaxLinks = 128
)

// A Span is one span, flat and ready to encode. All its text is valid UTF-8.
type Span struct {
	Trace      tree.TraceID
	ID, Parent tree.SpanID // Parent is zero for a root
	Name       string
	Kind       Kind
	Start, End int64  // Unix nanoseconds
	Attrs      []Attr // keys are unique
	Links      []tree.Link
	Events     []tree.Event // each named for its Kind, with its Subject as the attribute [EventSubject]
	Error      string       // not empty: the status is Error, with this message

	DroppedAttrs, DroppedLinks int
}

// A Kind is a span kind, numbered as in OTLP.
type Kind uint8

// The span kinds in use.
const (
	Internal Kind = 1
	Server   Kind = 2
	Client   Kind = 3
)

// An Attr is an attribute. Its value is in Str or, for the other types, Int.
type Attr struct {
	Key  string
	Str  string
	Int  int64
	Type Type
}

// A Type is the type of an attribute's value.
type Type uint8

// The types of value.
const (
	String Type = iota
	Int
	Bool // Int is 0 or 1
)

// Options vary the mapping. The zero value is the default.
type Options struct {
	// Defaults are resource attributes that yield to what the log shows, and
	// Overrides replace it. Neither can set service.name.
	Defaults, Overrides []Attr
	// Origin adds the file and line that a trace was read from.
	Origin bool
	// Shift is added to every time. It also changes trace IDs: see
	// [Options.TraceID].
	Shift time.Duration
}

// TraceID returns the ID under which a trace is exported. Each shift has IDs
// of its own, or a backend would merge the copies into one trace months long.
func (o *Options) TraceID(id tree.TraceID) tree.TraceID {
	if o.Shift == 0 {
		return id
	}
	// Multiplying by an odd number maps distinct shifts to distinct masks.
	mask := uint64(o.Shift) * 0x9e3779b97f4a7c15
	binary.BigEndian.PutUint64(id[:8], binary.BigEndian.Uint64(id[:8])^mask)
	binary.LittleEndian.PutUint64(id[8:], binary.LittleEndian.Uint64(id[8:])^mask)
	return id
}

// A Mapper maps traces. It is not safe for concurrent use.
type Mapper struct {
	opts  Options
	span  Span
	names namer
}

// New returns a Mapper.
func New(opts Options) *Mapper { return &Mapper{opts: opts, names: namer{recent: make([]string, 128)}} }

// Spans calls visit for each span of t, parents first. It leaves out t.Joined,
// whose traces have resources of their own. The Span and its slices are reused
// after visit returns; its strings may be kept.
func (m *Mapper) Spans(t *tree.Trace, visit func(*Span)) {
	m.span.Trace = m.opts.TraceID(t.ID)
	m.walk(t, t.Root, t.Parent, visit)
}

func (m *Mapper) walk(t *tree.Trace, s *tree.Span, parent tree.SpanID, visit func(*Span)) {
	out := &m.span
	out.ID, out.Parent = s.ID, parent
	out.Name = m.names.name(s)
	out.Kind = kindOf(t, s)
	// OTLP's times are unsigned.
	out.Start = max(0, s.Start.At+int64(m.opts.Shift))
	out.End = max(out.Start, s.End.At+int64(m.opts.Shift))

	out.Attrs, out.DroppedAttrs, out.Error = out.Attrs[:0], 0, ""
	m.addOwn(t, s)
	out.addConventions(s)
	if s.Kind == tree.KindAPI {
		out.addRequestFields(s.Fields)
	} else {
		out.addFields(s.Fields)
	}

	out.Links, out.DroppedLinks = out.Links[:0], max(0, len(s.Links)-MaxLinks)
	for _, l := range s.Links[:len(s.Links)-out.DroppedLinks] {
		out.Links = append(out.Links, tree.Link{Trace: m.opts.TraceID(l.Trace), Span: l.Span, Reason: clean(l.Reason, maxKey)})
	}

	out.Events = out.Events[:0]
	if s == t.Root {
		for _, e := range t.During {
			out.Events = append(out.Events, tree.Event{Kind: clean(e.Kind, maxKey), Subject: clean(e.Subject, maxKey), Time: e.Time + int64(m.opts.Shift)})
		}
	}

	visit(out)
	for _, c := range s.Children {
		m.walk(t, c, s.ID, visit)
	}
}

// addOwn adds the log2span.* attributes, and the opt-in origin.
func (m *Mapper) addOwn(t *tree.Trace, s *tree.Span) {
	out := &m.span
	out.addString("log2span.kind", s.Kind.String())
	out.addText("log2span.operation", s.Operation)
	if s.Kind == tree.KindTrace {
		out.addKnown("log2span.id", s.Number)
	}
	out.addInt("log2span.uncertainty_ns", int64(s.Uncertainty()))
	if s.Kind == tree.KindTrace || s.Kind == tree.KindNested {
		out.addInt("log2span.unaccounted_ns", int64(s.Unaccounted()))
	}
	out.addFlag("log2span.incomplete", s.Incomplete)
	out.addFlag("log2span.ambiguous", s.Ambiguous)
	out.addFlag("log2span.end_estimated", s.Kind == tree.KindNested || s.Kind == tree.KindAPI && s.Incomplete)
	if m.opts.Shift != 0 {
		out.addString("log2span.original_start", s.Start.UTC().Format(time.RFC3339Nano))
	}

	if e := t.Explanation; e != nil && s == t.Root {
		out.addText("log2span.cause", e.Cause)
		out.addKnown("log2span.cause.subject", e.Subject)
		out.addFlag("log2span.cause.inferred", e.Inferred)
		out.addText("log2span.explanation", e.Sentence)
	}

	// The rest is true of the whole trace, and is said at its top.
	if s != t.Root && s != t.Main() {
		return
	}
	if t.Emitter == tree.Etcd {
		out.addKnown("log2span.join", t.Evidence)
	}
	out.addFlag("log2span.zone_assumed", t.ZoneAssumed)
	out.addFlag("log2span.year_assumed", t.YearAssumed)
	if t.Aligned != 0 {
		out.addInt("log2span.aligned_ns", int64(t.Aligned))
	}
	if m.opts.Origin {
		out.addText("log.file.path", t.Origin.File)
		out.addInt("log2span.line", int64(t.Origin.Line))
	}
}

func (s *Span) addString(key, value string) {
	s.Attrs = append(s.Attrs, Attr{Key: key, Str: value})
}

// addText adds a string that came from a log.
func (s *Span) addText(key, value string) { s.addString(key, clean(value, MaxValue)) }

func (s *Span) addInt(key string, value int64) {
	s.Attrs = append(s.Attrs, Attr{Key: key, Int: value, Type: Int})
}

// addFlag adds a boolean that is left out when false.
func (s *Span) addFlag(key string, set bool) {
	if set {
		s.Attrs = append(s.Attrs, Attr{Key: key, Int: 1, Type: Bool})
	}
}
