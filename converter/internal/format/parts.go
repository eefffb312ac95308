package format

import (
	"slices"
	"strconv"

	"github.com/log2span/log2span/converter/internal/clock"
)

// People give the logs of several nodes as one, with cat or "kubectl logs -l". Read as one
// process, each further node would seem to be a restart. But a process cannot start again
// before its last line, so a start that goes back in time begins a part that is a log of its own.

// maxStarts bounds the starts that are remembered, and so the parts.
const maxStarts = 256

// A start is the first line of a program's run that an event is made of.
type start struct {
	program      string
	writer       *Writer
	when, offset int64
	// part is added to the log's name from this line on. It is "" in the first part.
	part string
}

// NoteStart takes such a line, and reports whether it begins another part.
func (s *Stream) NoteStart(program string, at *Context) bool {
	if s.LatestTime == nil || len(s.starts) == maxStarts {
		return false
	}
	current := s.partAt(at.Start)
	next := start{program: program, writer: at.Writer, when: s.LatestTime(at.Start, at.End), offset: at.Start, part: current}
	earlier := slices.DeleteFunc(slices.Clone(s.starts), func(other start) bool { return other.program != program || !other.writer.Same(at.Writer) })
	if i := slices.IndexFunc(earlier, func(other start) bool { return other.when == next.when }); i >= 0 {
		next.part = earlier[i].part // it is the same log again
	} else if len(earlier) > 0 && s.goesBack(earlier[len(earlier)-1], next) {
		next.part = ":from line " + strconv.Itoa(at.Line)
	}
	s.starts = append(s.starts, next)
	return next.part != current
}

// goesBack reports whether a line between two starts is later than both. In a log that runs newest first, none is later than the first.
func (s *Stream) goesBack(first, second start) bool {
	return second.when != 0 && s.LatestTime(first.offset, second.offset) > max(first.when, second.when+clock.Second)
}

func (s *Stream) partAt(offset int64) string {
	for _, earlier := range slices.Backward(s.starts) {
		if earlier.offset <= offset {
			return earlier.part
		}
	}
	return ""
}
