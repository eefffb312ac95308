package converter

import (
	"bytes"
	"strings"
	"unsafe"

	"github.com/log2span/log2span/converter/internal/envelope"
	"github.com/log2span/log2span/converter/internal/format"
	"github.com/log2span/log2span/converter/internal/format/failure"
	"github.com/log2span/log2span/internal/guard"
)

// A searcher finds the lines that hold a marker, and parses those that can be
// read alone. It shares no state, so one can run on each core.
type searcher struct {
	unwrap    *envelope.Unwrapper
	writer    *format.Writer
	screen    format.Screen
	found     findings
	originals originals
}

// findings are what a run of lines holds.
type findings struct {
	hits  []hit
	lines int
	// screened is what the screen has to tell, or nil.
	screened format.Record
}

// A hit is one record, or a line that needs those around it. Its place is
// counted from the start of the run.
type hit struct {
	record format.Record // nil if the line needs context
	// repeats is set instead if the line repeats that record's, so much later.
	repeats format.Repeater
	later   int64
	at      format.Context
}

func (p *Parser) newSearcher() *searcher {
	s := &searcher{writer: p.writer, screen: p.audit.NewScreen()}
	s.unwrap = envelope.New(envelope.Config{
		Readers: p.readers, Markers: markers,
		Deliver: func(r format.Record, at *format.Context) {
			s.found.hits = append(s.found.hits, hit{record: r, at: *at})
		},
	})
	return s
}

var newline = []byte{'\n'}

// search returns what the lines of text hold. The result is good until the next call.
func (s *searcher) search(text []byte) *findings {
	f := &s.found
	clear(f.hits)
	f.hits, f.lines = f.hits[:0], 0
	s.originals = originals{}
	end, taken := 0, false
	for end < len(text) {
		// After a line that needed no parsing, the next is likely another.
		start := end
		if !taken {
			marker := nextMarker(text[end:])
			if marker < 0 {
				break
			}
			start += bytes.LastIndexByte(text[end:end+marker], '\n') + 1
			f.lines += bytes.Count(text[end:start], newline)
		}
		f.lines++
		end = lineEnd(text, start)
		at := format.Place{Line: f.lines, Start: int64(start), End: int64(end)}
		line, marked := unsafe.String(&text[start], end-start), !taken
		if record, later := s.originals.find(line); record != nil {
			f.hits, taken = append(f.hits, hit{repeats: record, later: later, at: format.Context{Place: at}}), true
		} else if taken = s.screen.Takes(line, at); !taken && (marked || markers.In(line)) {
			s.parse(strings.Clone(line), at)
		}
	}
	f.lines += countLines(text[end:])
	f.screened = s.screen.Finish()
	return f
}

// nextMarker returns the offset of the first marker that makes its line worth parsing, or -1.
func nextMarker(text []byte) int {
	for from := 0; ; from++ {
		at := markers.IndexBytes(text[from:])
		if at < 0 {
			return -1
		}
		if from += at; !failure.BeginsInfo(text[from:]) {
			return from
		}
	}
}

// parse adds the hits of a line.
func (s *searcher) parse(line string, at format.Place) {
	f, before := &s.found, len(s.found.hits)
	if !s.readAlone(line, at) {
		f.hits = append(f.hits[:before], hit{at: format.Context{Place: at}})
		s.originals = originals{} // it may change whose lines follow
	} else if len(f.hits) == before+1 {
		s.originals.note(line, f.hits[before].record)
	}
}

// readAlone reports whether a line could be read without those around it. One
// that panics is left for the Parser, which reports it.
func (s *searcher) readAlone(text string, at format.Place) (ok bool) {
	_ = guard.Try(func() { ok = s.unwrap.Unwrap(text, at, s.writer, 0) })
	return ok
}

// whole reports whether text is a line that gives a record with no help.
func (s *searcher) whole(text string) bool {
	alone, records := s.try(text)
	return alone && records > 0
}

// try reads a line without keeping what it holds.
func (s *searcher) try(text string) (alone bool, records int) {
	// The hits of a run may be in use, and this only looks past their end.
	before := len(s.found.hits)
	alone = s.readAlone(text, format.Place{})
	records, s.found.hits = len(s.found.hits)-before, s.found.hits[:before]
	return alone, records
}

// lineEnd returns the offset after the line that holds text[i].
func lineEnd(text []byte, i int) int {
	if n := bytes.IndexByte(text[i:], '\n'); n >= 0 {
		return i + n + 1
	}
	return len(text)
}

func countLines(text []byte) int {
	n := bytes.Count(text, newline)
	if len(text) > 0 && text[len(text)-1] != '\n' {
		n++
	}
	return n
}
