package envelope

import (
	"slices"
	"strings"

	"github.com/log2span/log2span/converter/internal/clock"
	"github.com/log2span/log2span/converter/internal/format"
	"github.com/log2span/log2span/converter/internal/jsonscan"
	"github.com/log2span/log2span/internal/kube"
)

// peelUnknown finds something recognisable behind a prefix that no layer
// knows: quoted text, JSON, a CRI record, or a format's own line.
func peelUnknown(u *Unwrapper, l *line) bool {
	text := l.text
	anchor := u.anchor(text)
	if anchor < 0 {
		return false
	}
	start := innerEnvelope(text, anchor)
	earliest := func(at int) {
		if at > 0 && (start <= 0 || at < start) {
			start = at
		}
	}
	earliest(format.FindKlogHeader(text)) // which several formats share
	for _, e := range u.Readers {
		earliest(e.Find(text))
	}
	if quote := openQuote(text, anchor); quote >= 0 && (start <= 0 || quote < start) {
		l.notePrefix(text[:quote])
		u.peel(l, unquote(text[quote+1:]))
		return true
	}
	if start <= 0 {
		return false
	}
	l.notePrefix(text[:start])
	u.peel(l, unescapeSyslog(text[start:]))
	return true
}

// anchor returns an offset in text that is past any prefix, or -1. Without a
// marker, it is that of a runtime's record, which may be a piece of a line, or
// of JSON, which may tell the zone or go on in the next lines.
func (u *Unwrapper) anchor(text string) int {
	if marker := u.Markers.Index(text); marker >= 0 {
		return marker
	}
	head := text[:min(len(text), 1024)]
	for _, sign := range [...]string{" stderr F", " stdout F", `log":`, `log\":`, `log\\\":`, `log"":`, `level":`} {
		if n := strings.Index(head, sign); n >= 0 {
			return n
		}
	}
	if strings.HasSuffix(text, " {") {
		return len(text)
	}
	return -1
}

// innerEnvelope returns where a CRI record, JSON or a line of logrus begins before the anchor, or -1.
func innerEnvelope(text string, anchor int) int {
	for i := 1; i <= min(anchor, len(text)-1); i++ {
		switch text[i] {
		case '2':
			if _, rest, ok := clock.Parse(text[i:]); ok && rest != "" {
				if _, _, _, ok := cutCRI(rest[1:]); ok {
					return i
				}
			}
		case 't':
			if text[i-1] == ' ' && strings.HasPrefix(text[i:], `time="2`) {
				return i
			}
		case '{':
			if beginsJSON(text[i:]) {
				return i
			}
		}
	}
	return -1
}

// openQuote returns the offset of a quote that is still open at s[at], or -1.
func openQuote(s string, at int) int {
	for from := 0; ; {
		n := strings.IndexByte(s[from:at], '"')
		if n < 0 {
			return -1
		}
		from += n + 1
		end := quotedEnd(s[from:])
		// A word right after the closing quote shows that inner quotes were not escaped.
		if after := from + end + 1; end >= 0 && after < len(s) && isName(s[after:after+1]) {
			return -1
		}
		if end < 0 || from+end >= at {
			return from - 1
		}
		from += end + 1
	}
}

// doubles reports whether the quoted text that s begins inside has its inner
// quotes doubled, as CSV does, and not behind a backslash.
func doubles(s string) bool {
	n := strings.IndexByte(s, '"')
	return n > 0 && strings.HasPrefix(s[n:], `""`) && s[n-1] != '\\'
}

// quotedEnd returns the offset of the quote that closes the text that s begins inside, or -1.
func quotedEnd(s string) int {
	if !doubles(s) {
		return jsonscan.StringEnd(s, 0)
	}
	for from := 0; ; from += 2 {
		n := strings.IndexByte(s[from:], '"')
		if n < 0 {
			return -1
		}
		from += n
		if !strings.HasPrefix(s[from:], `""`) {
			return from
		}
	}
}

// unquote returns the content of the quoted text that s begins inside.
func unquote(s string) string {
	content := s
	if n := quotedEnd(s); n >= 0 {
		content = s[:n]
	}
	if doubles(s) {
		return strings.ReplaceAll(content, `""`, `"`)
	}
	return jsonscan.Unescape(content)
}

// notePrefix takes from an unknown prefix a time that has a zone, and names in
// the form of stern, "[namespace] pod container", or of aws logs tail, "stream".
func (l *line) notePrefix(prefix string) {
	var names []string
	for word := range strings.FieldsSeq(prefix[:min(len(prefix), 512)]) {
		if stamp, _, ok := clock.Parse(strings.TrimLeft(word, `[("`)); ok && stamp.Zoned {
			l.setStamp(stamp.Unix())
		} else {
			names = append(names, word)
		}
	}
	if len(names) == 1 && isName(names[0]) && kube.Component(names[0]) != "" {
		l.noteName(roleStreamName, names[0])
	}
	if len(names) < 2 || len(names) > 3 || !strings.HasSuffix(prefix, " ") {
		return
	}
	for _, name := range names {
		if !isName(name) || name != strings.ToLower(name) || clock.IsDigit(name[0]) {
			return
		}
	}
	if pod, container := names[len(names)-2], names[len(names)-1]; strings.Contains(pod, "-") && !slices.Contains(levels, container) {
		l.writer.Pod, l.writer.Container = pod, container
		if len(names) == 3 {
			l.writer.Namespace = names[0]
		}
	}
}

// levels are words of a prefix that could be mistaken for a container's name.
var levels = []string{"debug", "info", "notice", "warn", "warning", "err", "error", "stdout", "stderr"}
