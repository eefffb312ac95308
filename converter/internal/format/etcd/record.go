package etcd

import (
	"strings"

	"github.com/log2span/log2span/converter/internal/clock"
	"github.com/log2span/log2span/converter/internal/format"
	"github.com/log2span/log2span/converter/tree"
)

const (
	slowSync       = "slow fdatasync"
	lateHeartbeat  = "leader failed to send out heartbeat on time"
	compaction     = "finished scheduled compaction"
	readIndexRetry = "waiting for ReadIndex response took too long, retrying"
	readIndexLost  = "timed out waiting for read index response"
)

// record reads the timed lines that belong to no single request.
func (z *zapEntry) record() *event {
	var e *event
	switch message := z.message; {
	case message == slowSync, message == compaction, message == "finished defragmenting directory",
		message == "opened backend db", message == "sent merged snapshot", message == "leadership transfer finished",
		message == "completed auto periodic compaction":
		e = z.timed(message, z.duration.Text())
	case message == "defragmented": // 3.4
		e = z.timed("finished defragmenting directory", z.duration.Text())
	case message == readIndexRetry:
		e = z.timed(message, z.text("retry-timeout"), "500ms")
	case strings.HasPrefix(message, readIndexLost):
		e = z.timed(readIndexLost, z.duration.Text())
		e.span.Error = readIndexLost
	case strings.HasPrefix(message, lateHeartbeat):
		// Go reads "200ms1.5s" as the sum of the two.
		e = z.timed(lateHeartbeat, z.text("expected-duration")+z.text("exceeded-duration"))
	default:
		return z.untimed()
	}
	if e.kind != brokenLine {
		e.identify(e.span.Field("to"))
	}
	return e
}

// timed returns a record that ends at the entry's ts and lasts the first of
// the durations that can be read.
func (z *zapEntry) timed(operation string, durations ...string) *event {
	if z.ts.Local == 0 {
		return broken(`"`+operation+`" line`, "ts")
	}
	for _, text := range durations {
		if took, ok := parseDuration(text); ok && took >= 0 {
			e := newRecord(z.ts, operation, took, z.fields())
			e.span.Error = e.span.Field("error")
			return e
		}
	}
	return broken(`"`+operation+`" line`, "took")
}

func newRecord(ts clock.Stamp, operation string, took int64, fields []tree.Field) *event {
	s := &tree.Span{Kind: tree.KindRecord, Operation: operation, Fields: fields}
	e := &event{span: s, kind: recordLine, ts: ts, precision: precision(ts)}
	s.Start, s.End = interval(ts.Unix()-took, took, e.precision)
	s.Start.Min -= format.PrintAllowance
	s.End.Min -= format.PrintAllowance
	return e
}

// identify gives a record its ID; detail tells it from its twins.
func (e *event) identify(detail string) {
	format.Identify(e.span, e.ts.Local, int64(e.span.Duration()), e.span.Operation, detail)
}

// election reads raft's lines about a change of leader, which are instants:
//
//	8e9e05c52164694d is starting a new election at term 2
//	raft.node: 8e9e05c52164694d changed leader from 91bc3c398fb3c146 to fd422379fda50e48 at term 3
func election(ts clock.Stamp, message string) *event {
	text, term, ok := strings.Cut(strings.TrimPrefix(message, "raft.node: "), " at term ")
	if !ok || ts.Local == 0 {
		return nil
	}
	member, text, _ := strings.Cut(text, " ")
	for _, operation := range [...]string{"starting a new election", "became leader", "elected leader", "changed leader", "lost leader"} {
		rest, ok := strings.CutPrefix(strings.TrimPrefix(text, "is "), operation)
		if !ok {
			continue
		}
		fields := []tree.Field{{Key: "member", Value: member}, {Key: "term", Value: strings.TrimSpace(term)}}
		if n := strings.LastIndexByte(rest, ' '); n >= 0 {
			fields = append(fields, tree.Field{Key: "leader", Value: rest[n+1:]})
		}
		e := newRecord(ts, operation, 0, fields)
		e.identify(member)
		return e
	}
	return nil
}
