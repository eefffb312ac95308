package klog

import (
	"slices"
	"strings"

	"github.com/log2span/log2span/converter/internal/clock"
	"github.com/log2span/log2span/converter/internal/format"
	"github.com/log2span/log2span/converter/internal/jsonscan"
	"github.com/log2span/log2span/converter/tree"
)

type lineKind uint8

const (
	partial    lineKind = iota // the start of a line whose times are still to come
	head                       // Trace[7]: "Get" url:/x (04-Mar-2026 10:00:01.100) (total time: 900ms):
	step                       // Trace[7]: ---"Conversion done" 30ms (10:00:01.131)
	nested                     // Trace[7]: ["Create etcd3" key:/x 860ms (10:00:01.140)
	offsetStep                 // Trace[7]: [450ms] [449.9ms] Listing from storage done
	end                        // Trace[7]: [900.21ms] [900.21ms] END
)

type layout uint8

const (
	layoutC layout = iota // Kubernetes 1.19 and later
	layoutB               // 1.8 to 1.18
	layoutA               // up to 1.7: no number, and no prefix on the steps
)

// A line is one parsed line of a block.
type line struct {
	// span has the name and the fields, and outlives the line. It is nil for an END line and a partial one.
	span    *tree.Span
	reader  *reader
	number  string
	text    string // after "Trace[N]: "
	kind    lineKind
	layout  layout // of a head
	indent  int
	closes  int   // brackets at the end
	clock   int64 // time of day of a step or nested trace; offset of an offsetStep
	elapsed int64 // the printed duration
	start   clock.Stamp
	logged  format.KlogTime
}

// cutNumber reads "Trace[42]: " from the front of s.
func cutNumber(s string) (number, rest string, ok bool) {
	after, ok := strings.CutPrefix(s, "Trace[")
	n := clock.Digits(after)
	if !ok || n == 0 || n > 20 || !strings.HasPrefix(after[n:], "]:") {
		return "", s, false
	}
	return after[:n], strings.TrimPrefix(after[n+2:], " "), true
}

// parse sets the kind of l, and what that kind has, from l.text. Names are
// read from the left and times from the right, since the fields between them
// are not escaped. What a wrapper put after the times is ignored.
func (l *line) parse() {
	s := strings.TrimLeft(l.text, " ")
	l.indent = len(l.text) - len(s)
	switch {
	case strings.HasPrefix(s, `"`):
		l.parseHead(s)
	case strings.HasPrefix(s, `---"`):
		l.parseItem(s[3:], step, tree.KindStep)
	case strings.HasPrefix(s, `["`):
		l.parseItem(s[1:], nested, tree.KindNested)
	default:
		l.parseOffsetStep(s)
	}
}

// cutName reads a Go-quoted name from the front of s.
func cutName(s string) (name, rest string, ok bool) {
	n := jsonscan.StringEnd(s, 1)
	if n < 0 {
		return "", s, false
	}
	return jsonscan.Unescape(s[1:n]), s[n+1:], true
}

func (l *line) parseHead(s string) {
	name, s, ok := cutName(s)
	if !ok {
		return
	}
	if l.number == "" {
		l.layout = layoutA
	} else {
		const label = "(total time: "
		n := strings.LastIndex(s, label)
		if n < 0 {
			return
		}
		total, _, closed := strings.Cut(s[n+len(label):], ")")
		if l.elapsed, ok = clock.Duration(total); !ok || !closed || l.elapsed < 0 {
			return
		}
		s = s[:n]
	}
	n := strings.LastIndexByte(s, '(')
	if n < 0 || !l.parseStart(s[n+1:]) {
		return
	}
	l.kind = head
	l.span = &tree.Span{Kind: tree.KindTrace, Operation: name, Number: l.number, Fields: splitFields(s[:n])}
}

// parseStart reads "04-Mar-2026 10:00:01.100)" or, in the old layouts,
// "started: 2020-03-04 10:00:01.1 +0000 UTC m=+81.5)".
func (l *line) parseStart(s string) bool {
	if old, ok := strings.CutPrefix(s, "started"); ok {
		if l.start, s, ok = clock.Parse(strings.TrimLeft(old, ": ")); !ok {
			return false
		}
		l.start.Offset, s, l.start.Zoned = clock.Zone(strings.TrimPrefix(s, " "))
		l.layout = max(l.layout, layoutB)
		return l.start.Zoned && strings.Contains(s, ")")
	}
	if len(s) < 25 || s[2] != '-' || s[6] != '-' || l.layout == layoutA {
		return false
	}
	month := strings.Index("JanFebMarAprMayJunJulAugSepOctNovDec", s[3:6])
	midnight, dateOK := clock.Date(clock.Number(s[7:11]), month/3+1, clock.Number(s[:2]))
	sinceMidnight, digits, _, timeOK := clock.TimeOfDay(s[12:])
	l.start = clock.Stamp{Local: midnight + sinceMidnight, Digits: digits}
	return month%3 == 0 && dateOK && timeOK && digits == 3
}

func (l *line) parseItem(s string, kind lineKind, spanKind tree.Kind) {
	name, s, ok := cutName(s)
	n := strings.LastIndex(s, "ms (")
	if !ok || n < 0 {
		return
	}
	sinceMidnight, digits, tail, ok := clock.TimeOfDay(s[n+len("ms ("):])
	if !ok || digits != 3 || !strings.HasPrefix(tail, ")") {
		return
	}
	from := strings.LastIndexAny(s[:n], " \n") + 1
	if l.elapsed, ok = clock.Duration(s[from : n+len("ms")]); !ok {
		return
	}
	l.kind, l.clock = kind, sinceMidnight
	l.closes = len(tail) - 1 - len(strings.TrimLeft(tail[1:], "]"))
	l.span = &tree.Span{Kind: spanKind, Operation: name, Fields: splitFields(s[:from])}
}

// parseOffsetStep reads "[450ms] [449.9ms] name key:value".
func (l *line) parseOffsetStep(s string) {
	var values [2]int64
	for i := range values {
		text, rest, closed := strings.Cut(strings.TrimPrefix(s, "["), "] ")
		value, ok := clock.Duration(text)
		if !ok || !closed || s[0] != '[' {
			return
		}
		values[i], s = value, rest
	}
	l.clock, l.elapsed = values[0], values[1]
	if s = strings.TrimRight(s, " "); strings.HasPrefix("EN", s) {
		return
	}
	if tail, ok := strings.CutPrefix(s, "END"); ok && (tail == "" || tail[0]|0x20 < 'a' || tail[0]|0x20 > 'z') {
		l.kind = end
		return
	}
	l.kind = offsetStep
	l.span = &tree.Span{Kind: tree.KindStep, Operation: s}
	for i := range len(s) {
		if s[i] == ' ' && slices.Contains(stepKeys, format.FieldKey(s[i+1:])) {
			l.span.Operation, l.span.Fields = s[:i], splitFields(s[i:])
			break
		}
	}
}

// stepKeys tell a field from the end of a step's name, which layout B does not quote.
var stepKeys = []string{"len", "err", "error", "count", "size", "writer", "firstWrite"}
