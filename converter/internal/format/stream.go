package format

import (
	"time"

	"github.com/log2span/log2span/converter/internal/clock"
	"github.com/log2span/log2span/converter/tree"
	"github.com/log2span/log2span/internal/guard"
)

// A Stream is what the formats of one log share.
type Stream struct {
	Name     string
	Location *time.Location // for lines that show no zone; may be nil
	Emit     func(*tree.Trace)
	// Report tells of damage or, with notice set, of something worth knowing.
	Report func(at Place, cause string, notice bool)
	// Reached is the end of the last trace that any format emitted.
	Reached int64
	// LastProgram is the service that printed the last line that told of one.
	LastProgram string
	// TimeBefore returns the time of the last line before an offset that has one, if it is near.
	TimeBefore func(offset int64) LineTime
	// LatestTime returns the latest time of the lines between two offsets that are near the line at hand, or 0.
	// It is nil for a live log, which is one process's.
	LatestTime func(from, to int64) int64
	// Guard tells our panics from those of the functions behind Emit and Report.
	Guard guard.Guard

	// Quote asks for the lines of each trace.
	Quote bool
	// Tally takes the records of all API requests. It is nil unless they are counted.
	Tally *Batches
	// BriefTally lets a record lack its user, address, names and query.
	BriefTally bool
	// APIMinDuration is the length from which an API request is emitted.
	APIMinDuration int64
	// Written tells about when the log was last written.
	Written func() time.Time

	zones       zones
	years       years
	starts      []start
	lastEvent   *eventTrace
	lastRepeats Repeats
}

// A LineTime is a printed time in either form, or none.
type LineTime struct {
	Stamp  clock.Stamp
	Logged KlogTime
}

// Warn reports damaged input.
func (s *Stream) Warn(at Place, cause string) { s.Report(at, cause, false) }

// Try calls work, and reports whether it returned. If it panics, the input at
// that place is reported as skipped.
func (s *Stream) Try(at Place, work func()) bool {
	err := s.Guard.Try(work)
	if err != nil {
		s.Warn(at, "this was skipped, because "+err.Error())
	}
	return err == nil
}

// Origin returns the origin of a trace that is cited at a place.
func (s *Stream) Origin(at Place, w *Writer) tree.Origin {
	log := s.Name
	if w.Tag != "" {
		log += ":" + w.Tag
	}
	return tree.Origin{Log: log + s.partAt(at.Start), File: at.File, Line: at.Line, Start: at.Start, End: at.End}
}

// An Age tells a Reader when what it holds is old. It goes by the log alone, so
// that the result does not depend on the machine, and by that format's own
// lines, so that a flood of another's cannot part lines that belong together.
type Age struct {
	// Lines counts the lines of the format. Its Reader adds to it.
	Lines int64

	checked, idleSince int64
	// marked is Lines when the log had reached markedAt, and old is Lines at the mark before.
	marked, markedAt, old int64
}

// Old returns the count of Lines up to which the log has since gone on for a quarter of a minute.
// Where a format's lines are few, to wait for more of them would keep a trace until its
// partners in the same log have left the join. A Reader calls it once in each Expire.
func (a *Age) Old(s *Stream) int64 {
	if a.markedAt == 0 || clock.Abs(s.Reached-a.markedAt) > 15*clock.Second {
		if a.markedAt != 0 {
			a.old = a.marked
		}
		a.marked, a.markedAt = a.Lines, s.Reached
	}
	return a.old
}

// Idle reports whether the format has had no line while the log went on for
// half a minute. A Reader calls it once in each Expire, and then lets go of all.
func (a *Age) Idle(s *Stream) bool {
	if a.checked != a.Lines || a.idleSince == 0 {
		a.checked, a.idleSince = a.Lines, s.Reached
	}
	return clock.Abs(s.Reached-a.idleSince) > 30*clock.Second
}
