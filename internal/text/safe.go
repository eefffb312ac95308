package text

import (
	"fmt"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Safe returns s with everything that could move the cursor, start an escape
// sequence, break the line or reorder its neighbours written as a Go escape,
// such as \n, \x1b or \u202e. Bytes that are not UTF-8 become \xNN. Other
// text, backslashes included, is unchanged, so applying Safe twice is harmless.
func Safe(s string) string {
	for i := range len(s) {
		if s[i]-' ' > '~'-' ' {
			return escape(s)
		}
	}
	return s
}

func escape(s string) string {
	var b strings.Builder
	done := 0
	for i := 0; i < len(s); {
		if c := s[i]; c >= ' ' && c <= '~' {
			i++
			continue
		}
		r, size := utf8.DecodeRuneInString(s[i:])
		switch {
		case r == utf8.RuneError && size == 1:
			fmt.Fprintf(&b, `%s\x%02x`, s[done:i], s[i])
			done = i + size
		case unicode.In(r, unicode.Cc, unicode.Zl, unicode.Zp, unicode.Bidi_Control):
			b.WriteString(s[done:i])
			b.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
			done = i + size
		}
		i += size
	}
	if done == 0 {
		return s
	}
	b.WriteString(s[done:])
	return b.String()
}
