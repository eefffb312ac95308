package follow

import (
	"slices"
	"time"

	"github.com/log2span/log2span/converter"
	"github.com/log2span/log2span/converter/tree"
	"github.com/log2span/log2span/internal/follow/tail"
)

// A lateWrite is text from a rotated file, and the traces that it held.
type lateWrite struct {
	delivered func()
	ledger    ledger
}

// readLate looks, now and then, for lines that came to a file after its rotation.
func (f *follower) readLate(now time.Time) {
	if time.Since(f.lateAt) < scanEvery {
		return
	}
	f.lateAt = time.Now()
	for _, s := range f.streams {
		for _, late := range s.log.Late() {
			s.parseLate(late, now)
		}
	}
}

// parseLate converts the text on its own, since the stream's parser has gone on in a later file.
func (s *stream) parseLate(late tail.Late, now time.Time) {
	w := &lateWrite{delivered: late.Delivered}
	cfg := s.parserConfig()
	cfg.Warn = func(p converter.Problem) {
		p.File, p.Line = late.Name, late.Line+p.Line
		s.f.warn(p)
	}
	parser := converter.NewParser(cfg, func(t *tree.Trace) {
		t.Origin.File, t.Origin.Line = late.Name, late.Line+t.Origin.Line
		s.enqueue(t, &w.ledger, entry{from: t.Origin.Start, to: t.Origin.End, written: now})
	})
	_, _ = parser.Write(late.Data) // it never fails
	_ = parser.Close()             // nor does this
	s.late = append(s.late, w)
	s.f.status.Bytes += int64(len(late.Data))
}

// passLate lets the stored place pass the late writes that have been delivered.
func (s *stream) passLate() {
	for len(s.late) > 0 {
		if open, _ := s.late[0].ledger.open(0); open > 0 {
			return
		}
		s.late[0].delivered()
		s.late = slices.Delete(s.late, 0, 1)
	}
}
