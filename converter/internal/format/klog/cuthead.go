package klog

import (
	"cmp"
	"strings"

	"github.com/log2span/log2span/converter/internal/clock"
	"github.com/log2span/log2span/converter/tree"
)

// restoreHead makes a first line of one that was cut before its total time, as
// by a pager at the edge of the screen. The END line gives the duration. The
// start is the printed one if that is left, and else the header's time less the
// duration. It returns why it cannot, or "".
func (r *reader) restoreHead(b *block) (problem string) {
	l := b.cutHead
	var duration int64 = -1
	for _, other := range b.before {
		if other.kind == end {
			duration = other.clock
		}
	}
	name, rest, named := cutName(l.text)
	if !named || duration < 0 {
		return "its first line is cut short or damaged"
	}
	rest, _, _ = strings.Cut(rest, "\n")
	fields, times, reachesTimes := cutTimes(strings.TrimRight(rest, ">$…"))
	if !reachesTimes || !l.parseStart(times) {
		printed, ok := l.logged.Near(cmp.Or(r.stream.Dated(), b.at.Stamp))
		if !ok {
			return "its first line is cut before its date, and no other line gives the year; copy the log without a pager"
		}
		l.start = clock.Stamp{Local: (printed - printDelay - duration) / ms * ms, Digits: 3}
		b.startInferred = true
	}
	if !reachesTimes && fields != "" {
		fields += "…"
	}
	l.kind, l.elapsed = head, duration/ms*ms
	if l.layout == layoutB {
		l.elapsed = duration
	}
	l.span = &tree.Span{Kind: tree.KindTrace, Operation: name, Number: l.number, Fields: splitFields(fields)}
	b.head = l
	return ""
}

// cutTimes splits what follows a trace's name where its date begins.
func cutTimes(s string) (fields, times string, found bool) {
	for i := range len(s) {
		if s[i] != '(' || (i > 0 && s[i-1] != ' ') {
			continue
		}
		after := s[i+1:]
		day := clock.Digits(after)
		if strings.HasPrefix(after, "started") || day == len(after) || (day == 2 && after[2] == '-') {
			return s[:i], after, true
		}
	}
	return s, "", false
}
