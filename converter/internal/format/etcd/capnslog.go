package etcd

import (
	"strings"

	"github.com/log2span/log2span/converter/internal/clock"
	"github.com/log2span/log2span/converter/internal/format"
	"github.com/log2span/log2span/converter/internal/format/failure"
	"github.com/log2span/log2span/converter/internal/jsonscan"
	"github.com/log2span/log2span/converter/tree"
)

// cutCapnslog reads "2020-03-04 10:00:01.350030 W | etcdserver: " from the front
// of text. In 3.4 raft has a logger of its own: "raft2020/03/04 10:00:01 INFO: ".
func cutCapnslog(text string) (ts clock.Stamp, l failure.Line, ok bool) {
	text, isRaft := strings.CutPrefix(text, "raft")
	ts, text, ok = clock.Parse(text)
	if !ok || ts.Zoned || (!isRaft && (len(text) < 5 || text[0] != ' ' || text[2:5] != " | ")) {
		return ts, l, false
	}
	l.Logger = failure.EtcdLog
	if !isRaft {
		l.Level, text = failure.LevelOf(text[1:2]), text[5:]
	}
	l.Caller, l.Message, _ = strings.Cut(text, ": ")
	return ts, l, true
}

// capnslogEvent reads a message of the logger that etcd had before zap. Its
// records get the names of their twins in zap.
func capnslogEvent(ts clock.Stamp, l *failure.Line) *event {
	message := l.Message
	var operation, took string
	var fields []tree.Field
	switch {
	case strings.HasPrefix(message, "apply entries took too long ["):
		operation, took = "apply entries took too long", format.Between(message, "[", " ")
		fields = []tree.Field{{Key: "entries", Value: format.Between(message, " for ", " ")}}
	case strings.Contains(message, `request "`) && (strings.HasPrefix(message, "request") || strings.HasPrefix(message, "read-only")):
		return capnslogRequest(ts, message)
	case strings.HasPrefix(message, "sync duration of "):
		operation, took = slowSync, format.Between(message, "duration of ", ",")
	case strings.HasPrefix(message, compaction):
		operation, took = compaction, format.Between(message, "(took ", ")")
		fields = []tree.Field{{Key: "compact-revision", Value: format.Between(message, " at ", " ")}}
	case strings.HasPrefix(message, "failed to send out heartbeat on time"):
		// A heartbeat is late once two intervals have passed.
		interval := format.Between(message, "exceeded the ", " ")
		exceeded, _, _ := strings.Cut(format.Between(message, "timeout for ", ")"), ",")
		operation, took = lateHeartbeat, interval+interval+exceeded
		fields = []tree.Field{{Key: "heartbeat-interval", Value: interval}, {Key: "exceeded-duration", Value: exceeded}}
		if to := format.Between(message, ", to ", ")"); to != "" {
			fields = append(fields, tree.Field{Key: "to", Value: to})
		}
	default:
		e := capnslogUntimed(ts, l)
		if e == nil {
			return &event{kind: otherLine}
		}
		if ts.Digits == 0 { // raft's own logger prints whole seconds
			e.span.Start.Max += clock.Second
			e.span.End.Max += clock.Second
		}
		return e
	}
	duration, ok := clock.Duration(took)
	if !ok || duration < 0 {
		return broken(`"`+operation+`" line`, "duration")
	}
	e := newRecord(ts, operation, duration, fields)
	e.identify(e.span.Field("to"))
	return e
}

// capnslogRequest reads
//
//	read-only range request "key:\"/x\" " with result "size:9" took too long (250ms) to execute
func capnslogRequest(ts clock.Stamp, message string) *event {
	const label = " took too long ("
	prefix, rest, _ := strings.Cut(message, `request "`)
	n := strings.LastIndex(rest, label)
	if n < 0 {
		return broken(`"took too long" line`, "duration")
	}
	took, _, closed := strings.Cut(rest[n+len(label):], ")")
	duration, ok := clock.Duration(took)
	requestEnd := jsonscan.StringEnd(rest[:n], 0)
	if !ok || !closed || duration < 0 || requestEnd < 0 {
		return broken(`"took too long" line`, "duration")
	}
	var fields []tree.Field
	if prefix != "" {
		fields = append(fields, tree.Field{Key: "prefix", Value: prefix})
	}
	e := newRecord(ts, tookTooLong, duration, append(fields, tree.Field{Key: "request", Value: jsonscan.Unescape(rest[:requestEnd])}))
	if result, ok := strings.CutPrefix(rest[requestEnd+1:n], ` with result "`); ok {
		field := tree.Field{Key: "response", Value: jsonscan.Unescape(strings.TrimSuffix(result, `"`))}
		if failure, failed := strings.CutPrefix(field.Value, "error:"); failed {
			field, e.span.Error = tree.Field{Key: "error", Value: failure}, failure
		}
		e.span.Fields = append(e.span.Fields, field)
	}
	e.describeSlow()
	return e
}
