package envelope

import (
	"html"
	"regexp"
	"strings"
)

const byteOrderMark = "\ufeff"

// splitLines peels each line of a text that holds several, such as a block in
// one JSON string.
func (u *Unwrapper) splitLines(l *line, text string) bool {
	for _, separator := range [...]string{"\n", "\r"} {
		if strings.Contains(text, separator) {
			for part := range strings.SplitSeq(text, separator) {
				u.peel(l, part)
			}
			return true
		}
	}
	return false
}

// unescapeSyslog undoes rsyslog's octal escapes of control characters.
func unescapeSyslog(text string) string {
	if !strings.Contains(text, "#01") {
		return text
	}
	return strings.NewReplacer("#012", "\n", "#011", "\t", "#015", "", "#033", "\x1b").Replace(text)
}

// clean undoes what terminals, editors and web pages do to a line.
func clean(text string) string {
	if text != "" && (text[0] == 0 || text[0] == 0xef) {
		text = strings.TrimPrefix(strings.TrimLeft(text, "\x00"), byteOrderMark)
	}
	if strings.IndexByte(text, 0x1b) >= 0 {
		text = colours.ReplaceAllString(text, "")
	}
	if strings.IndexByte(text, 0xa0) >= 0 {
		text = strings.ReplaceAll(text, "\u00a0", " ")
	}
	if strings.IndexByte(text, '"') < 0 {
		switch {
		case strings.Contains(text, "&quot;"), strings.Contains(text, "&#34;"):
			text = html.UnescapeString(text)
		case strings.Contains(text, "”"):
			text = strings.NewReplacer("“", `"`, "”", `"`, "‘", "'", "’", "'", "—-", "---", "—", "---").Replace(text)
		}
	}
	return text
}

// colours matches an ANSI control sequence.
var colours = regexp.MustCompile(`\x1b\[[0-9;:?]*[@-~]?`)
