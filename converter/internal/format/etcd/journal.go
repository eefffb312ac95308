package etcd

import (
	"strings"

	"github.com/log2span/log2span/converter/internal/bounds"
	"github.com/log2span/log2span/converter/internal/clock"
	"github.com/log2span/log2span/converter/internal/format"
	"github.com/log2span/log2span/converter/internal/format/failure"
)

// This file reads the messages that capnslog hands to journald, with no date or level and, from some packages, no prefix.

func withoutPackage(text string) string {
	for _, pkg := range [...]string{"etcdserver: ", "wal: ", "mvcc: ", "rafthttp: ", "embed: "} {
		text = strings.TrimPrefix(text, pkg)
	}
	return text
}

// bareMessage recognises those that no other program prints. The rest are read only from etcd's own unit.
func bareMessage(text string) (message string, ok bool) {
	text = withoutPackage(text)
	for _, opening := range [...]string{
		"sync duration of ", "apply entries took too long [", compaction + " at ", "failed to send out heartbeat on time (",
		"the clock difference against peer ", "health check for peer ", "rejected connection from ", "dropped internal raft message ",
	} {
		if strings.HasPrefix(text, opening) {
			return text, true
		}
	}
	isRequest := strings.HasPrefix(text, `request "`) || strings.HasPrefix(text, `read-only range request "`)
	return text, isRequest && strings.Contains(text, " took too long (")
}

// An undated message has only its envelope's time.
type undated struct {
	reader  *reader
	message string
}

// Add implements format.Record.
func (u undated) Add(at *format.Context) { u.read(at) }

// read reports whether the message is one that is read.
func (u undated) read(at *format.Context) bool {
	ts := clock.Stamp{Local: at.Stamp, Zoned: true, Digits: 6}
	if at.Stamp == 0 {
		ts.Local, ts.Zoned = at.Logged.Yearless(), false
	}
	e := capnslogEvent(ts, &failure.Line{Logger: failure.EtcdLog, Message: u.message})
	switch {
	case e.kind == otherLine:
		return false
	case at.Stamp == 0 && at.Logged.Month == 0:
		u.reader.stream.Warn(at.Place, "an etcd line was skipped: it has no date; export the journal with -o short-iso-precise")
		return true
	case at.Stamp == 0:
		e.yearless = new(at.Logged)
	}
	// The journal read its clock after the line was printed, and may have cut the reading short.
	bounds.Slide(e.span, -clock.Micro/2)
	bounds.Widen(e.span, 0, clock.UnitOf(ts.Local))
	e.text = u.message
	u.reader.add(e, at)
	return true
}
