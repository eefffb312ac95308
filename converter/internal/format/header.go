package format

import (
	"math"
	"slices"
	"strings"
	"time"

	"github.com/log2span/log2span/converter/internal/clock"
	"github.com/log2span/log2span/converter/tree"
)

// PrintAllowance is what is allowed between the end of some work and the clock
// of the line that tells of it. No log bounds this; on loaded servers it is
// under 1 ms for nearly all lines.
const PrintAllowance = 10 * clock.Milli

// A KlogTime is the time in a klog header, which has no year and no zone.
type KlogTime struct {
	Month, Day    int // Month is 0 if there is no header
	SinceMidnight int64
}

// CutKlogHeader reads "I0304 10:00:02.000460       1 trace.go:236] " from the front of s.
func CutKlogHeader(s string) (at KlogTime, rest string, ok bool) {
	if len(s) < 24 || s[5] != ' ' || strings.IndexByte("IWEF", s[0]) < 0 {
		return KlogTime{}, s, false
	}
	at.Month, at.Day = clock.Number(s[1:3]), clock.Number(s[3:5])
	at.SinceMidnight, _, rest, ok = clock.TimeOfDay(s[6:])
	n := strings.Index(rest[:min(len(rest), 160)], "] ")
	if !ok || at.Month < 1 || at.Day < 1 || n < 1 || !clock.IsDigit(rest[n-1]) {
		return KlogTime{}, s, false
	}
	return at, rest[n+2:], true
}

// FindKlogHeader returns where the first klog header in text begins, or -1.
func FindKlogHeader(text string) int {
	for i := range min(len(text), 1024) {
		if _, _, ok := CutKlogHeader(text[i:]); ok {
			return i
		}
	}
	return -1
}

// Near returns k as a local time, in the year that puts it within half a year of another.
func (k KlogTime) Near(other int64) (local int64, ok bool) {
	if k.Month == 0 || other == 0 {
		return 0, false
	}
	year := time.Unix(0, other).UTC().Year()
	for y := year - 1; y <= year+1; y++ {
		if midnight, exists := clock.Date(y, k.Month, k.Day); exists && clock.Abs(midnight-other) < 183*clock.Day {
			return midnight + k.SinceMidnight, true
		}
	}
	return 0, false
}

// Yearless returns k as a local time in a leap year that stands for the unknown
// one. IDs are made from it, so that they do not depend on how the year is found.
func (k KlogTime) Yearless() int64 {
	midnight, _ := clock.Date(2000, k.Month, k.Day)
	return midnight + k.SinceMidnight
}

// years finds the year of traces that have only a klog header's time. The evidence,
// best first: the envelope's clock, a dated line in the stream, the caller's word.
type years struct {
	dated          int64
	waiting        []undated
	gaveUp, warned bool
	guess          guess
}

// A guess is the date of the last day that was asked for. It is kept since Written may cost a system call.
type guess struct {
	day      KlogTime
	midnight int64
	ok       bool
}

type undated struct {
	trace  *tree.Trace
	logged KlogTime
}

// NoteDate takes the time of a line that prints its year.
func (s *Stream) NoteDate(at int64) {
	s.years.dated = at
	if len(s.years.waiting) > 0 {
		s.releaseUndated(math.MaxInt64)
	}
}

// Dated returns the time that NoteDate last took, or 0.
func (s *Stream) Dated() int64 { return s.years.dated }

// EmitYearless emits a trace whose times are those of [KlogTime.Yearless], once
// its year and its zone are known. stamp is the envelope's clock, or 0.
func (s *Stream) EmitYearless(t *tree.Trace, logged KlogTime, stamp int64) {
	y := &s.years
	if local, ok := logged.Near(stamp); ok {
		s.emitAt(undated{t, logged}, local, stamp)
		return
	}
	y.waiting = append(y.waiting, undated{t, logged})
	if y.dated != 0 || y.gaveUp || len(y.waiting) > maxUnzoned {
		s.releaseUndated(math.MaxInt64)
	}
}

// Guess returns k as a local time in the year before the log was written, give or take a zone.
func (s *Stream) Guess(k KlogTime) (local int64, ok bool) {
	g := &s.years.guess
	if day := (KlogTime{Month: k.Month, Day: k.Day}); day != g.day {
		g.day = day
		g.midnight, g.ok = day.Near(s.Written().UnixNano() - 181*clock.Day)
	}
	return g.midnight + k.SinceMidnight, g.ok
}

func (s *Stream) emitAt(u undated, local, stamp int64) {
	u.trace.Root.Shift(time.Duration(local - u.logged.Yearless()))
	s.EmitLocal(u.trace, stamp, local)
}

func (s *Stream) releaseUndated(before int64) {
	y := &s.years
	y.waiting = slices.DeleteFunc(y.waiting, func(u undated) bool {
		if u.trace.Origin.Start >= before {
			return false
		}
		at := Place{File: u.trace.Origin.File, Line: u.trace.Origin.Line}
		local, ok := u.logged.Near(y.dated)
		if !ok {
			local, ok = s.Guess(u.logged)
			if ok && !y.warned && u.trace.Root.Kind != tree.KindEvent {
				y.warned = true
				s.Report(at, "no line of this log gives the year, so "+time.Unix(0, local).UTC().Format("2006")+" was assumed", true)
			}
			y.gaveUp, u.trace.YearAssumed = true, true
		}
		if ok {
			s.emitAt(u, local, 0)
		} else {
			s.Warn(at, "a line was skipped: its header has no valid date")
		}
		return true
	})
}
