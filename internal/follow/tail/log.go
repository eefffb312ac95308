// Package tail finds growing logs and reads each as one stream, across renames,
// compression, truncation and restarts. It knows a file by its content. It relies
// on an inode only while it holds the file open, since a deleted file's inode can be reused.
package tail

import (
	"errors"
	"fmt"
	"math"
	"os"
	"time"

	"github.com/log2span/log2span/internal/follow/state"
)

// A Log is a live file and its rotated pieces. Its stream is the content of
// those pieces, one after another, from the first that this process opened.
type Log struct {
	Path string
	// Lost is told of each gap in the stream, with the least number of bytes
	// that it can have.
	Lost func(cause string, bytes int64)

	pieces  []*Piece // oldest first; the last is being read, or was last
	file    *file    // of the last piece; nil if that cannot be read further
	ahead   []*entry // the files still to read, when last listed
	renamed map[string]state.File
	matched match

	// saved is the stored place until reading has passed it.
	saved *state.Place
	// skip and replay are the offsets in file at which those uses end.
	skip, replay int64
	begun        bool
	created      time.Time

	// known is a size that file had reached by the time knownAt.
	known   int64
	knownAt time.Time
	listed  signature
	empty   bool // the last listing found no file
}

// A Piece is one file's part of the stream.
type Piece struct {
	Name  string // when it was opened
	Start int64  // in the stream
	read  int64
	id    state.File
	// damaged is true once a fault of its compression has been reported.
	damaged bool
	watch   watch
}

// A Use says what a Chunk is for.
type Use uint8

// The uses, in the order they come.
const (
	Skipped  Use = iota // before the position: only its lines need counting
	Replayed            // delivered by an earlier run, and read again for context
	Fresh
)

// A Chunk is some bytes of one piece, cut anywhere.
type Chunk struct {
	Data   []byte
	Piece  *Piece
	Offset int64 // in the stream
	Use    Use
	// Written is a time, on the clock that Read is given, by which Data was in the file.
	Written time.Time
}

// New returns the Log whose live file is path, to be read from a stored place.
func New(path string, from state.Place, lost func(cause string, bytes int64)) *Log {
	l := &Log{Path: path, Lost: lost, renamed: from.Renamed, created: time.Now()}
	if from.Sent.File.Size > 0 {
		l.saved = &from
	}
	for _, id := range from.Earlier {
		l.pieces = append(l.pieces, &Piece{id: id, Start: -1})
	}
	return l
}

// Close releases the open file.
func (l *Log) Close() {
	if l.file != nil {
		l.file.close()
		l.file = nil
	}
}

// ErrEnd is what Read returns when there is nothing more for now.
var ErrEnd = errors.New("the end of the log")

// ErrAgain is what Read returns when the files moved while it looked for the next.
var ErrAgain = errMoving

// Read returns the next bytes, in buf, which must be well over [state.Window]
// long. Whatever the error, a later Read may succeed.
func (l *Log) Read(buf []byte, now time.Time) (Chunk, error) {
	for {
		if l.file != nil {
			if c, err := l.readFile(buf, now); len(c.Data) > 0 || err != nil {
				return c, err
			}
		}
		if err := l.advance(now); err != nil {
			return Chunk{}, err
		}
	}
}

func (l *Log) readFile(buf []byte, now time.Time) (Chunk, error) {
	f, p := l.file, l.pieces[len(l.pieces)-1]
	c := Chunk{Piece: p, Offset: p.Start + f.offset, Use: Fresh}
	until := int64(math.MaxInt64)
	if f.offset < l.skip {
		c.Use, until = Skipped, l.skip
	} else if f.offset < l.replay {
		c.Use, until = Replayed, l.replay
	} else {
		l.saved = nil
	}
	if room := int64(len(buf) - len(f.last)); until-f.offset < room {
		buf = buf[:len(f.last)+int(until-f.offset)]
	}

	var err error
	switch c.Data, err = f.read(buf); {
	case errors.Is(err, errRewritten):
		l.Close()
		l.listed = signature{}
		return Chunk{}, l.findCopy()
	case err != nil && f.unpack != nil:
		if !p.damaged {
			p.damaged = true
			l.Lost(fmt.Sprintf("%s is damaged after %d bytes (%v), and the rest of it was skipped", p.Name, f.offset, err), 0)
		}
		return Chunk{}, nil
	case len(c.Data) == 0:
		return Chunk{}, err
	}
	if f.offset > l.known && f.unpack == nil {
		l.known, l.knownAt = max(f.offset, l.size()), now
	}
	c.Written, p.read, p.id = l.knownAt, f.offset, f.extend(p.id)
	return c, nil
}

// size returns the size of the open file on disk, or 0.
func (l *Log) size() int64 {
	info, err := l.file.Stat()
	if err != nil {
		return 0
	}
	return info.Size()
}

// Unread returns how many bytes are known to wait. A compressed file counts as
// its size on disk, unless it was seen before it was compressed.
func (l *Log) Unread() int64 {
	var n int64
	if l.file != nil {
		n = max(0, l.known-l.file.offset)
	}
	for _, e := range l.ahead {
		n += e.size
	}
	return n
}

// Gone reports whether none of the log's files was there at the last look.
func (l *Log) Gone() bool { return l.empty }

// Watch looks at the files without reading on. Called now and then while
// reading has stopped, it lets the Log tell what rotation destroys meanwhile.
func (l *Log) Watch(now time.Time) {
	if l.file != nil && l.file.unpack == nil {
		if size := l.size(); size > l.known {
			l.known, l.knownAt = size, now
		}
	}
	// Before a stored place has been found, it is not known which files are unread.
	if l.isLive() || (l.saved != nil && !l.begun) {
		return
	}
	if sig := l.signature(); !sig.covered(l.listed) {
		ls := l.list()
		last, found := l.newestRead(ls)
		if next := ls.after(last); ls.check() == nil {
			l.noteAhead(next, found)
			l.listed = sig
		}
	}
}

// isLive reports whether the open file is still the one being written.
func (l *Log) isLive() bool {
	info, err := os.Stat(l.Path)
	return err == nil && l.file != nil && os.SameFile(info, l.file.info)
}
