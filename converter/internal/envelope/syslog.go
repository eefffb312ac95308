package envelope

import (
	"strings"
	"time"

	"github.com/log2span/log2span/converter/internal/clock"
	"github.com/log2span/log2span/converter/internal/format"
)

// peelSyslog removes the prefixes of syslog and of journalctl's short modes:
//
//	feb 07 14:21:41 birch-1 k3s[2817]:
//	Wed 2024-02-07 14:21:41 CET birch-1 k3s.service[2817]:
//	1707312101.473942 birch-1 k3s[2817]:
//	[ 8123.473942] birch-1 k3s[2817]:
//	<30>1 2024-02-07T14:21:41+01:00 birch-1 k3s 2817 - -
func peelSyslog(u *Unwrapper, l *line) bool {
	text := l.text
	if n := clock.Digits(text[1:]); text[0] == '<' && n > 0 && strings.HasPrefix(text[1+n:], ">") {
		text = text[n+2:]
		if rest, ok := strings.CutPrefix(text, "1 "); ok {
			text = l.cutRFC5424(rest)
		}
		u.peel(l, unescapeSyslog(text))
		return true
	}
	stamp, rest, ok := cutSyslogTime(text)
	if !ok {
		return false
	}
	message, ok := l.cutSyslogTag(rest)
	if !ok {
		return false
	}
	if stamp != 0 {
		l.setStamp(stamp)
	} else {
		l.logged = yearlessTime(text)
	}
	u.peel(l, message)
	return true
}

// yearlessTime reads "Feb 07 14:21:41", if the month's name begins as it does in English.
func yearlessTime(s string) format.KlogTime {
	name, rest := cutWord(s)
	day, rest := cutWord(rest)
	month, err := time.Parse("Jan", name[:min(len(name), 3)])
	sinceMidnight, _, _, ok := clock.TimeOfDay(rest)
	if err != nil || !ok {
		return format.KlogTime{}
	}
	return format.KlogTime{Month: int(month.Month()), Day: clock.Number(day), SinceMidnight: sinceMidnight}
}

func cutWord(s string) (word, rest string) {
	word, rest, _ = strings.Cut(strings.TrimLeft(s, " "), " ")
	return word, rest
}

// cutSyslogTime returns what follows a time, and the time if it has a zone.
func cutSyslogTime(s string) (stamp int64, rest string, ok bool) {
	if s[0] == '[' {
		inside, rest, closed := strings.Cut(s[1:min(len(s), 48)], "] ")
		return 0, s[min(len(s), len(inside)+3):], closed && rest != "" && strings.Trim(inside, " .0123456789<>") == ""
	}
	first, rest := cutWord(s)
	if stamp, ok := clock.Epoch(first); ok {
		return stamp, rest, true
	}
	if len(first) > 12 {
		return 0, s, false
	}
	if stamp, rest, ok := cutWeekdayTime(rest); ok {
		return stamp, rest, true
	}
	// The month's name is in the reader's language.
	day, rest := cutWord(rest)
	_, _, rest, ok = clock.TimeOfDay(rest)
	return 0, rest, ok && clock.Number(day) > 0
}

// cutWeekdayTime reads "2024-02-07 14:21:41 CET", which follows a weekday.
func cutWeekdayTime(s string) (stamp int64, rest string, ok bool) {
	local, rest, ok := clock.Parse(s)
	if !ok || local.Zoned || s[10] != ' ' {
		return 0, s, false
	}
	zone, rest := cutWord(rest)
	if offset, tail, known := clock.Zone(zone); known && tail == "" {
		stamp = local.Local - offset
	} else if hours, known := zoneHours[zone]; known {
		stamp = local.Local - hours*clock.Hour
	}
	return stamp, rest, true
}

// zoneHours has the abbreviations that name one zone only, so not CST or IST.
var zoneHours = map[string]int64{
	"UTC": 0, "GMT": 0, "WET": 0, "WEST": 1, "BST": 1, "CET": 1, "CEST": 2, "EET": 2, "EEST": 3, "MSK": 3, // Europe
	"WAT": 1, "SAST": 2, "EAT": 3, // Africa
	"WIB": 7, "HKT": 8, "JST": 9, "KST": 9, // Asia
	"AWST": 8, "AEST": 10, "AEDT": 11, "NZST": 12, "NZDT": 13, // Australia and New Zealand
	"EDT": -4, "EST": -5, "CDT": -5, "MDT": -6, "MST": -7, "PDT": -7, "PST": -8, // North America
}

// cutSyslogTag reads "host program[pid]: " or, from journalctl --no-hostname, "program[pid]: ".
func (l *line) cutSyslogTag(s string) (message string, ok bool) {
	if s = strings.TrimLeft(s, " "); s == "" || s[0] == '{' {
		return s, false
	}
	host, rest := cutWord(s)
	tag := host
	if strings.HasSuffix(tag, "]:") {
		host = ""
	} else {
		tag, rest = cutWord(rest)
	}
	program, _, _ := strings.Cut(strings.TrimSuffix(tag, ":"), "[")
	if !strings.HasSuffix(tag, ":") || strings.HasSuffix(program, "Trace") || !isName(program) || (host != "" && !isName(host)) {
		return s, false
	}
	if host != "" {
		l.writer.Host = host
	}
	l.writer.Service = program
	return unescapeSyslog(repeatedMessage(rest)), true
}

// repeatedMessage returns what is inside rsyslog's "message repeated 5 times: [ TEXT]", or else all of s.
// It counts as one line, since only the last of the repeats has a time.
func repeatedMessage(s string) string {
	if rest, ok := strings.CutPrefix(s, "message repeated "); ok {
		if message, ok := strings.CutPrefix(rest[clock.Digits(rest):], " times: [ "); ok {
			return strings.TrimSuffix(message, "]")
		}
	}
	return s
}

// cutRFC5424 returns the message of "TIME HOST APP PID MSGID DATA MESSAGE".
func (l *line) cutRFC5424(s string) string {
	var words [5]string
	for i := range words {
		words[i], s = cutWord(s)
	}
	l.noteTime(words[0], false)
	if words[1] != "-" {
		l.writer.Host = words[1]
	}
	if words[2] != "-" {
		l.writer.Service = words[2]
	}
	if strings.HasPrefix(s, "[") {
		if _, message, ok := strings.Cut(s, "] "); ok {
			return message
		}
	}
	return strings.TrimPrefix(s, "- ")
}

// isName reports whether s could name a host, a pod or a program.
func isName(s string) bool {
	for i := range len(s) {
		c := s[i]
		letter := c|0x20 >= 'a' && c|0x20 <= 'z'
		if !letter && !clock.IsDigit(c) && (i == 0 || strings.IndexByte("-._/@", c) < 0) {
			return false
		}
	}
	return s != "" && len(s) <= 253
}
