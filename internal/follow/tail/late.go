package tail

import (
	"bytes"
	"io"
	"os"
	"time"

	"github.com/log2span/log2span/internal/follow/state"
)

// maxLate is the most that one call of Late returns.
const maxLate = 1 << 20

// Late is text that was written to a rotated file after reading had left it, as
// by a runtime that was slow to open the new one. It is no part of the stream.
type Late struct {
	Name string
	Line int // lines of the file before Data
	Data []byte
	// Delivered lets the stored place pass Data. Calls must come in the order of Late's.
	Delivered func()
}

// A watch is what is known of a finished piece's file.
type watch struct {
	path  string
	info  os.FileInfo // when it last had nothing new
	taken int64       // the offset up to which Late has returned it
	over  bool        // it is gone or compressed, and so cannot grow
}

// Late returns what has been added to the last few finished files.
func (l *Log) Late() (all []Late) {
	if l.saved != nil {
		return nil
	}
	finished := l.pieces
	if l.begun {
		finished = finished[:len(finished)-1]
	}
	for _, p := range finished[max(0, len(finished)-keptEarlier):] {
		// End knows a file that it passed over by its first bytes alone.
		if p.watch.over || (p.Start < 0 && p.id.Size == state.Window) || p.watch.unchanged() {
			continue
		}
		if late, ok := l.readLate(p); ok {
			all = append(all, late)
		}
	}
	return all
}

func (w *watch) unchanged() bool {
	info, err := os.Stat(w.path)
	return err == nil && w.info != nil && os.SameFile(info, w.info) && info.Size() == w.info.Size()
}

func (l *Log) readLate(p *Piece) (late Late, ok bool) {
	ls := l.list()
	var f *file
	if i, likeness := ls.find(p.id, ls.rotated()); likeness == same {
		f = ls.open(ls.entries[i])
	}
	if f == nil {
		p.watch.over = ls.check() == nil
		return late, false
	}
	defer f.close()
	from := max(p.id.Size, p.watch.taken)
	if f.seek(from) != nil {
		return late, false
	}
	data := f.readUpTo(maxLate)
	if len(data) == 0 {
		p.watch = watch{path: f.Name(), info: f.info, taken: from, over: f.unpack != nil}
		return late, false
	}
	// The lines of one request are written together, and must be read together.
	if f.unpack == nil && len(data) < maxLate && time.Since(f.info.ModTime()).Abs() < Linger {
		return late, false
	}
	if n := bytes.LastIndexByte(data, '\n'); n >= 0 {
		data = data[:n+1]
	}
	if f.seek(from+int64(len(data))) != nil {
		return late, false
	}
	id := f.extend(p.id)
	p.watch.taken = f.offset
	return Late{Name: f.Name(), Line: f.linesBefore(from), Data: data, Delivered: func() { p.id = id }}, true
}

// readUpTo returns about n bytes, or as many as can be read.
func (f *file) readUpTo(n int) []byte {
	var all []byte
	for buf := make([]byte, 32<<10); len(all) < n; {
		data, _ := f.read(buf) // a fault comes again at the next look
		if len(data) == 0 {
			break
		}
		all = append(all, data...)
	}
	return all
}

func (f *file) linesBefore(offset int64) (lines int) {
	r, err := f.from(0)
	if err != nil {
		return 0
	}
	defer r.Close()
	limited, buf := io.LimitReader(r, offset), make([]byte, 32<<10)
	for err == nil {
		var n int
		n, err = limited.Read(buf)
		lines += bytes.Count(buf[:n], []byte("\n"))
	}
	return lines
}
