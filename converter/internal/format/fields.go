package format

import (
	"slices"
	"strings"

	"github.com/log2span/log2span/converter/tree"
)

// MaxFields is how many fields a span keeps apart. A parser leaves the text
// of any more in the value of the last.
const MaxFields = 64

// HasField reports whether one of the fields has that key.
func HasField(fields []tree.Field, key string) bool {
	return slices.ContainsFunc(fields, func(f tree.Field) bool { return f.Key == key })
}

// Between returns what follows the first before in text, up to the next after or else to the end.
func Between(text, before, after string) string {
	_, rest, _ := strings.Cut(text, before)
	text, _, _ = strings.Cut(rest, after)
	return text
}

// FieldKey returns the key with which s begins, as in "key:value", or "".
func FieldKey(s string) string {
	for i := 0; i < len(s) && i <= 32; i++ {
		switch c := s[i]; {
		case c == ':':
			return s[:i]
		case c|0x20 >= 'a' && c|0x20 <= 'z':
		case i > 0 && (c == '-' || c == '_' || c == '.' || (c >= '0' && c <= '9')):
		default:
			return ""
		}
	}
	return ""
}

// HoldsAny reports whether one of the parts is in text.
func HoldsAny(text string, parts ...string) bool {
	return slices.ContainsFunc(parts, func(part string) bool { return strings.Contains(text, part) })
}
