package tree

import (
	"cmp"
	"encoding/hex"
	"iter"
	"slices"
	"time"
)

// A Span is one timed interval. Its children lie inside it and may overlap
// each other.
type Span struct {
	ID   SpanID
	Kind Kind
	// Role is what the span times, for log2span's own later stages. Its values
	// may change between releases; leave it zero in a span made by hand.
	Role Role
	// Incomplete is true when the log holds only part of the trace.
	Incomplete bool
	// Ambiguous is true for an etcd trace whose gRPC call, and so whose key,
	// was picked from several that fit about equally.
	Ambiguous bool
	// Operation is the name as printed, without its fields. Up to Kubernetes
	// 1.15 a name can end in a URL, key or type.
	Operation string
	// Number is the printed trace number, or empty.
	Number     string
	Start, End Time
	// Fields have unique keys and keep the log's order. Their text comes from
	// the log and may be invalid UTF-8.
	Fields []Field
	// Error is the failure that the log shows, or empty.
	Error    string
	Children []*Span
	Links    []Link
	// Call is set for the main span of each trace of etcd's, and for
	// the apiserver's traces of its storage, its watch cache and its webhooks.
	Call *Call
}

// A Field is one printed key and value.
type Field struct{ Key, Value string }

// A Link points to a related span that is not an ancestor.
type Link struct {
	Trace TraceID
	Span  SpanID
	// Reason is one of "candidate" (one of several requests that fit
	// equally), "origin" (the same write on the member that the client
	// called), or a shared cause: "read-loop", "fdatasync", "compaction",
	// "defragmentation" or "election".
	Reason string
}

// A Kind says what in the log a span stands for.
type Kind uint8

// The kinds of span.
const (
	KindTrace   Kind = iota + 1 // an etcd trace or a Trace[...] block
	KindNested                  // a nested trace in a block
	KindStep                    // a step of a trace or nested trace
	KindRequest                 // a gRPC call, from etcd's "request stats"
	KindRecord                  // a timed warning that no trace covers
	KindAPI                     // an API request, from an audit event or an httplog line
	KindEvent                   // only an [Event], which becomes no span
)

var kindNames = [...]string{
	"unknown", KindTrace: "trace", KindNested: "nested", KindStep: "step", KindRequest: "request", KindRecord: "record", KindAPI: "api", KindEvent: "event",
}

// String returns the value of the log2span.kind attribute.
func (k Kind) String() string {
	if int(k) >= len(kindNames) {
		k = 0
	}
	return kindNames[k]
}

// A TraceID identifies a trace as OpenTelemetry does.
type TraceID [16]byte

// String returns the ID in hex.
func (id TraceID) String() string { return hex.EncodeToString(id[:]) }

// A SpanID identifies a span as OpenTelemetry does.
type SpanID [8]byte

// String returns the ID in hex.
func (id SpanID) String() string { return hex.EncodeToString(id[:]) }

// A Time is an instant on the emitter's clock, in Unix nanoseconds. At is the
// best estimate, and the log proves that the true time is in [Min, Max].
type Time struct{ At, Min, Max int64 }

// UTC returns the best estimate.
func (t Time) UTC() time.Time { return time.Unix(0, t.At).UTC() }

// Uncertainty returns how far At can be from the true time.
func (t Time) Uncertainty() time.Duration { return time.Duration(max(t.At-t.Min, t.Max-t.At)) }

// Add returns t moved by d.
func (t Time) Add(d time.Duration) Time {
	return Time{At: t.At + int64(d), Min: t.Min + int64(d), Max: t.Max + int64(d)}
}

// Duration returns the time between the best estimates of the two ends.
func (s *Span) Duration() time.Duration { return time.Duration(s.End.At - s.Start.At) }

// Uncertainty returns how far either end can be from the true time.
func (s *Span) Uncertainty() time.Duration { return max(s.Start.Uncertainty(), s.End.Uncertainty()) }

// Unaccounted returns the time that no child covers.
func (s *Span) Unaccounted() time.Duration {
	byStart := func(a, b *Span) int { return cmp.Compare(a.Start.At, b.Start.At) }
	children := s.Children
	if !slices.IsSortedFunc(children, byStart) {
		children = slices.SortedFunc(slices.Values(children), byStart)
	}
	gaps, covered := int64(0), s.Start.At
	for _, c := range children {
		gaps += max(0, c.Start.At-covered)
		covered = max(covered, c.End.At)
	}
	return time.Duration(gaps + max(0, s.End.At-covered))
}

// Field returns the value of the field with that key, or "".
func (s *Span) Field(key string) string {
	for i := range s.Fields {
		if s.Fields[i].Key == key {
			return s.Fields[i].Value
		}
	}
	return ""
}

// All yields s and its descendants, each before its children.
func (s *Span) All() iter.Seq[*Span] {
	return func(yield func(*Span) bool) { s.walk(yield) }
}

func (s *Span) walk(yield func(*Span) bool) bool {
	if !yield(s) {
		return false
	}
	for _, c := range s.Children {
		if !c.walk(yield) {
			return false
		}
	}
	return true
}

// Count returns the number of spans that All yields.
func (s *Span) Count() int {
	n := 1
	for _, c := range s.Children {
		n += c.Count()
	}
	return n
}

// Shift moves s and its descendants by d.
func (s *Span) Shift(d time.Duration) {
	s.Start, s.End = s.Start.Add(d), s.End.Add(d)
	for _, c := range s.Children {
		c.Shift(d)
	}
}
