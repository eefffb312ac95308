package format

import "github.com/log2span/log2span/converter/tree"

// MaxFields is how many fields a span keeps apart. A parser leaves the text
// of any more in the value of the last.
const MaxFields = 64

// HasField reports whether one of the fields has that key.
func HasField(fields []tree.Field, key string) bool {
	for i := range fields {
		if fields[i].Key == key {
			return true
		}
	}
	return false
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
