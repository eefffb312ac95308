package envelope

import (
	"fmt"
	"slices"
	"strings"

	"github.com/log2span/log2span/converter/internal/clock"
	"github.com/log2span/log2span/converter/internal/format"
)

// maxFragmented is how many split lines can be open at once: one for each
// stream of each container in a log.
const maxFragmented = 64

const (
	readAllLines = 4096
	// A runtime writes the pieces of a line one after another. After this many
	// other lines, the last piece is taken as lost.
	maxPieceGap = 4096
)

// fragments joins the pieces into which runtimes split long lines.
type fragments struct {
	open  []*fragment
	bytes int
	// terminated is true once a Docker record has ended in a newline. Some
	// shippers strip it, and then its absence does not mean a split.
	terminated bool
	// readAll counts down the lines that are read even without a marker. It is set
	// by a short piece: a runtime that splits so often may split a marker in two.
	readAll int
}

type fragment struct {
	first   line
	stream  string
	text    []byte
	refused bool
	// seams are where the later pieces begin. If a last piece was lost, one of them is the start of another line.
	seams    []seam
	lastLine int
}

type seam struct {
	at    int // in text
	place format.Place
	stamp int64
}

// add takes one piece of a line. more says that the line goes on.
func (f *fragments) add(u *Unwrapper, l *line, stream, piece string, more bool) {
	i := f.index(l, stream)
	if i < 0 && !more {
		u.peel(l, piece)
		return
	}
	if u.needsState() {
		return
	}
	if i < 0 {
		first := *l // finishing another line reuses the memory of l
		if len(f.open) == maxFragmented {
			f.finish(u, 0)
		}
		i, f.open, l = len(f.open), append(f.open, &fragment{first: first, stream: stream}), &first
	}
	if more && len(piece) < 4<<10 {
		f.readAll = readAllLines
	}
	open := f.open[i]
	open.first.place.End, open.lastLine = l.place.End, l.place.Line
	if !open.refused && f.bytes+len(piece) > MaxLine {
		u.Warn(open.first.place, fmt.Sprintf("a line was skipped: its pieces are over the limit of %d MiB", MaxLine>>20))
		f.bytes -= len(open.text)
		open.text, open.seams, open.refused = nil, nil, true
	}
	if !open.refused {
		if len(open.text) > 0 && piece != "" && len(open.seams) < maxPieceGap {
			open.seams = append(open.seams, seam{len(open.text), l.place, l.stamp})
		}
		f.bytes -= len(open.text)
		whole := len(open.text) + len(piece)
		open.text = Shorten(append(open.text, piece...))
		f.bytes += len(open.text)
		if len(open.text) < whole {
			open.seams = nil
		}
	}
	if !more {
		f.finish(u, i)
	}
}

func (f *fragments) index(l *line, stream string) int {
	return slices.IndexFunc(f.open, func(open *fragment) bool {
		return open.first.depth == l.depth && open.stream == stream && open.first.writer == l.writer
	})
}

func (f *fragments) finish(u *Unwrapper, i int) {
	open := f.open[i]
	f.open = slices.Delete(f.open, i, i+1)
	f.bytes -= len(open.text)
	text, l, from := string(open.text), open.first, 0
	for _, s := range open.seams {
		if beginsAfterLoss(text[from:s.at], text[s.at:]) {
			u.Warn(l.place, "the runtime split this line, and its last piece is missing")
			u.peel(&l, text[from:s.at])
			from, l.stamp, l.place.Line, l.place.Start = s.at, s.stamp, s.place.Line, s.place.Start
		}
	}
	u.peel(&l, text[from:])
}

// beginsAfterLoss reports whether next is a line of its own, so that held never
// got its last piece. A runtime splits at a fixed size, and so hardly ever just
// before text that looks like the start of a line.
func beginsAfterLoss(held, next string) bool {
	if strings.HasPrefix(next, "Trace[") { // it follows a header, or a newline in JSON
		afterHeader := len(held) > 2 && strings.HasSuffix(held, "] ") && clock.IsDigit(held[len(held)-3])
		return !afterHeader && !strings.HasSuffix(held, `:"`) && !strings.HasSuffix(held, `\n`)
	}
	if _, _, isTime := clock.Parse(next); isTime { // as the values of fields are, too
		return beginsRecord([]byte(held[len(held)-1:]), next)
	}
	return beginsRecord(nil, next) || strings.HasPrefix(next, `{"kind"`)
}

// expire ends the oldest line if its last piece is long overdue.
func (f *fragments) expire(u *Unwrapper, now format.Place) {
	if len(f.open) == 0 {
		return
	}
	// Line numbers begin again in the next file.
	if oldest := f.open[0]; now.Line < oldest.lastLine {
		oldest.lastLine = now.Line
	} else if now.Line-oldest.lastLine > maxPieceGap {
		f.finish(u, 0)
	}
}

func (f *fragments) finishAll(u *Unwrapper) {
	for n := len(f.open); n > 0 && len(f.open) > 0; n-- {
		f.finish(u, 0)
	}
}

// addDocker takes the log of a json-file record, which ends in a newline
// unless the line goes on.
func (f *fragments) addDocker(u *Unwrapper, l *line, stream, log string) {
	ends := log == "" || log[len(log)-1] == '\n'
	f.terminated = f.terminated || (ends && log != "")
	if i := f.index(l, stream); i >= 0 && !f.terminated && beginsRecord(f.open[i].text, log) {
		current := *l
		f.finish(u, i)
		l = &current
	}
	f.add(u, l, stream, log, !ends)
}
