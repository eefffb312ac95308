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
	finalSilence = 3 * time.Second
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
	followed := map[string]*stream{}
	for _, s := range f.streams {
		followed[s.log.Path], s.unlinked = s, s.via != "" && !f.Finder.Matches(s.log.Path)
	}
	for _, found := range scan.Logs {
		if s := followed[found.Path]; s != nil {
			s.superseded, s.unlinked = found.Superseded, false
		} else if !slices.ContainsFunc(f.streams, func(s *stream) bool { return s.log.Claims(found.Path) }) {
			s := f.newStream(f.placeOf(found, fromEnd))
			s.superseded, f.streams, f.unsaved = found.Superseded, append(f.streams, s), true
			f.Note("following " + found.Path)
		}
	}
	if len(f.streams) > len(followed) {
		f.sortIntoClusters()
	}
	if len(f.dormant) > 0 {
		// Checking one costs a listing of its folder, so each scan checks only one.
		log := f.dormant[f.scans%len(f.dormant)]
		f.scans++
		if !tail.Exists(log.Path) {
			f.dormant = slices.DeleteFunc(f.dormant, func(other state.Log) bool { return other.Path == log.Path })
		}
	}
	for _, s := range f.streams {
		s.log.Tidy()
		if s.fault != nil {
			f.faults = append(f.faults, s.fault)
		}
	}
	if f.journalFault != nil {
		f.faults = append(f.faults, f.journalFault)
	}
	for _, err := range slices.Concat(f.faults, scan.Dangling) {
		f.notes.repeating(err.Error())
	}
}

// placeOf returns where to begin in a log that is not being followed.
func (f *follower) placeOf(found tail.Found, fromEnd bool) state.Log {
	var log state.Log
	// A folder that is mounted elsewhere still holds the same files.
	if i := slices.IndexFunc(f.dormant, func(old state.Log) bool { return old.Path == found.Path || tail.Holds(found.Path, old.Place) }); i >= 0 {
		log = f.dormant[i]
		f.dormant = slices.Delete(f.dormant, i, i+1)
	} else if fromEnd {
		var err error
		if log.Place, err = tail.End(found.Path); err != nil {
			f.Note(err.Error() + "; once it can be read, it will be read from its start")
		}
	}
	log.Path, log.Via = found.Path, found.Via
	return log
}

// retire ends the logs that are over, and closes those with nothing left to do.
func (f *follower) retire(now time.Time) {
	f.streams = slices.DeleteFunc(f.streams, func(s *stream) bool {
		over := s.superseded || s.unlinked || s.log.Gone()
		if !over || !s.atEnd || s.fault != nil || now.Sub(s.written) < finalSilence {
			return false
		}
		s.finish()
		switch open, _ := s.ledger.open(0); {
		case open > 0 || s.queue.Queued() > 0 || len(s.late) > 0:
			return false
		case s.log.Gone():
		case s.unlinked && len(s.ledger.entries) == 0:
			f.dormant = append(f.dormant, s.checkpoint(&state.State{}, window{}))
		default:
			return false
		}
		s.log.Close()
		s.queue.Close()
		f.unsaved = true
		return true
	})
}
