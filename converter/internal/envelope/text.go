package envelope

import (
	"html"
	"strings"
)

const byteOrderMark = "\ufeff"

func trimNewlines(text string) string {
	for text != "" && (text[len(text)-1] == '\n' || text[len(text)-1] == '\r') {
		text = text[:len(text)-1]
	}
	return text
}

func trimIndent(text string) string {
	for text != "" && (text[0] == ' ' || text[0] == '\t') {
		text = text[1:]
	}
	return text
}

// splitLines peels each line of a text that holds several, such as a block in
// one JSON string.
func (u *Unwrapper) splitLines(l *line, text string) bool {
	var separator string
	switch {
	case strings.IndexByte(text, '\n') >= 0:
		separator = "\n"
	case strings.IndexByte(text, '\r') >= 0:
		separator = "\r"
	default:
		return false
	}
	for part := range strings.SplitSeq(text, separator) {
		u.peel(l, part)
	}
	return true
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
		text = withoutColours(text)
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

// withoutColours removes ANSI control sequences.
func withoutColours(text string) string {
	var b strings.Builder
	for {
		before, after, found := strings.Cut(text, "\x1b[")
		b.WriteString(before)
		if !found {
			return b.String()
		}
		text = strings.TrimLeft(after, "0123456789;:?")
		if text != "" && text[0] >= '@' && text[0] <= '~' {
			text = text[1:]
		}
	}
}
