package follow

import (
	"slices"
	"time"

	"github.com/log2span/log2span/internal/follow/state"
	"github.com/log2span/log2span/internal/follow/tail"
)

const (
	// scanEvery is how often the patterns are matched again.
	scanEvery = time.Second
	// A log whose files are gone, or whose container has been restarted, is
	// over once it has been silent this long.
	lastWords = 3 * time.Second
)

// restore takes up the stored logs. One that the patterns no longer cover keeps
// its place for as long as it has files, in case they cover it again.
func (f *follower) restore(saved []state.Log) {
	found := f.Finder.Scan().Logs
	for _, log := range saved {
		if f.Finder.Matches(log.Path) || (log.Via != "" && f.Finder.Matches(log.Via)) ||
			slices.ContainsFunc(found, func(other tail.Found) bool { return other.Path == log.Path }) {
			f.streams = append(f.streams, f.newStream(log))
		} else {
			f.dormant = append(f.dormant, log)
		}
	}
}

// discover begins to follow the logs that are new: from their start, or their end.
func (f *follower) discover(fromEnd bool) {
	if time.Since(f.scannedAt) < scanEvery {
		return
	}
	f.scannedAt = time.Now()
	scan := f.Finder.Scan()
	f.unmatched, f.faults = scan.Unmatched, scan.Faults
	for _, found := range scan.Logs {
		if i := slices.IndexFunc(f.streams, func(s *stream) bool { return s.log.Path == found.Path }); i >= 0 {
			f.streams[i].superseded = found.Superseded
		} else if !slices.ContainsFunc(f.streams, func(s *stream) bool { return s.log.Claims(found.Path) }) {
			s := f.newStream(f.placeOf(found, fromEnd))
			s.superseded, f.streams, f.unsaved = found.Superseded, append(f.streams, s), true
			f.Note("following " + found.Path)
		}
	}
	f.dormant = slices.DeleteFunc(f.dormant, func(log state.Log) bool { return !tail.Exists(log.Path) })
	for _, s := range f.streams {
		if s.log.Tidy(); s.fault != nil {
			f.faults = append(f.faults, s.fault)
		}
	}
	for _, err := range f.faults {
		f.notes.repeating(err.Error())
	}
}

// placeOf returns where to begin in a log that is not being followed.
func (f *follower) placeOf(found tail.Found, fromEnd bool) state.Log {
	var log state.Log
	// A folder that is mounted elsewhere still holds the same files.
	if i := slices.IndexFunc(f.dormant, func(old state.Log) bool { return old.Path == found.Path || tail.Holds(found.Path, old.Place) }); i >= 0 {
		log, f.dormant = f.dormant[i], slices.Delete(f.dormant, i, i+1)
	} else if fromEnd {
		var err error
		if log.Place, err = tail.End(found.Path); err != nil {
			f.Note(err.Error() + "; once it can be read, it will be read from its start")
		}
	}
	log.Path, log.Via = found.Path, found.Via
	return log
}

// retire ends the logs that are over, and forgets those with nothing left.
func (f *follower) retire(now time.Time) {
	f.streams = slices.DeleteFunc(f.streams, func(s *stream) bool {
		if !s.atEnd || s.fault != nil || now.Sub(s.written) < lastWords || !s.superseded && !s.log.Gone() {
			return false
		}
		s.finish()
		if open, _ := s.ledger.open(0); open > 0 || len(s.queue) > 0 || !s.log.Gone() {
			return false
		}
		s.log.Close()
		f.unsaved = true
		return true
	})
}
