package jsonscan

import (
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

// Unescape decodes the content of a quoted string. It takes the escapes of
// JSON, of Go and of protobuf's text format, which do not conflict, and leaves
// any other backslash as it is.
func Unescape(s string) string {
	i := strings.IndexByte(s, '\\')
	if i < 0 {
		return s
	}
	var b strings.Builder
	b.Grow(len(s))
	for ; i >= 0 && i+1 < len(s); i = strings.IndexByte(s, '\\') {
		b.WriteString(s[:i])
		s = s[i:]
		if c := s[1]; c == '"' || c == '\\' || c == '/' || c == '\'' {
			b.WriteByte(c)
			s = s[2:]
			continue
		}
		if r, ok := surrogatePair(s); ok {
			b.WriteRune(r)
			s = s[12:]
			continue
		}
		r, multibyte, rest, err := strconv.UnquoteChar(s, '"')
		switch {
		case err != nil:
			b.WriteByte('\\')
			rest = s[1:]
		case multibyte:
			b.WriteRune(r)
		default:
			b.WriteByte(byte(r))
		}
		s = rest
	}
	b.WriteString(s)
	return b.String()
}

func surrogatePair(s string) (rune, bool) {
	if len(s) < 12 || s[1] != 'u' || s[2]|0x20 != 'd' || s[6:8] != `\u` {
		return 0, false
	}
	high, err1 := strconv.ParseUint(s[2:6], 16, 16)
	low, err2 := strconv.ParseUint(s[8:12], 16, 16)
	r := utf16.DecodeRune(rune(high), rune(low))
	return r, err1 == nil && err2 == nil && r != utf8.RuneError
}
