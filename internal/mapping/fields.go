package mapping

import (
	"slices"
	"strconv"
	"strings"

	semconv "go.opentelemetry.io/otel/semconv/v1.45.0"

	"github.com/log2span/log2span/converter/tree"
	"github.com/log2span/log2span/internal/kube"
)

// addFields adds the printed fields under their own keys. It runs last, so
// that a field never displaces or imitates an attribute of ours.
func (s *Span) addFields(fields []tree.Field) {
	for i, f := range fields {
		if len(s.Attrs) == MaxAttrs {
			s.DroppedAttrs += len(fields) - i
			return
		}
		key := clean(f.Key, maxKey)
		if key == "" || strings.HasPrefix(key, "log2span.") || indexOf(s.Attrs, key) >= 0 {
			key = "field." + key
			if indexOf(s.Attrs, key) >= 0 {
				s.DroppedAttrs++
				continue
			}
		}
		s.addField(key, f.Value)
	}
}

// addRequestFields adds those of an audit event or an httplog line that the conventions have not restated.
func (s *Span) addRequestFields(fields []tree.Field) {
	for i, f := range fields {
		layer, isLayer := strings.CutPrefix(f.Key, kube.LatencyField)
		var n int64
		var isNumber bool
		if isLayer || f.Key == "code" {
			n, isNumber = parseInt(f.Value)
		}
		switch {
		case len(s.Attrs) == MaxAttrs:
			s.DroppedAttrs++
		case isLayer && isNumber:
			s.addInt("log2span.latency."+clean(layer, maxKey)+"_ns", n)
		case f.Key == "code" && isNumber:
			s.addInt(string(semconv.HTTPResponseStatusCodeKey), n)
		case f.Key == "user":
			s.addText(string(semconv.UserNameKey), f.Value)
		case f.Key != "url" && f.Key != "user-agent" && f.Key != "client":
			s.addFields(fields[i : i+1])
		}
	}
}

// addField adds a value with its key's type, or as text if it is not of that type.
func (s *Span) addField(key, value string) {
	switch FieldType(key) {
	case Int:
		if n, ok := parseInt(value); ok {
			s.addInt(key, n)
			return
		}
	case Bool:
		if value == "true" {
			s.addFlag(key, true)
			return
		}
		if value == "false" {
			s.Attrs = append(s.Attrs, Attr{Key: key, Type: Bool})
			return
		}
	case String:
	}
	s.addText(key, value)
}

// FieldType returns the type of a printed field. It goes by key, never by
// value, so that a pod named "1" is text and a query sees one type a key.
func FieldType(key string) Type {
	switch key {
	case "len", "count", "size", "limit", "Depth", "event-count",
		"response_count", "response_revision", "number_of_response", "req_size", "revision",
		"code", "apf_iseats", "apf_fseats", "readStateIndex", "appliedIndex",
		"request count", "request size", "response count", "response size",
		"compact-revision", "term", "entries", "bytes", "number-of-keys-compacted",
		"current-db-size-bytes", "current-db-size-in-use-bytes",
		"current-db-size-bytes-diff", "current-db-size-in-use-bytes-diff":
		return Int
	case "firstWrite", "read_only":
		return Bool
	}
	return String
}

func parseInt(s string) (int64, bool) {
	if s == "" {
		return 0, false // common, and ParseInt's error would allocate
	}
	n, err := strconv.ParseInt(s, 10, 64)
	return n, err == nil
}

func indexOf(attrs []Attr, key string) int {
	return slices.IndexFunc(attrs, func(a Attr) bool { return a.Key == key })
}
