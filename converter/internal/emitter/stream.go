package emitter

import (
	"time"

	"github.com/log2span/log2span/converter/tree"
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

	zones zones
}

// Warn reports damaged input.
func (s *Stream) Warn(at Place, cause string) { s.Report(at, cause, false) }

// Origin returns the origin of a trace that is cited at a place.
func (s *Stream) Origin(at Place, w *Writer) tree.Origin {
	log := s.Name
	if w.Tag != "" {
		log += ":" + w.Tag
	}
	return tree.Origin{Log: log, File: at.File, Line: at.Line, Start: at.Start, End: at.End}
}
