package envelope

import (
	"strings"

	"github.com/log2span/log2span/converter/internal/clock"
)

// peelTimestamp removes a leading date and time, as kubectl --timestamps, CI
// jobs and journalctl -o short-iso write, and then the stream and tag of a CRI
// record: "2023-10-11T11:15:23.348069874+08:00 stderr F ".
func peelTimestamp(u *Unwrapper, l *line) bool {
	text, bracketed := strings.CutPrefix(l.text, "[")
	stamp, rest, ok := clock.Parse(text)
	if bracketed && ok {
		rest, ok = strings.CutPrefix(rest, "]")
	}
	if !ok || (rest != "" && rest[0] != ' ' && rest[0] != '\t') {
		return false
	}
	if stamp.Zoned {
		l.setStamp(stamp.Unix())
	}
	rest = rest[min(1, len(rest)):]
	if stream, tag, content, ok := cutCRI(rest); ok {
		u.fragments.add(u, l, stream, content, tag == 'P')
	} else if message, ok := l.cutSyslogTag(rest); ok {
		u.peel(l, message)
	} else {
		u.peel(l, rest)
	}
	return true
}

func (l *line) setStamp(unix int64) { l.stamp, l.ownStamp = unix, false }

// cutCRI reads "stderr F " from the front of s. More tags may follow the first after a colon.
func cutCRI(s string) (stream string, tag byte, content string, ok bool) {
	if len(s) < 8 || (s[:7] != "stderr " && s[:7] != "stdout ") || (s[7] != 'P' && s[7] != 'F') ||
		(len(s) > 8 && s[8] != ' ' && s[8] != ':') {
		return "", 0, s, false
	}
	_, content, _ = strings.Cut(s[8:], " ")
	return s[:6], s[7], content, true
}
