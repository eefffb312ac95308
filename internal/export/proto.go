package export

import (
	"google.golang.org/protobuf/encoding/protowire"

	"github.com/log2span/log2span/internal/mapping"
)

// protoEncoding appends OTLP's protobuf form by hand, which is several times
// as fast as building the generated structs: see BenchmarkExport. The field
// numbers are those of opentelemetry-proto's trace.proto and common.proto.
type protoEncoding struct{}

// Tags, all of one byte: the field number and the wire type.
const (
	varint  = byte(protowire.VarintType)
	fixed64 = byte(protowire.Fixed64Type)
	nested  = byte(protowire.BytesType)

	tagResource      = 1<<3 | nested // ResourceSpans
	tagScopeSpans    = 2<<3 | nested
	tagResourceAttr  = 1<<3 | nested // Resource
	tagScope         = 1<<3 | nested // ScopeSpans
	tagSpan          = 2<<3 | nested
	tagScopeName     = 1<<3 | nested // InstrumentationScope
	tagTraceID       = 1<<3 | nested // Span and Link
	tagSpanID        = 2<<3 | nested
	tagParentID      = 4<<3 | nested // Span
	tagName          = 5<<3 | nested
	tagKind          = 6<<3 | varint
	tagStart         = 7<<3 | fixed64
	tagEnd           = 8<<3 | fixed64
	tagSpanAttr      = 9<<3 | nested
	tagDroppedAttrs  = 10<<3 | varint
	tagEvent         = 11<<3 | nested
	tagLink          = 13<<3 | nested
	tagDroppedLinks  = 14<<3 | varint
	tagStatus        = 15<<3 | nested
	tagEventTime     = 1<<3 | fixed64 // Event
	tagEventName     = 2<<3 | nested
	tagEventAttr     = 3<<3 | nested
	tagLinkAttr      = 4<<3 | nested // Link
	tagStatusMessage = 2<<3 | nested // Status
	tagStatusCode    = 3<<3 | varint
	tagKey           = 1<<3 | nested // KeyValue
	tagValue         = 2<<3 | nested
	tagString        = 1<<3 | nested // AnyValue
	tagBool          = 2<<3 | varint
	tagInt           = 3<<3 | varint

	statusError = 2

	fieldSpanFlags = 16 // its tag has two bytes
	fieldLinkFlags = 6
	linkFlagsSize  = 5
)

func (protoEncoding) resource(attrs []mapping.Attr) []byte {
	var body []byte
	for i := range attrs {
		body = appendProtoAttr(body, tagResourceAttr, &attrs[i])
	}
	return protowire.AppendBytes([]byte{tagResource}, body)
}

func (protoEncoding) appendSpan(b []byte, s *mapping.Span) []byte {
	// Nearly every span takes two bytes to state its length.
	b = append(b, tagSpan, 0, 0)
	start := len(b)

	b = append(append(b, tagTraceID, byte(len(s.Trace))), s.Trace[:]...)
	b = append(append(b, tagSpanID, byte(len(s.ID))), s.ID[:]...)
	if s.Parent != [8]byte{} {
		b = append(append(b, tagParentID, byte(len(s.Parent))), s.Parent[:]...)
	}
	b = append(appendHeader(b, tagName, len(s.Name)), s.Name...)
	b = append(b, tagKind, byte(s.Kind))
	b = protowire.AppendFixed64(append(b, tagStart), uint64(s.Start))
	b = protowire.AppendFixed64(append(b, tagEnd), uint64(s.End))
	for i := range s.Attrs {
		b = appendProtoAttr(b, tagSpanAttr, &s.Attrs[i])
	}
	if s.DroppedAttrs > 0 {
		b = appendHeader(b, tagDroppedAttrs, s.DroppedAttrs)
	}
	for _, e := range s.Events {
		subject := mapping.Attr{Key: mapping.EventSubject, Str: e.Subject}
		_, size := attrSizes(&subject)
		b = appendHeader(b, tagEvent, 1+protowire.SizeFixed64()+fieldSize(len(e.Kind))+fieldSize(size))
		b = protowire.AppendFixed64(append(b, tagEventTime), uint64(e.Time))
		b = append(appendHeader(b, tagEventName, len(e.Kind)), e.Kind...)
		b = appendProtoAttr(b, tagEventAttr, &subject)
	}
	for i := range s.Links {
		l := &s.Links[i]
		reason := mapping.Attr{Key: mapping.LinkReason, Str: l.Reason}
		_, size := attrSizes(&reason)
		b = appendHeader(b, tagLink, fieldSize(len(l.Trace))+fieldSize(len(l.Span))+fieldSize(size)+linkFlagsSize)
		b = append(append(b, tagTraceID, byte(len(l.Trace))), l.Trace[:]...)
		b = append(append(b, tagSpanID, byte(len(l.Span))), l.Span[:]...)
		b = appendProtoAttr(b, tagLinkAttr, &reason)
		b = appendFlags(b, fieldLinkFlags)
	}
	if s.DroppedLinks > 0 {
		b = appendHeader(b, tagDroppedLinks, s.DroppedLinks)
	}
	if s.Error != "" {
		b = appendHeader(b, tagStatus, fieldSize(len(s.Error))+2)
		b = append(appendHeader(b, tagStatusMessage, len(s.Error)), s.Error...)
		b = append(b, tagStatusCode, statusError)
	}

	b = appendFlags(b, fieldSpanFlags)
	size := len(b) - start
	if extra := protowire.SizeVarint(uint64(size)) - 2; extra != 0 {
		b = append(b, make([]byte, max(extra, 0))...)
		copy(b[start+extra:], b[start:start+size])
		b = b[:start+extra+size]
	}
	protowire.AppendVarint(b[:start-2], uint64(size))
	return b
}

// assemble writes the fields of one ResourceSpans for each group.
func (protoEncoding) assemble(r *request, b *batch) {
	scopeSize := fieldSize(len(mapping.Scope))
	for i := range b.groups {
		g := &b.groups[i]
		r.body = append(r.body, g.resource...)
		r.body = appendHeader(r.body, tagScopeSpans, fieldSize(scopeSize)+g.size)
		r.body = appendHeader(r.body, tagScope, scopeSize)
		r.body = append(appendHeader(r.body, tagScopeName, len(mapping.Scope)), mapping.Scope...)
		r.body = b.appendSpans(r.body, g)
		r.ends = append(r.ends, len(r.body))
	}
}

func appendFlags(b []byte, field protowire.Number) []byte {
	return protowire.AppendFixed32(protowire.AppendTag(b, field, protowire.Fixed32Type), mapping.Flags)
}

func appendProtoAttr(b []byte, tag byte, a *mapping.Attr) []byte {
	value, pair := attrSizes(a)
	b = appendHeader(b, tag, pair)
	b = append(appendHeader(b, tagKey, len(a.Key)), a.Key...)
	b = appendHeader(b, tagValue, value)
	switch a.Type {
	case mapping.Int:
		return protowire.AppendVarint(append(b, tagInt), uint64(a.Int))
	case mapping.Bool:
		return append(b, tagBool, byte(a.Int))
	default:
		return append(appendHeader(b, tagString, len(a.Str)), a.Str...)
	}
}

// attrSizes returns the sizes of a's AnyValue and KeyValue messages.
func attrSizes(a *mapping.Attr) (value, pair int) {
	if a.Type == mapping.String {
		value = fieldSize(len(a.Str))
	} else {
		value = 1 + protowire.SizeVarint(uint64(a.Int))
	}
	return value, fieldSize(len(a.Key)) + fieldSize(value)
}

// fieldSize returns the size of a field whose content has n bytes.
func fieldSize(n int) int {
	if n < 0x80 {
		return 2 + n
	}
	return 1 + protowire.SizeBytes(n)
}

// appendHeader appends a tag and a length or other count.
func appendHeader(b []byte, tag byte, n int) []byte {
	for b = append(b, tag); n >= 0x80; n >>= 7 {
		b = append(b, byte(n)|0x80)
	}
	return append(b, byte(n))
}
