package tail

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"maps"
	"math"
	"os"
	"slices"
	"time"

	"github.com/log2span/log2span/internal/follow/state"
)

// keptEarlier is how many finished files are remembered, to tell old files
// from new when the one being read has been deleted out of turn.
const keptEarlier = 4

// resume opens the file that the stored place names.
func (l *Log) resume(ls *listing, now time.Time) error {
	sent, sentIs := ls.find(l.saved.Sent.File, len(ls.entries))
	start, startIs := sent, sentIs
	if sent >= 0 && l.saved.Resume.File != l.saved.Sent.File {
		start, startIs = ls.find(l.saved.Resume.File, sent)
	}
	skip := l.saved.Resume.Offset
	if start < 0 {
		start, skip = sent, 0
	}
	var f *file
	if start >= 0 {
		f = ls.open(ls.entries[start])
	}
	if err := ls.check(); err != nil {
		if f != nil {
			f.close()
		}
		return err
	}
	if f == nil {
		l.setReplay(0, -1, unlike)
		return nil
	}
	// Earlier ends with the files from Resume's on, which will be read again.
	if i := slices.IndexFunc(l.pieces, func(p *Piece) bool { return p.id == l.saved.Resume.File }); i >= 0 && start < sent {
		l.pieces = l.pieces[:i]
	}
	l.enter(f, ls.entries[start], now)
	l.skip = skip
	if startIs == same && start < sent {
		l.pieces[len(l.pieces)-1].id = l.saved.Resume.File
	}
	l.setReplay(start, sent, sentIs)
	return nil
}

// setReplay says how much of the file just opened is a replay, given its index in a
// listing and that of the file with the stored position.
func (l *Log) setReplay(opened, sent int, sentIs likeness) {
	at, unsent := l.saved.Sent, l.saved.Unsent
	switch {
	case opened < sent:
		l.replay = l.readBefore()
	case opened == sent:
		l.replay = at.Offset
		if sentIs == same {
			l.pieces[len(l.pieces)-1].id = at.File
		}
	default:
		l.saved = nil
		l.Lost(fmt.Sprintf("%s: the file that was being read when log2span stopped is gone; anything that it held past byte %d is lost",
			l.Path, at.File.Size-unsent), unsent)
	}
}

// readBefore returns how much of the open file an earlier run has read, given
// that it went on to a later one: all of it, unless it has grown since.
func (l *Log) readBefore() int64 {
	for _, id := range slices.Backward(append([]state.File{l.saved.Resume.File}, l.saved.Earlier...)) {
		if id.Size == state.Window || l.file.compare(id) != same {
			continue
		}
		if _, err := l.file.before(id.Size + 1); err == nil {
			return id.Size
		}
		break
	}
	return math.MaxInt64
}

// endReplay ends a replay that was to end within the open file, which is at its end.
func (l *Log) endReplay() {
	if l.begun && l.replay != math.MaxInt64 {
		l.saved = nil
	}
}

// Place returns what to store for two offsets in the stream, and forgets the
// pieces before the first. Later calls must not give smaller ones. Nothing from
// the offset unsent on has been delivered.
func (l *Log) Place(resume, sent, unsent int64) state.Place {
	var place state.Place
	if l.saved != nil {
		place = *l.saved
	} else {
		past := len(l.pieces)
		if l.begun {
			l.pieces = slices.Delete(l.pieces, 0, max(0, l.pieceAt(resume)-keptEarlier))
			past = l.pieceAt(sent)
			place.Resume, place.Sent = l.position(resume), l.position(sent)
			place.Unsent = max(0, l.pieces[past].Start+place.Sent.File.Size-unsent)
		}
		for _, p := range l.pieces[max(0, past-keptEarlier):past] {
			place.Earlier = append(place.Earlier, p.id)
		}
	}
	place.Renamed = maps.Clone(l.renamed)
	return place
}

// pieceAt returns the index of the last piece that starts at or before offset.
func (l *Log) pieceAt(offset int64) int {
	i := len(l.pieces) - 1
	for i > 0 && l.pieces[i].Start > offset {
		i--
	}
	return i
}

func (l *Log) position(offset int64) state.Position {
	p := l.pieces[l.pieceAt(offset)]
	return state.Position{File: p.id, Offset: offset - p.Start}
}

// End returns the place after the last whole line of the log whose live file is path.
func End(path string) (state.Place, error) {
	for {
		ls := New(path, state.Place{}, nil).list()
		var place state.Place
		var err error
		for _, e := range slices.Backward(ls.after(-1)) {
			f := ls.open(e)
			if f == nil {
				continue
			}
			if place.Sent.File.Size == 0 && err == nil {
				place.Sent, err = f.end()
			} else {
				place.Earlier = slices.Insert(place.Earlier, 0, f.identity())
			}
			f.close()
			if len(place.Earlier) == keptEarlier {
				break
			}
		}
		if err = errors.Join(err, ls.check()); err == nil {
			place.Resume = place.Sent
			return place, nil
		} else if !errors.Is(err, errMoving) {
			return state.Place{}, err
		}
	}
}

func (f *file) end() (state.Position, error) {
	const longLine = 1 << 20
	if f.unpack == nil {
		if err := f.seek(max(0, f.info.Size()-longLine)); errors.Is(err, io.EOF) {
			return state.Position{}, errMoving
		} else if err != nil {
			return state.Position{}, err
		}
	}
	at := state.Position{Offset: f.offset}
	for buf := make([]byte, 32<<10); ; {
		data, err := f.read(buf)
		if errors.Is(err, errRewritten) {
			return at, errMoving
		}
		if i := bytes.LastIndexByte(data, '\n'); i >= 0 {
			at.Offset = f.offset - int64(len(data)-i-1)
		}
		if len(data) == 0 || (f.unpack == nil && f.offset >= f.info.Size()) {
			at.File = f.extend(f.identity())
			return at, nil
		}
	}
}

// Holds reports whether one of the files of the log at path is that of a place.
func Holds(path string, place state.Place) bool {
	ls := New(path, state.Place{}, nil).list()
	_, likeness := ls.find(place.Sent.File, len(ls.entries))
	return likeness == same
}

// Claims reports whether the file at path, whose name is no rotation of this
// log's, is one of its pieces all the same. It is then not a log of its own.
func (l *Log) Claims(path string) bool {
	id, ok := l.claim(path)
	if !ok {
		delete(l.renamed, path)
		return false
	}
	if l.renamed == nil {
		l.renamed = map[string]state.File{}
	}
	l.renamed[path] = id
	return true
}

// Tidy forgets the renamed files that are gone.
func (l *Log) Tidy() {
	maps.DeleteFunc(l.renamed, func(path string, _ state.File) bool {
		_, err := os.Stat(path)
		return err != nil
	})
}

func (l *Log) claim(path string) (state.File, bool) {
	f, err := open(path)
	if err != nil {
		return state.File{}, false
	}
	defer f.close()
	var current state.File
	finished := []state.File{l.renamed[path]}
	for _, p := range l.pieces {
		finished = append(finished, p.id)
	}
	if l.saved != nil {
		current, finished = l.saved.Sent.File, append(finished, l.saved.Resume.File)
	} else if l.begun {
		current = finished[len(finished)-1]
	}
	if f.compare(current) == same {
		// While the live file has that content too, this is a copy, and is followed as a log of its own.
		live, err := open(l.Path)
		if err != nil {
			return current, true
		}
		defer live.close()
		return current, os.SameFile(live.info, f.info) || live.compare(current) != same
	}
	for _, id := range finished {
		if (f.unpack != nil || f.info.Size() == id.Size) && f.compare(id) == same {
			return id, true
		}
	}
	return state.File{}, false
}
