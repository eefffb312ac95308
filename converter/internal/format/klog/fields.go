package klog

import (
	"strings"

	"github.com/log2span/log2span/converter/internal/format"
	"github.com/log2span/log2span/converter/tree"
)

// fieldOrders are the orders in which traces print fields that a client controls,
// longest first. Values are not escaped, so only the order tells a key from
// text in a user agent or a URL. See traceFields in k8s.io/apiserver's
// pkg/endpoints/handlers.
var fieldOrders = [][]string{
	{"accept:", ",audit-id:", ",client:", ",api-group:", ",api-version:", ",name:", ",subresource:", ",namespace:",
		",protocol:", ",resource:", ",scope:", ",url:", ",user-agent:", ",verb:"}, // 1.29
	{"accept:", ",audit-id:", ",client:", ",protocol:", ",resource:", ",scope:", ",url:", ",user-agent:", ",verb:"}, // 1.26
	{"url:", ",user-agent:", ",audit-id:", ",client:", ",accept:", ",protocol:"},                                    // 1.22
	{"url:", ",user-agent:", ",client:", ",accept:", ",protocol:"},                                                  // 1.21
	{"url:", ",user-agent:", ",client:"},                                                                            // 1.17
	{"audit-id:", ",method:", ",url:", ",protocol:", ",mediaType:", ",encoder:"},                                    // SerializeObject
}

// splitFields reads "key:value,key:value". No split is right for every input.
func splitFields(s string) []tree.Field {
	if s = strings.Trim(s, " \n"); s == "" {
		return nil
	}
	for _, order := range fieldOrders {
		if fields := splitInOrder(s, order); fields != nil {
			return fields
		}
	}
	return splitAtKeys(s)
}

func splitInOrder(s string, order []string) []tree.Field {
	if !strings.HasPrefix(s, order[0]) {
		return nil
	}
	var space [16]tree.Field
	fields := space[:0]
	key, s := order[0][:len(order[0])-1], s[len(order[0]):]
	for _, next := range order[1:] {
		var n int
		if key == "user-agent" { // the value that is easiest to fill with commas
			n = strings.LastIndex(s, next)
		} else {
			n = strings.Index(s, next)
		}
		if n < 0 {
			return nil
		}
		fields = append(fields, tree.Field{Key: key, Value: s[:n]})
		key, s = next[1:len(next)-1], s[n+len(next):]
	}
	return append(append(make([]tree.Field, 0, len(order)), fields...), tree.Field{Key: key, Value: s})
}

// splitAtKeys begins a field at each comma that a new key follows. An error's
// text comes last and is never split.
func splitAtKeys(s string) []tree.Field {
	key := format.FieldKey(s)
	if key == "" {
		return []tree.Field{{Key: "fields", Value: s}}
	}
	fields := make([]tree.Field, 0, min(strings.Count(s, ",")+1, 8))
	s = s[len(key)+1:]
	for from := 0; key != "err" && key != "error" && len(fields) < format.MaxFields-1; {
		n := strings.IndexByte(s[from:], ',')
		if n < 0 {
			break
		}
		from += n + 1
		if next := format.FieldKey(s[from:]); next != "" && next != key && !format.HasField(fields, next) {
			fields = append(fields, tree.Field{Key: key, Value: s[:from-1]})
			key, s, from = next, s[from+len(next)+1:], 0
		}
	}
	return append(fields, tree.Field{Key: key, Value: s})
}

// failure returns the error that a step shows, or "".
func failure(s *tree.Span) string {
	for _, f := range s.Fields {
		if (f.Key == "err" || f.Key == "error") && f.Value != "" && f.Value != "<nil>" {
			return f.Value
		}
	}
	if strings.HasSuffix(s.Operation, " failed") {
		return s.Operation
	}
	return ""
}
