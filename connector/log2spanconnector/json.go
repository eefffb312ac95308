package log2spanconnector

import (
	"cmp"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"go.opentelemetry.io/collector/pdata/pcommon"
)

// This file writes parsed records back as JSON. encoding/json would replace
// the raw bytes in etcd's keys, refuse a whole record for one NaN, and lose the
// order of keys by which the parser knows a format.

// leadingKeys come first, as etcd and Docker write them. Parsing has lost the order.
var leadingKeys = []string{"level", "ts", "log", "stream", "time"}

// maxDepth is beyond the levels that the parser reads.
const maxDepth = 40

// entryJSON returns a log entry as a JSON object. It puts back the message and
// the time if an operator has moved them out of the entry.
func entryJSON(entry pcommon.Map, message string, at time.Time) string {
	b := appendMembers(append(make([]byte, 0, 1024), '{'), entry, 0)
	if _, ok := entry.Get("msg"); !ok && message != "" {
		b = appendString(appendKey(b, "msg"), message)
	}
	_, hasCaller := entry.Get("caller")
	if _, ok := entry.Get("ts"); !ok && hasCaller && !at.IsZero() {
		b = appendString(appendKey(b, "ts"), at.Format(time.RFC3339Nano))
	}
	return string(append(b, '}'))
}

func appendMembers(b []byte, m pcommon.Map, depth int) []byte {
	type member struct {
		rank  uint
		key   string
		value pcommon.Value
	}
	members := make([]member, 0, 16)
	for key, value := range m.All() {
		// What receivers add would become fields of etcd's spans.
		if !strings.HasPrefix(key, "log.file.") && key != "log.iostream" && (key != "logtag" || value.Str() == "P") {
			members = append(members, member{uint(slices.Index(leadingKeys, key)), key, value}) // -1 sorts last
		}
	}
	slices.SortFunc(members, func(a, b member) int { return cmp.Or(cmp.Compare(a.rank, b.rank), cmp.Compare(a.key, b.key)) })
	for _, member := range members {
		b = appendJSON(appendKey(b, member.key), member.value, depth+1)
	}
	return b
}

func appendKey(b []byte, key string) []byte {
	if b[len(b)-1] != '{' {
		b = append(b, ',')
	}
	return append(appendString(b, key), ':')
}

func appendJSON(b []byte, v pcommon.Value, depth int) []byte {
	switch kind := v.Type(); {
	case kind == pcommon.ValueTypeStr:
		return appendString(b, v.Str())
	case kind == pcommon.ValueTypeBytes:
		return appendString(b, string(v.Bytes().AsRaw()))
	case kind == pcommon.ValueTypeInt:
		return strconv.AppendInt(b, v.Int(), 10)
	case kind == pcommon.ValueTypeBool:
		return strconv.AppendBool(b, v.Bool())
	case kind == pcommon.ValueTypeDouble && !math.IsNaN(v.Double()) && !math.IsInf(v.Double(), 0):
		// JSON parsers make a float64 of every number, also of a trace's. One
		// that has lost digits by it keeps its exponent, and so looks inexact.
		if math.Abs(v.Double()) > 1<<53 {
			return strconv.AppendFloat(b, v.Double(), 'e', -1, 64)
		}
		return strconv.AppendFloat(b, v.Double(), 'f', -1, 64)
	case kind == pcommon.ValueTypeMap && depth < maxDepth:
		return append(appendMembers(append(b, '{'), v.Map(), depth), '}')
	case kind == pcommon.ValueTypeSlice && depth < maxDepth:
		b = append(b, '[')
		for i, element := range v.Slice().All() {
			if i > 0 {
				b = append(b, ',')
			}
			b = appendJSON(b, element, depth+1)
		}
		return append(b, ']')
	}
	return append(b, "null"...)
}

func appendString(b []byte, s string) []byte {
	const hex = "0123456789abcdef"
	b = append(b, '"')
	plain := 0
	for i := range len(s) {
		c := s[i]
		if c >= ' ' && c != '"' && c != '\\' {
			continue
		}
		b, plain = append(b, s[plain:i]...), i+1
		switch {
		case c == '\n':
			b = append(b, `\n`...)
		case c < ' ':
			b = append(b, '\\', 'u', '0', '0', hex[c>>4], hex[c&15])
		default:
			b = append(b, '\\', c)
		}
	}
	return append(append(b, s[plain:]...), '"')
}
