package emitter

import (
	"time"

	"github.com/log2span/log2span/converter/tree"
	"github.com/log2span/log2span/internal/guard"
)

// A Stream is what the emitters of one log share.
type Stream struct {
	Name     string
	Location *time.Location // for lines that show no zone; may be nil
	Emit     func(*tree.Trace)
	// Report tells of damage or, with notice set, of something worth knowing.
	Report func(at Place, cause string, notice bool)
	// Records counts the records added so far. Emitters age what they hold by
	// it, so that the result depends on the log alone.
	Records int64
	// Guard tells our panics from those of the functions behind Emit and Report.
	Guard guard.Guard

	zones zones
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
	return tree.Origin{Log: log, File: at.File, Line: at.Line, Start: at.Start, End: at.End}
}
