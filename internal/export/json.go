package export

import (
	"encoding/hex"
	"strconv"

	"github.com/log2span/log2span/converter/tree"
	"github.com/log2span/log2span/internal/mapping"
)

// JSONPrefix begins every line that [NewWriter] writes.
const JSONPrefix = `{"resourceSpans":[`

// jsonEncoding appends OTLP/JSON by hand. protojson would write IDs in base64,
// where OTLP wants hex, and varies its spacing between builds on purpose.
type jsonEncoding struct{}

func (jsonEncoding) resource(attrs []mapping.Attr) []byte {
	b := appendJSONAttrs([]byte(`{"resource":{`), attrs)
	return append(b, `},"scopeSpans":[{"scope":{"name":"`+mapping.Scope+`"},"spans":[`...)
}

// appendSpan ends each span with a comma; assemble removes the last.
func (jsonEncoding) appendSpan(b []byte, s *mapping.Span) []byte {
	b = appendJSONIDs(b, &s.Trace, &s.ID)
	if s.Parent != (tree.SpanID{}) {
		b = append(hex.AppendEncode(append(b, `"parentSpanId":"`...), s.Parent[:]), `",`...)
	}
	b = appendJSONString(append(b, `"name":`...), s.Name)
	b = strconv.AppendInt(append(b, `,"kind":`...), int64(s.Kind), 10)
	b = strconv.AppendInt(append(b, `,"startTimeUnixNano":"`...), s.Start, 10)
	b = strconv.AppendInt(append(b, `","endTimeUnixNano":"`...), s.End, 10)
	b = appendJSONAttrs(append(b, `",`...), s.Attrs)
	if s.DroppedAttrs > 0 {
		b = strconv.AppendInt(append(b, `,"droppedAttributesCount":`...), int64(s.DroppedAttrs), 10)
	}
	if len(s.Events) > 0 {
		b = append(b, `,"events":[`...)
		for _, e := range s.Events {
			b = strconv.AppendInt(append(b, `{"timeUnixNano":"`...), e.Time, 10)
			b = appendJSONString(append(b, `","name":`...), e.Kind)
			b = append(appendJSONAttrs(append(b, ','), []mapping.Attr{{Key: mapping.EventSubject, Str: e.Subject}}), "},"...)
		}
		b[len(b)-1] = ']'
	}
	if len(s.Links) > 0 {
		b = append(b, `,"links":[`...)
		for i := range s.Links {
			l := &s.Links[i]
			b = appendJSONIDs(b, &l.Trace, &l.Span)
			b = append(appendJSONAttrs(b, []mapping.Attr{{Key: mapping.LinkReason, Str: l.Reason}}), "},"...)
		}
		b[len(b)-1] = ']'
	}
	if s.DroppedLinks > 0 {
		b = strconv.AppendInt(append(b, `,"droppedLinksCount":`...), int64(s.DroppedLinks), 10)
	}
	b = append(b, `,"status":{`...)
	if s.Error != "" {
		b = appendJSONString(append(b, `"message":`...), s.Error)
		b = strconv.AppendInt(append(b, `,"code":`...), statusError, 10)
	}
	return append(b, "}},"...)
}

// assemble writes one line.
func (jsonEncoding) assemble(r *request, b *batch) {
	r.body = append(r.body, JSONPrefix...)
	for i := range b.groups {
		g := &b.groups[i]
		r.body = b.appendSpans(append(r.body, g.resource...), g)
		r.body = append(r.body[:len(r.body)-1], "]}]},"...)
	}
	r.body = append(r.body[:len(r.body)-1], "]}\n"...)
}

// appendJSONIDs opens a span or a link.
func appendJSONIDs(b []byte, trace *tree.TraceID, span *tree.SpanID) []byte {
	b = hex.AppendEncode(append(b, `{"traceId":"`...), trace[:])
	b = hex.AppendEncode(append(b, `","spanId":"`...), span[:])
	return append(strconv.AppendInt(append(b, `","flags":`...), mapping.Flags, 10), ',')
}

func appendJSONAttrs(b []byte, attrs []mapping.Attr) []byte {
	b = append(b, `"attributes":[`...)
	for i := range attrs {
		a := &attrs[i]
		if i > 0 {
			b = append(b, ',')
		}
		b = appendJSONString(append(b, `{"key":`...), a.Key)
		switch a.Type {
		case mapping.String:
			b = appendJSONString(append(b, `,"value":{"stringValue":`...), a.Str)
		case mapping.Int:
			b = append(strconv.AppendInt(append(b, `,"value":{"intValue":"`...), a.Int, 10), '"')
		case mapping.Bool:
			b = strconv.AppendBool(append(b, `,"value":{"boolValue":`...), a.Int != 0)
		}
		b = append(b, "}}"...)
	}
	return append(b, ']')
}

// c1Lead is the first byte of U+0080 to U+00BF in UTF-8.
const c1Lead = 0xc2

var mayNeedEscape = func() (table [256]bool) {
	for c := range table {
		table[c] = c < ' ' || c == '"' || c == '\\' || c == 0x7f || c == c1Lead
	}
	return table
}()

// appendJSONString quotes s, which is valid UTF-8. It also escapes DEL and the
// C1 controls, which JSON allows, since the output may go to a terminal.
func appendJSONString(b []byte, s string) []byte {
	b = append(b, '"')
	done := 0
	for i := 0; i < len(s); i++ {
		c := s[i]
		if !mayNeedEscape[c] || c == c1Lead && s[i+1] >= 0xa0 {
			continue
		}
		b = append(b, s[done:i]...)
		if c == c1Lead {
			i++
			c = s[i]
		}
		if c == '"' || c == '\\' {
			b = append(b, '\\', c)
		} else {
			b = hex.AppendEncode(append(b, `\u00`...), []byte{c})
		}
		done = i + 1
	}
	return append(append(b, s[done:]...), '"')
}
