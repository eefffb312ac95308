package tail

import (
	"bytes"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"time"
)

// Linger is how long a renamed file must be unchanged before reading goes on in the new one.
// The writer opens the new file only when it is told to, and may first finish a line in the old.
const Linger = 100 * time.Millisecond

// A signature tells cheaply whether a listing would find anything new.
type signature struct {
	taken, folder, live time.Time
	size                int64
}

func (l *Log) signature() signature {
	s := signature{taken: time.Now()}
	if info, err := os.Stat(filepath.Dir(l.Path)); err == nil {
		s.folder = info.ModTime()
	}
	if info, err := os.Stat(l.Path); err == nil {
		s.live, s.size = info.ModTime(), info.Size()
	}
	return s
}

// covered reports whether nothing has changed since an earlier signature.
// File systems round their times, so one taken just after a change proves nothing.
func (s signature) covered(by signature) bool {
	const rounding, trust = 2 * time.Second, time.Minute
	return s.folder.Equal(by.folder) && s.live.Equal(by.live) && s.size == by.size &&
		by.taken.Sub(by.folder).Abs() > rounding && s.taken.Sub(by.taken) < trust
}

// advance finds what follows the end of the open file. It returns nil if there
// may be more to read.
func (l *Log) advance(now time.Time) error {
	if l.isLive() {
		l.ahead, l.empty = nil, false
		l.endReplay()
		return ErrEnd
	}
	sig := l.signature()
	if len(l.ahead) == 0 && sig.covered(l.listed) {
		return ErrEnd
	}
	ls := l.list()
	if !l.begun && l.saved != nil {
		return l.resume(ls, now)
	}
	last, found := l.newestRead(ls)
	if found == same && l.replaces(ls.entries[last]) {
		return l.continueIn(ls, ls.entries[last])
	}
	next := ls.after(last)
	first := slices.IndexFunc(next, func(e *entry) bool { return e.fault == nil })
	var f *file
	if first >= 0 {
		f = ls.open(next[first])
	}
	// Whether a file is the one with the stored position is settled by this listing.
	sent, sentIs := -1, unlike
	if l.saved != nil && l.replay == math.MaxInt64 {
		sent, sentIs = ls.find(l.saved.Sent.File, len(ls.entries))
	}
	err := ls.check()
	if err == nil {
		l.noteAhead(next, found)
		l.listed, l.empty = sig, len(ls.entries) == 0
		if f == nil || len(f.head) == 0 {
			err = ErrEnd
			if len(next) > 0 && len(l.pieces) == 0 {
				err = next[0].fault
			}
			if err == nil {
				err = errMoving
			}
		} else if grown, lingers := l.unfinished(); grown || (lingers && next[first].live) {
			f.close()
			if grown {
				return nil
			}
			return ErrEnd
		}
	}
	if err != nil {
		if f != nil {
			f.close()
		}
		return err
	}

	for _, e := range next[:first] {
		l.Lost(fmt.Sprintf("%v; it was skipped", e.fault), e.info.Size())
	}
	l.endReplay()
	l.enter(f, next[first], now)
	l.ahead = next[first+1:]
	if l.saved != nil {
		l.setReplay(slices.Index(ls.entries, next[first]), sent, sentIs)
	}
	return nil
}

// unfinished reports whether the open file has grown since its end was read,
// and whether it was written a moment ago.
func (l *Log) unfinished() (grown, lingers bool) {
	if l.file == nil || l.file.unpack != nil {
		return false, false
	}
	info, err := l.file.Stat()
	if err != nil {
		return false, false
	}
	return info.Size() > l.file.offset, time.Since(info.ModTime()).Abs() < Linger
}

// enter makes f the next piece.
func (l *Log) enter(f *file, e *entry, now time.Time) {
	p := &Piece{Name: e.path, id: f.identity()}
	if n := len(l.pieces); n > 0 {
		p.Start = max(0, l.pieces[n-1].Start+l.pieces[n-1].read)
	}
	l.Close()
	l.pieces, l.file, l.skip, l.replay, l.begun = append(l.pieces, p), f, 0, 0, true
	l.known, l.knownAt = f.info.Size(), now
	// Old files need not be waited for as if they had just been written.
	if written := f.info.ModTime(); !e.live || written.Before(l.created) {
		l.knownAt = now.Add(-max(0, time.Since(written)))
	}
}

// newestRead returns the index of the newest file that has been read, or -1, and
// how well it matches the last piece.
func (l *Log) newestRead(ls *listing) (int, likeness) {
	if l.file != nil {
		if i := slices.IndexFunc(ls.entries, func(e *entry) bool { return os.SameFile(e.info, l.file.info) }); i >= 0 {
			return i, same
		}
	}
	for age, p := range slices.Backward(l.pieces[max(0, len(l.pieces)-keptEarlier-1):]) {
		last := l.begun && age == min(len(l.pieces)-1, keptEarlier)
		among := ls.rotated()
		if last {
			among = len(ls.entries)
		}
		if i, likeness := ls.find(p.id, among); i >= 0 && last {
			return i, likeness
		} else if i >= 0 {
			return i, unlike
		}
	}
	return -1, unlike
}

// replaces reports whether e, which holds all that was read of the last piece,
// is where more of it would be written.
func (l *Log) replaces(e *entry) bool {
	return l.file == nil || (e.live && !os.SameFile(e.info, l.file.info))
}

// continueIn goes on with the last piece in another file.
func (l *Log) continueIn(ls *listing, e *entry) error {
	f := ls.open(e)
	if f == nil {
		return errMoving
	}
	if err := f.seek(l.pieces[len(l.pieces)-1].read); err != nil {
		f.close()
		return errMoving
	}
	l.Close()
	l.file, l.known = f, f.info.Size()
	return nil
}

// findCopy reports a gap if the file that was truncated left no copy.
// Otherwise advance goes on in the copy.
func (l *Log) findCopy() error {
	p := l.pieces[len(l.pieces)-1]
	ls := l.list()
	if _, found := ls.find(p.id, len(ls.entries)); found == unlike || (found == shorter && p.read < p.id.Size) {
		l.Lost(fmt.Sprintf("%s was truncated and no copy of it was found; what had been written past byte %d is lost", p.Name, p.read), max(0, l.known-p.read))
	}
	return nil
}

// noteAhead records the files that wait, and reports those that waited at the
// last listing and are gone. found is how well the last piece was found.
func (l *Log) noteAhead(next []*entry, found likeness) {
	noGap := found != unlike || l.file == nil
	for _, old := range l.ahead {
		if old.fault != nil {
			continue
		}
		noGap = true
		if i := slices.IndexFunc(next, func(e *entry) bool { return bytes.HasPrefix(e.head, old.head) }); i >= 0 {
			next[i].size = max(next[i].size, old.size)
		} else if l.saved != nil { // an earlier run may have delivered it
			l.Lost(old.path+" was deleted before it could be read again", 0)
		} else {
			l.Lost(old.path+" was deleted before it could be read", old.size)
		}
	}
	if !noGap && len(next) > 0 && !next[0].live {
		l.Lost(fmt.Sprintf("%s was rotated away, and any files between it and %s are lost", l.pieces[len(l.pieces)-1].Name, next[0].path), 0)
	}
	l.ahead = next
}
