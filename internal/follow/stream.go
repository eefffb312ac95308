package follow

import (
	"bytes"
	"cmp"
	"errors"
	"path/filepath"
	"slices"
	"sort"
	"strconv"
	"strings"
	"time"

	"github.com/log2span/log2span/converter"
	"github.com/log2span/log2span/converter/tree"
	"github.com/log2span/log2span/internal/engine"
	"github.com/log2span/log2span/internal/follow/state"
	"github.com/log2span/log2span/internal/follow/tail"
)

const (
	// Lines this far apart are not of one etcd request.
	companionReach = 8 << 20
	// What the parser still holds this far back will never be completed, and
	// must not pin the position: its own limit on a block is 4 MiB.
	pendingReach = 64 << 20
)

// A stream turns one log into traces that wait for their turn in the merge.
type stream struct {
	f    *follower
	log  *tail.Log
	via  string
	kind kinds

	parser  *converter.Parser // nil before the first line and after the last
	base    int64             // the stream's offset at which the parser began
	offset  int64
	members members
	piece   *tail.Piece
	pieces  []*piece
	opened  int // pieces so far
	lines   int // whole ones in the file so far
	last    lastLine
	// replayed is the offset up to which an earlier run has delivered.
	replayed int64
	// resume is the offset from which the last checkpoint would read again.
	resume int64

	arrivals engine.Arrivals
	// flushed is the time of the last arrival that the parser was flushed to.
	flushed time.Time
	written time.Time // of the last bytes
	atEnd   bool
	endSeen time.Time // when it was last at its end
	fault   error

	queue  *engine.Stream
	ledger ledger
	late   []*lateWrite
	// Nothing writes to a log that is superseded, as by a container's restart,
	// or to one that is unlinked: the link that led to it now leads elsewhere.
	superseded, unlinked bool
}

// A piece is what messages need to know of a file. The parser knows it by a
// number, since rotation gives many files one name.
type piece struct {
	number  string
	name    string
	start   int64
	skipped int // lines before the first that the parser saw
	// Problems up to the parser's line known are not reported: an earlier
	// run has reported them, or starting in mid-block caused them.
	known int
}

// kinds says which traces a log holds. If none is set, nothing shows it yet.
type kinds struct{ etcd, kubernetes, requests bool }

func (k kinds) or(other kinds) kinds {
	return kinds{k.etcd || other.etcd, k.kubernetes || other.kubernetes, k.requests || other.requests}
}

// several reports whether traces of one kind can be parents of another's.
func (k kinds) several() bool {
	return k.etcd && k.kubernetes || k.requests && (k.etcd || k.kubernetes)
}

// kindsOf guesses from a path.
func kindsOf(path string) kinds {
	if strings.Contains(filepath.Base(path), "audit") {
		return kinds{requests: true}
	}
	if converter.SourceOfPath(path).Service != "" {
		return kinds{kubernetes: true}
	}
	dir, name := filepath.Split(path)
	return kinds{etcd: strings.HasPrefix(name, "etcd") || filepath.Base(dir) == "etcd"}
}

func (f *follower) newStream(saved state.Log) *stream {
	s := &stream{f: f, via: saved.Via, kind: kinds{saved.Etcd, saved.Kubernetes, saved.Requests}, members: members{first: saved.Member}}
	s.log, s.queue = tail.New(saved.Path, saved.Place, f.lost), f.engine.Open(engine.NearlySorted)
	return s
}

// read parses one more chunk, and reports whether there was one.
func (s *stream) read(now time.Time) bool {
	c, err := s.log.Read(s.f.buf, now)
	if errors.Is(err, tail.ErrAgain) {
		s.atEnd = false
		return false
	}
	// A log that cannot be read must not hold the others up.
	s.atEnd, s.fault = err != nil, nil
	if s.atEnd {
		s.endSeen = now
		if !errors.Is(err, tail.ErrEnd) {
			s.fault = err
		}
		return false
	}
	if c.Piece != s.piece {
		s.piece, s.lines = c.Piece, 0
		s.beginPiece()
	}
	p := s.pieces[len(s.pieces)-1]
	if s.parser == nil && c.Use != tail.Skipped {
		s.startParser(p)
	}
	s.offset, s.written = c.Offset+int64(len(c.Data)), c.Written
	s.lines += bytes.Count(c.Data, []byte("\n"))
	switch c.Use {
	case tail.Skipped:
		p.skipped, s.replayed = s.lines, s.offset
		return true
	case tail.Replayed:
		p.known, s.replayed = s.lines-p.skipped, s.offset
	case tail.Fresh:
		s.f.status.Bytes += int64(len(c.Data))
	}
	s.arrivals.Add(engine.Arrival{Offset: s.offset - s.base, At: c.Written, After: s.endSeen})
	s.last.add(c.Data)
	_, _ = s.parser.Write(c.Data) // it never fails
	s.parser.Flush(s.offset - s.base - companionReach)
	return true
}

// beginPiece ends the parser's last line, and has it count lines from here.
func (s *stream) beginPiece() {
	s.opened++
	p := &piece{number: strconv.Itoa(s.opened), name: s.piece.Name, start: s.offset, skipped: s.lines}
	s.pieces, s.last = append(s.pieces, p), nil
	if s.parser != nil {
		s.parser.NextFile(p.number)
	}
}

func (s *stream) startParser(p *piece) {
	s.base = s.offset
	s.members.at(s.offset)
	s.parser = converter.NewParser(s.parserConfig(), s.emit)
	s.parser.NextFile(p.number)
}

func (s *stream) parserConfig() converter.Config {
	source := s.source()
	source.Member = s.members.first
	return s.f.Parser(converter.Config{File: s.log.Path, Source: source, Location: s.f.Location, AuditLogs: s.f.engine.AuditLogs(), Warn: s.warn})
}

// source returns what the log's paths tell of its writer.
func (s *stream) source() tree.Source {
	source := converter.SourceOfPath(s.log.Path)
	if via := converter.SourceOfPath(s.via); source == (tree.Source{}) || (source.Pod == "" && via.Pod != "") {
		return via
	}
	return source
}

// locate turns the parser's file and line into the user's.
func (s *stream) locate(file string, line int) (name string, fileLine int, known bool) {
	for _, p := range slices.Backward(s.pieces) {
		if p.number == file {
			return p.name, p.skipped + line, line <= p.known || (line == 1 && p.skipped > 0)
		}
	}
	return s.log.Path, line, false
}

func (s *stream) warn(p converter.Problem) {
	var known bool
	if p.File, p.Line, known = s.locate(p.File, p.Line); !known {
		s.f.warn(p)
	}
}

func (s *stream) emit(t *tree.Trace) {
	t.Origin.File, t.Origin.Line, _ = s.locate(t.Origin.File, t.Origin.Line)
	s.kind = s.kind.or(kinds{t.Emitter == tree.Etcd, t.Emitter == tree.Kubernetes && t.Root.Kind == tree.KindTrace, t.Root.Kind == tree.KindAPI})
	from, to := s.base+t.Origin.Start, s.base+t.Origin.End
	if t.Root.Kind == tree.KindEvent && t.Source.Member != "" && t.Event.Subject == t.Source.Member {
		s.members.changes = append(s.members.changes, memberChange{from, strings.Clone(t.Source.Member)})
	}
	// An earlier run may have sent it before its last line had a newline.
	done := from < s.replayed && to <= s.replayed+int64(len("\r\n"))
	written := s.flushed
	if i := sort.Search(len(s.arrivals), func(i int) bool { return s.arrivals[i].Offset >= t.Origin.End }); i < len(s.arrivals) {
		written = s.arrivals[i].At
	}
	// In a flood, events that stand for many repeated lines overlap without end, and the stored
	// position could never lie between two. So each counts as if it were only its first byte.
	if t.Event != nil && t.Event.Repeats > 0 {
		to = from + 1
	}
	s.enqueue(t, &s.ledger, entry{from: from, to: to, written: written, done: done})
}

// enqueue puts t in the queue and in a ledger. place says where and when it was written.
func (s *stream) enqueue(t *tree.Trace, l *ledger, place entry) {
	for _, t := range s.f.past.regroup(t) {
		e := new(place)
		s.f.introduce(t)
		e.spans, e.end = headsOf(t), t.Root.End.At
		s.f.past.recall(e)
		l.add(e)
		s.f.held[t] = e
		s.queue.Add(t, e.written)
	}
}

// flushBefore has the parser give up waiting for the companions of what was written
// before a time. It needs the log to have been read to its end since.
func (s *stream) flushBefore(before time.Time) {
	n := s.arrivals.By(before)
	if !s.atEnd {
		if n > 1 { // they will all be flushed together, so one entry will do
			s.arrivals[n-1].After = s.arrivals[0].After
			s.arrivals = slices.Delete(s.arrivals, 0, n-1)
		}
		return
	}
	if n > 0 {
		if n == len(s.arrivals) && s.last.whole() {
			s.beginPiece()
		}
		flushed := s.arrivals[n-1].At
		s.arrivals.Flush(s.parser, before)
		s.flushed = flushed
	}
	// What the parser still holds may be much older than the time it was found at.
	if len(s.arrivals) > 0 && s.arrivals[0].After.Before(before) && s.pending() < s.offset {
		before = s.arrivals[0].After
	}
	if before.After(s.queue.Watermark) {
		s.queue.Watermark = before
	}
}

// finish ends the parser of a log that nothing writes to any more, so that a
// block that a crash cut short is converted.
func (s *stream) finish() {
	if s.parser != nil {
		_ = s.parser.Close() // it never fails
		s.parser, s.arrivals = nil, nil
		s.beginPiece()
	}
}

// pending returns the offset from which the parser may yet emit.
func (s *stream) pending() int64 {
	if s.parser == nil {
		return s.offset
	}
	return max(s.base+s.parser.Pending(), s.offset-pendingReach)
}

// checkpoint returns what to store, and adds the log's traces that a position
// does not account for to all. A trace that ends in context stays within reach.
func (s *stream) checkpoint(all *state.State, context window) state.Log {
	resume, sent := s.ledger.cut(s.pending(), context)
	s.resume, sent = resume, max(sent, s.replayed)
	s.ledger.list(all, sent)
	s.passLate()
	for _, late := range s.late {
		late.ledger.list(all, 0)
	}
	for len(s.pieces) > 1 && s.pieces[1].start <= resume {
		s.pieces = slices.Delete(s.pieces, 0, 1)
	}
	return state.Log{
		Path: s.log.Path, Via: s.via, Place: s.log.Place(resume, sent, max(sent, s.ledger.unsent(s.pending()))),
		Member: s.members.at(resume), Etcd: s.kind.etcd, Kubernetes: s.kind.kubernetes, Requests: s.kind.requests,
	}
}

// holds returns what the log is known, or else likely, to hold.
func (s *stream) holds() kinds {
	return cmp.Or(s.kind, kindsOf(s.log.Path), kindsOf(s.via))
}
