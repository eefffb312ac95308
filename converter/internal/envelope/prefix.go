package envelope

import (
	"net/netip"
	"strings"

	"github.com/log2span/log2span/converter/internal/clock"
	"github.com/log2span/log2span/converter/internal/jsonscan"
)

// peelToolPrefix removes what command-line tools put before each line:
//
//	[pod/etcd-cp-1/etcd]      kubectl logs --prefix
//	shelf-etcd   |            docker compose, docker service logs
//	192.0.2.31:               talosctl
//	cp-1/etcd.log:20417:      grep, also "-20418-" for context lines
//	* or >                    minikube logs, quoted mail
func peelToolPrefix(u *Unwrapper, l *line) bool {
	word, rest := cutWord(l.text)
	if word == "*" || word == ">" || word == "|" {
		u.peel(l, rest)
		return true
	}
	if names, ok := strings.CutPrefix(word, "[pod/"); ok && strings.HasSuffix(names, "]") {
		l.writer.Pod, l.writer.Container, _ = strings.Cut(strings.TrimSuffix(names, "]"), "/")
		u.peel(l, rest)
		return true
	}
	if after := strings.TrimLeft(rest, " "); (after == "|" || strings.HasPrefix(after, "| ")) && isName(word) {
		l.writer.Container = word
		u.peel(l, after[1:])
		return true
	}
	if node, ok := strings.CutSuffix(word, ":"); ok && strings.ContainsAny(node, ".:") {
		if _, err := netip.ParseAddr(node); err == nil {
			l.writer.Host = node
			u.peel(l, rest)
			return true
		}
	}
	if path, rest, ok := cutGrep(l.text); ok {
		if path != "" {
			l.notePath(path)
			l.writer.Tag = path
		}
		u.peel(l, rest)
		return true
	}
	return false
}

// cutGrep reads a file's name, a line number or both. Names hold dashes too,
// so the name is taken to end with its extension.
func cutGrep(s string) (path, rest string, ok bool) {
	cutNumber := func(s string) (string, bool) {
		n := clock.Digits(s)
		if _, _, isTime := clock.Parse(s); isTime || n == 0 || n == len(s) || (s[n] != ':' && s[n] != '-') {
			return s, false
		}
		if _, _, _, isTime := clock.TimeOfDay(s); isTime {
			return s, false
		}
		return s[n+1:], true
	}
	word := s[:min(len(s), 512)]
	if n := strings.IndexAny(word, " \t\"{"); n >= 0 {
		word = word[:n]
	}
	for _, extension := range [...]string{".log", ".txt", ".json"} {
		n := strings.LastIndex(word, extension)
		if n <= 0 {
			continue
		}
		n += len(extension)
		// Rotation adds suffixes such as ".1", ".gz" and ".20240130-051846".
		for n < len(word) && word[n] == '.' {
			rest := strings.TrimLeft(word[n+1:], "0123456789abcdefghijklmnopqrstuvwxyz")
			if len(word)-n-1-len(rest) == 8 && len(rest) > 7 && rest[0] == '-' && clock.Digits(rest[1:]) == 6 {
				rest = rest[7:]
			}
			n = len(word) - len(rest)
		}
		if n < len(word) && (word[n] == ':' || word[n] == '-') {
			rest, _ = cutNumber(s[n+1:])
			return s[:n], rest, true
		}
	}
	rest, ok = cutNumber(s)
	return "", rest, ok
}

// peelUnknown finds something recognisable behind a prefix that no layer knows.
func peelUnknown(u *Unwrapper, l *line) bool {
	text := l.text
	marker := u.Markers.Index(text)
	before := text[:min(len(text), 512)]
	if marker >= 0 {
		before = text[:marker]
	}
	start := innerEnvelope(text, before, marker >= 0)
	if marker >= 0 {
		if quote := openQuote(before); quote >= 0 && (start <= 0 || quote < start) {
			l.notePrefix(text[:quote])
			u.peel(l, unquote(text[quote+1:]))
			return true
		}
		for _, e := range u.Emitters {
			if at := e.Find(text); at > 0 && (start <= 0 || at < start) {
				start = at
			}
		}
	}
	if start <= 0 {
		return false
	}
	l.notePrefix(text[:start])
	u.peel(l, unescapeSyslog(text[start:]))
	return true
}

// innerEnvelope returns where a CRI record or JSON begins in text, or -1.
// before is the part of text that can be prefix.
func innerEnvelope(text, before string, marked bool) int {
	for i := 1; i < len(before); i++ {
		switch text[i] {
		case '2':
			if _, rest, ok := clock.Parse(text[i:]); ok && rest != "" {
				if _, _, _, ok := cutCRI(rest[1:]); ok {
					return i
				}
			}
		case '{':
			object := strings.TrimLeft(text[i+1:], " ")
			if strings.HasPrefix(object, `"log":`) || (marked && strings.HasPrefix(object, `"`)) || object == "" {
				return i
			}
		}
	}
	return -1
}

// openQuote returns the offset of a quote that is still open at the end of s, or -1.
func openQuote(s string) int {
	for from := 0; ; {
		n := strings.IndexByte(s[from:], '"')
		if n < 0 {
			return -1
		}
		from += n + 1
		end := quotedEnd(s[from:])
		if end < 0 {
			return from - 1
		}
		from += end + 1
	}
}

// quotedEnd returns the offset of the closing quote, whether inner quotes are
// escaped by a backslash or by doubling, or -1.
func quotedEnd(s string) int {
	for from := 0; ; {
		n := jsonscan.StringEnd(s, from)
		if n <= 0 || n+1 == len(s) || s[n+1] != '"' {
			return n
		}
		from = n + 2
	}
}

// unquote returns the content of the quoted text whose opening quote came just before s.
func unquote(s string) string {
	if n := strings.IndexByte(s, '"'); n > 0 && s[n-1] != '\\' && strings.HasPrefix(s[n:], `""`) {
		var b strings.Builder // CSV: a backslash is an ordinary character
		for {
			part, rest, found := strings.Cut(s, `"`)
			b.WriteString(part)
			if !found || !strings.HasPrefix(rest, `"`) {
				return b.String()
			}
			b.WriteByte('"')
			s = rest[1:]
		}
	}
	if n := jsonscan.StringEnd(s, 0); n >= 0 {
		s = s[:n]
	}
	return jsonscan.Unescape(s)
}

// notePrefix takes from an unknown prefix a time that has a zone, and names in
// the form of stern: "[namespace] pod container".
func (l *line) notePrefix(prefix string) {
	var names []string
	for word := range strings.FieldsSeq(prefix[:min(len(prefix), 512)]) {
		if stamp, _, ok := clock.Parse(strings.TrimLeft(word, `[("`)); ok && stamp.Zoned {
			l.setStamp(stamp.Unix())
		} else {
			names = append(names, word)
		}
	}
	if len(names) < 2 || len(names) > 3 || !strings.HasSuffix(prefix, " ") {
		return
	}
	for _, name := range names {
		if !isName(name) || name != strings.ToLower(name) || clock.IsDigit(name[0]) {
			return
		}
	}
	if pod, container := names[len(names)-2], names[len(names)-1]; strings.Contains(pod, "-") && !isLevel(container) {
		l.writer.Pod, l.writer.Container = pod, container
		if len(names) == 3 {
			l.writer.Namespace = names[0]
		}
	}
}

func isLevel(word string) bool {
	switch word {
	case "debug", "info", "notice", "warn", "warning", "err", "error", "stdout", "stderr":
		return true
	}
	return false
}
