package follow

import (
	"fmt"
	"slices"

	"github.com/log2span/log2span/internal/follow/journal"
	"github.com/log2span/log2span/internal/source"
)

func (f *follower) openJournal(fromEnd bool) (err error) {
	if len(f.Journal) == 0 {
		return nil
	}
	if f.journal, err = journal.Open(f.StateDir, f.Journal, fromEnd, func(cause string) { f.lost(cause, 0) }); err != nil {
		return fmt.Errorf("--journal: %w", err)
	}
	return nil
}

// journalStream returns the stream that reads the copy of the journal, or nil.
func (f *follower) journalStream() *stream {
	if f.journal == nil {
		return nil
	}
	path := journal.Path(source.Resolve(f.StateDir))
	if i := slices.IndexFunc(f.streams, func(s *stream) bool { return s.log.Path == path }); i >= 0 {
		return f.streams[i]
	}
	return nil
}

// pumpJournal copies more of the journal once the copy has been read, and reports whether there was any.
func (f *follower) pumpJournal() (more bool) {
	if s := f.journalStream(); s != nil && s.atEnd {
		if more, f.journalFault = f.journal.Pump(); f.journalFault != nil {
			f.notes.repeating(f.journalFault.Error())
		}
	}
	return more
}
