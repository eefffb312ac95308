package format

import (
	"math"
	"slices"
	"time"

	"github.com/log2span/log2span/converter/internal/bounds"
	"github.com/log2span/log2span/converter/internal/clock"
	"github.com/log2span/log2span/converter/tree"
)

const (
	// An envelope's clock proves a zone only if it was read as the line was
	// written. It may be cut to whole seconds, or be late by a shipper's delay.
	stampEarly = 2 * clock.Second
	stampLate  = 30 * clock.Second
	// A zoned line this near settles a trace's zone at once. The limit is well
	// under the hour that a change of daylight saving would put between them.
	nearby = 20 * clock.Minute
	// maxUnzoned is how many traces wait for a zoned line further on.
	maxUnzoned = 256
)

// zones finds the zone of traces that print a local clock only. The evidence,
// best first: the envelope's clock, the caller's word, a zoned line nearby.
type zones struct {
	fits, misfits int   // envelope clocks that were, and were not, a zone away
	fitted        int64 // the zone of the last fit

	neighbour clock.Stamp // the last zoned line, if Zoned
	waiting   []*tree.Trace
	gaveUp    bool // waiting overflowed since the last zoned line

	previous  int64 // end of the last trace placed by Location
	direction int   // over 0 while the log runs oldest first
	warned    bool

	last   int64 // the zone of the last trace, if one has been placed
	placed bool
}

// EmitLocal emits a trace whose times are readings of a local clock, once its
// zone is known. stamp is the envelope's clock, or 0; printed is the local
// time at which the trace was printed.
func (s *Stream) EmitLocal(t *tree.Trace, stamp, printed int64) {
	z := &s.zones
	if stamp != 0 {
		// The end is start plus duration, so it is in the start's zone even
		// if daylight saving changed in between.
		offset, ok := zoneBetween(t.Root.End.At, stamp)
		if !ok {
			offset, ok = zoneBetween(printed, stamp)
		}
		if ok {
			z.fits++
			z.fitted = offset
		} else {
			z.misfits++
		}
		// A CI job's clock tells when a log was dumped, and fits only by chance.
		if z.fits > z.misfits {
			s.emitIn(t, z.fitted)
			return
		}
	}
	switch {
	case s.Location != nil:
		s.emitIn(t, s.offsetInLocation(t))
	case z.gaveUp || (z.neighbour.Zoned && distance(t, z.neighbour) <= nearby):
		s.emitBeside(t, z.neighbour)
	default:
		z.waiting = append(z.waiting, t)
		if len(z.waiting) > maxUnzoned {
			z.gaveUp = true
			s.releaseUnzoned(math.MaxInt64)
		}
	}
}

// NoteZone takes the stamp of a line that prints its zone.
func (s *Stream) NoteZone(next clock.Stamp) {
	s.NoteDate(next.Local)
	z := &s.zones
	for _, t := range z.waiting {
		if z.neighbour.Zoned && distance(t, z.neighbour) < distance(t, next) {
			s.emitBeside(t, z.neighbour)
		} else {
			s.emitBeside(t, next)
		}
	}
	z.waiting, z.neighbour, z.gaveUp = nil, next, false
}

// SeeksZone reports whether traces wait for a zoned line in a stream that has
// such lines. Any line is then worth reading.
func (s *Stream) SeeksZone() bool { return len(s.zones.waiting) > 0 && s.zones.neighbour.Zoned }

// Release emits the batches before the offset, and the traces there that wait for a year or a zone.
func (s *Stream) Release(before int64) {
	if s.Tally != nil {
		s.Tally.Release(before)
	}
	s.releaseUndated(before)
	s.releaseUnzoned(before)
}

func (s *Stream) releaseUnzoned(before int64) {
	z := &s.zones
	z.waiting = slices.DeleteFunc(z.waiting, func(t *tree.Trace) bool {
		if t.Origin.Start >= before {
			return false
		}
		s.emitBeside(t, z.neighbour)
		return true
	})
}

// Pending returns the offset of the first open batch or trace that waits for a year or a zone, or math.MaxInt64.
func (s *Stream) Pending() int64 {
	first := int64(math.MaxInt64)
	if s.Tally != nil {
		first = s.Tally.Pending()
	}
	for _, t := range s.zones.waiting {
		first = min(first, t.Origin.Start)
	}
	for _, u := range s.years.waiting {
		first = min(first, u.trace.Origin.Start)
	}
	return first
}

func distance(t *tree.Trace, line clock.Stamp) int64 { return clock.Abs(t.Root.End.At - line.Local) }

func (s *Stream) emitBeside(t *tree.Trace, line clock.Stamp) {
	// A line from another day is a better guess than UTC, but proves nothing.
	proven := line.Zoned && distance(t, line) < clock.Day
	t.ZoneAssumed = !proven && line.Offset == 0
	s.emitIn(t, line.Offset)
}

func (s *Stream) emitIn(t *tree.Trace, offset int64) {
	s.zones.last, s.zones.placed = offset, true
	if offset != 0 {
		t.Root.Shift(time.Duration(-offset))
	}
	s.Emit(t)
}

// zoneBetween returns the zone in which a local clock agrees with a Unix time.
func zoneBetween(local, unix int64) (offset int64, ok bool) {
	const quarter = 15 * clock.Minute
	offset = int64(time.Duration(local - unix).Round(time.Duration(quarter)))
	late := unix - (local - offset)
	if late < -stampEarly || late > stampLate || offset < -12*clock.Hour || offset > 14*clock.Hour {
		return 0, false
	}
	// The zones in use that are not whole hours, in quarters.
	odd := []int64{-38, -14, -10, 14, 18, 22, 23, 26, 35, 38, 42, 51, 55}
	return offset, offset%clock.Hour == 0 || slices.Contains(odd, offset/quarter)
}

// offsetInLocation returns the caller's zone at the start of t. In the hour
// that repeats when daylight saving ends, the order of the log decides.
func (s *Stream) offsetInLocation(t *tree.Trace) int64 {
	z := &s.zones
	offsetAt := func(unix int64) int64 {
		_, seconds := time.Unix(0, unix).In(s.Location).Zone()
		return int64(seconds) * clock.Second
	}
	start, end := t.Root.Start.At, t.Root.End.At
	offset, after := offsetAt(start-clock.Day), offsetAt(start+clock.Day)
	if offset != after && offsetAt(start-after) == after {
		if offsetAt(start-offset) == offset {
			offset = s.repeatedHour(t, offset, after)
		} else {
			offset = after
		}
	}
	if z.previous != 0 && clock.Abs(end-offset-z.previous) > clock.Second {
		step := 1
		if end-offset < z.previous {
			step = -1
		}
		z.direction = min(3, max(-3, z.direction+step))
	}
	z.previous = end - offset
	return offset
}

// repeatedHour picks between the two offsets that a start can have. Unless the
// log's order rules one out, the bounds of t are widened to hold both.
func (s *Stream) repeatedHour(t *tree.Trace, summer, winter int64) int64 {
	const disorder = 2 * clock.Minute
	z, end := &s.zones, t.Root.End.At
	newestFirst := z.direction < 0
	switch {
	case z.previous == 0:
	case !newestFirst && end-summer < z.previous-disorder:
		return winter
	case newestFirst && end-winter > z.previous+disorder:
		return summer
	}
	offset, earlier, later := summer, int64(0), summer-winter
	if newestFirst {
		offset, earlier, later = winter, later, 0
	}
	bounds.Widen(t.Root, earlier, later)
	if !z.warned {
		z.warned = true
		s.Report(Place{File: t.Origin.File, Line: t.Origin.Line},
			"this clock time occurs twice in "+s.Location.String()+
				", where daylight saving ends; until the log shows which is meant, the uncertainty covers both", true)
	}
	return offset
}

// Unix returns the instant of a local time, in the zone that the stream's traces have had.
func (s *Stream) Unix(local int64) int64 {
	switch z := &s.zones; {
	case z.placed:
		return local - z.last
	case s.Location != nil:
		_, seconds := time.Unix(0, local).In(s.Location).Zone()
		return local - int64(seconds)*clock.Second
	default:
		return local - z.neighbour.Offset
	}
}
