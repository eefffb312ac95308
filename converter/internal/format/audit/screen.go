package audit

import (
	"cmp"
	"slices"
	"strings"

	"github.com/log2span/log2span/converter/internal/clock"
	"github.com/log2span/log2span/converter/internal/format"
	"github.com/log2span/log2span/converter/internal/format/apirequest"
)

// A screen rejects the events of fast requests by their two timestamps and their
// status code, with no copy and no parsing. It knows the order in which the
// apiserver writes an event's keys, and leaves any other line to be parsed.
type screen struct {
	reader *reader
	open   map[uint64]receipt
	// newest is not yet in open, since its end is often the next line. Its key is 0 if there is none.
	newest receipt
	run    run
	// latest is the time of the last events that fall in one second, and micros is its fraction.
	latest string
	micros int64
	// counter is nil unless requests are counted.
	counter *counter
}

// A receipt is a line of the stage RequestReceived.
type receipt struct {
	key   uint64
	line  string
	at    format.Place
	start string
}

// A run is what the reader must learn from the lines that a screen has taken.
// Its places count from its start.
type run struct {
	reader *reader
	open   []*opened
	// paired are the ends whose start came before them in the run, and lone the others.
	// started has the stage ResponseStarted.
	paired, lone, started []uint64
	// times has the latest time of each stretch of events that fall in one second.
	times  []int64
	events int
	end    int64
	// batches have the records of its requests.
	batches []format.Batch
}

// NewScreen implements Reader.
func (r *reader) NewScreen() format.Screen {
	s := &screen{reader: r, open: map[uint64]receipt{}}
	if r.stream.Tally != nil {
		s.counter = newCounter(r.stream.BriefTally)
	}
	return s
}

const (
	opening   = `{"kind":"Event","apiVersion":"audit.k8s.io/v1`
	startKey  = `ReceivedTimestamp":"`
	endKey    = `","stageTimestamp":"`
	timeBytes = len("2026-03-04T10:00:01.100000Z")
)

// Takes implements format.Screen.
func (s *screen) Takes(line string, at format.Place) bool {
	if !strings.HasPrefix(line, opening) {
		// A runtime's record holds a whole line, unless it is a piece.
		_, rest, _ := strings.Cut(line[:min(len(line), 48)], " stdout F ")
		if rest == "" || !clock.IsDigit(line[0]) {
			return false
		}
		if line = line[min(len(line), 48)-len(rest):]; !strings.HasPrefix(line, opening) {
			return false
		}
	}
	_, rest, _ := strings.Cut(line, `ID":"`)
	auditID, rest, _ := strings.Cut(rest, `"`)
	stage, hasStage := strings.CutPrefix(rest, `,"stage":"`)
	start, end, before := cutTimes(line)
	if !hasStage || start == "" || hasAuditID(rest) || !endsObject(line) {
		return false
	}
	micros := int64(clock.Number(start[20:26]))
	key := keyOf(auditID, int64(clock.Number(start[17:19]))*1e6+micros)
	if strings.HasPrefix(stage, received) {
		s.keepNewest()
		s.newest = receipt{key, line, at, start}
		s.note(start, micros, at.End)
		return true
	}
	endMicros := int64(clock.Number(end[20:26]))
	took := (endMicros - micros) * clock.Micro
	if start[:19] != end[:19] {
		from, _, _ := clock.Parse(start)
		to, _, _ := clock.Parse(end)
		took = to.Local - from.Local
	}
	code := codeOf(before)
	if took < 0 || took >= s.reader.stream.APIMinDuration || code <= 0 || apirequest.Failed(code) {
		return false
	}
	if s.counter != nil && !s.counter.add(&screenedEvent{auditID, stage, end, took, code}, at) {
		return false
	}
	switch wasOpen := s.close(key); {
	case strings.HasPrefix(stage, started):
		s.run.started = append(s.run.started, key)
	case wasOpen:
		s.run.paired = append(s.run.paired, key)
	default:
		s.run.lone = append(s.run.lone, key)
	}
	s.note(end, endMicros, at.End)
	return true
}

func (s *screen) keepNewest() {
	if s.newest.key != 0 {
		s.open[s.newest.key] = s.newest
	}
}

// close reports whether a request was open.
func (s *screen) close(key uint64) bool {
	if s.newest.key == key {
		s.newest.key = 0
		return true
	}
	before := len(s.open)
	delete(s.open, key)
	return len(s.open) < before
}

// note takes the time of an event, and the end of its line. Only the last time of a second is parsed.
func (s *screen) note(printed string, micros, end int64) {
	s.run.events++
	s.run.end = end
	if s.latest != "" && printed[:19] != s.latest[:19] {
		s.endSecond()
	}
	if s.latest == "" || micros > s.micros {
		s.latest, s.micros = printed, micros
	}
}

func (s *screen) endSecond() {
	if latest, _, ok := clock.Parse(s.latest); ok {
		s.run.times = append(s.run.times, latest.Local)
	}
	s.latest = ""
}

// endsObject tries the usual end first, since TrimRight is slow for a call on every line.
func endsObject(line string) bool {
	return strings.HasSuffix(line, "}\n") || strings.HasSuffix(strings.TrimRight(line, "\r\n"), "}")
}

// hasAuditID reports whether text has that key, as when a second event was glued to a line.
func hasAuditID(text string) bool {
	for {
		before, after, found := strings.Cut(text, `D":"`) // its first letter is rare
		if !found || strings.HasSuffix(before, `"auditI`) {
			return found
		}
		text = after
	}
}

// cutTimes returns an event's two timestamps, and the text before them. They
// follow its bodies, which can hold the same keys; only annotations come later.
func cutTimes(line string) (start, end, before string) {
	const annotations = 320 // the usual two, and the times
	at, from := -1, len(line)-annotations
	if strings.HasSuffix(line, "Z\"}\n") { // it has none
		from = len(line) - len(startKey+endKey+"\"}\n") - 2*timeBytes
	}
	for from = max(0, from); ; from = 0 {
		for i := from; ; {
			n := strings.Index(line[i:], startKey)
			if n < 0 {
				break
			}
			at = i + n
			i = at + len(startKey) + timeBytes
			if i > len(line) {
				return "", "", ""
			}
		}
		if at >= 0 || from == 0 {
			break
		}
	}
	if at < 0 || len(line) < at+len(startKey)+2*timeBytes+len(endKey) {
		return "", "", ""
	}
	start = line[at+len(startKey):][:timeBytes]
	end, ok := strings.CutPrefix(line[at+len(startKey)+timeBytes:], endKey)
	if !ok || start[timeBytes-1] != 'Z' || end[timeBytes-1] != 'Z' {
		return "", "", ""
	}
	return start, end[:timeBytes], line[:at]
}

// codeOf returns the status code in the text before an event's times. It is not above 0 if there is none, or if the connection closed early.
func codeOf(before string) int {
	const plain = `"metadata":{},"code":`
	if rest, ok := strings.CutSuffix(before, `},"request`); ok && len(rest) > 3 && strings.HasSuffix(rest[:len(rest)-3], `Status":{`+plain) {
		return clock.Number(rest[len(rest)-3:])
	}
	_, status, _ := strings.Cut(before, `Status":{`)
	message, code, _ := strings.Cut(status, `"code":`)
	if len(code) <= 3 || strings.Contains(message, "closed early") {
		return 0
	}
	return clock.Number(code[:3])
}

// Finish implements format.Screen.
func (s *screen) Finish() format.Record {
	if s.run.events == 0 {
		return nil
	}
	s.endSecond()
	s.keepNewest()
	s.newest = receipt{}
	r := s.run
	s.run = run{paired: make([]uint64, 0, len(r.paired)), lone: make([]uint64, 0, len(r.lone))}
	r.reader = s.reader
	if s.counter != nil {
		r.batches = s.counter.finish()
	}
	for key, o := range s.open {
		if start, _, ok := clock.Parse(o.start); ok {
			r.open = append(r.open, &opened{key: key, start: start.Local, at: format.Context{Place: o.at}, line: strings.Clone(o.line)})
		}
	}
	slices.SortFunc(r.open, func(a, b *opened) int { return cmp.Compare(a.at.Start, b.at.Start) })
	clear(s.open)
	return &r
}

// Add implements format.Record.
func (r *run) Add(base *format.Context) {
	if len(r.times) == 0 {
		return
	}
	reader := r.reader
	began := period{slices.Min(r.times) - clock.Second - max(0, reader.stream.APIMinDuration), slices.Max(r.times)}
	reader.answer(began, r.paired...)
	reader.answer(began, r.started...)
	reader.end(began, r.lone...)
	within := func(at format.Place) format.Context {
		at = format.Place{File: base.File, Line: base.Line + at.Line, Start: base.Start + at.Start, End: base.Start + at.End}
		return format.Context{Place: at, Writer: base.Writer}
	}
	for _, o := range r.open {
		o.at = within(o.at.Place)
		reader.receive(o)
	}
	if len(r.batches) > 0 {
		reader.stream.Tally.Expire() // a run counts as one record, however much time it covers
	}
	for _, b := range r.batches {
		b.At = within(b.At.Place)
		reader.stream.EmitBatch(b)
	}
	for _, at := range r.times {
		reader.noteTime(at, screened)
	}
	log := reader.log
	log.events, log.pairs, log.source = log.events+r.events, log.pairs+len(r.paired), base.Writer.Source
	reader.received = reader.received || len(r.paired) > 0
	reader.offset = max(reader.offset, base.Start+r.end)
	reader.stream.NoteDate(r.times[len(r.times)-1])
}
