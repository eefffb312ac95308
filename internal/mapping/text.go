package mapping

import (
	"encoding/binary"
	"unicode/utf8"
)

// Limits on text, in bytes. Longer text is cut and ends in an ellipsis.
const (
	MaxValue = 2048 // Tempo's limit, which it applies without regard to runes
	maxKey   = 128
	maxName  = 128
)

const ellipsis = "…"

// clean returns s as valid UTF-8 of at most limit bytes. One invalid string
// makes a receiver refuse the whole request. NUL, which ends the key of every
// paged list, and invalid bytes are spelled \xNN.
func clean(s string, limit int) string {
	if len(s) <= limit && plainASCII(s) {
		return s
	}
	const hex = "0123456789abcdef"
	out := make([]byte, 0, min(len(s), limit)+len(`\x00`))
	cut := 0 // the last boundary that leaves room for the ellipsis
	for s != "" {
		r, n := utf8.DecodeRuneInString(s)
		if r == 0 || r == utf8.RuneError && n == 1 {
			out = append(out, '\\', 'x', hex[s[0]>>4], hex[s[0]&0xf])
		} else {
			out = append(out, s[:n]...)
		}
		s = s[n:]
		if len(out) > limit {
			return string(out[:cut]) + ellipsis
		}
		if len(out) <= limit-len(ellipsis) {
			cut = len(out)
		}
	}
	return string(out)
}

// plainASCII reports whether every byte of s is in 1 to 127.
func plainASCII(s string) bool {
	if len(s) < 8 {
		for i := range len(s) {
			if s[i]-1 >= utf8.RuneSelf-1 {
				return false
			}
		}
		return true
	}
	const ones, highs = 0x0101010101010101, 0x8080808080808080
	w := word(s[len(s)-8:])
	seen := w | (w - ones) // only a zero byte borrows
	for ; len(s) > 8; s = s[8:] {
		w = word(s)
		seen |= w | (w - ones)
	}
	return seen&highs == 0
}

// word returns the first eight bytes of s.
func word(s string) uint64 { return binary.LittleEndian.Uint64([]byte(s[:8])) }
