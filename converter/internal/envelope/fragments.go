package envelope

import (
	"fmt"
	"slices"
)

// maxFragmented is how many split lines can be open at once: one for each
// stream of each container in a log.
const maxFragmented = 64

const waryLines = 4096

// fragments joins the pieces into which runtimes split long lines.
type fragments struct {
	open  []*fragment
	bytes int
	// terminated is true once a Docker record has ended in a newline. Some
	// shippers strip it, and then its absence does not mean a split.
	terminated bool
	// wary counts down the lines that are read whatever they hold, after a
	// piece so short that a split may fall inside a marker.
	wary int
}

type fragment struct {
	first   line
	stream  string
	text    []byte
	refused bool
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
		f.wary = waryLines
	}
	open := f.open[i]
	open.first.place.End = l.place.End
	if !open.refused && f.bytes+len(piece) > MaxLine {
		u.Warn(open.first.place, fmt.Sprintf("a line was skipped: its pieces are over the limit of %d MiB", MaxLine>>20))
		f.bytes -= len(open.text)
		open.text, open.refused = nil, true
	}
	if !open.refused {
		open.text = append(open.text, piece...)
		f.bytes += len(piece)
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
	u.peel(&open.first, string(open.text))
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
