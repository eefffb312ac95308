package etcd

import (
	"strings"

	"github.com/log2span/log2span/converter/internal/clock"
	"github.com/log2span/log2span/converter/internal/format"
	"github.com/log2span/log2span/converter/internal/jsonscan"
	"github.com/log2span/log2span/converter/tree"
)

// A zapEntry is one log entry, whatever order a shipper left its keys in.
type zapEntry struct {
	members []jsonscan.Member
	message string
	level   string
	caller  string
	member  string // its name, in etcd's own tests
	ts      clock.Stamp
	isZap   bool // it has zap's caller and time

	traceID, operation, detail, duration, start, end, steps jsonscan.Value
}

func (z *zapEntry) read(members []jsonscan.Member) {
	z.members = members
	var ts, shipped, renamed string
	hasCaller := false
	for i := range members {
		switch m := &members[i]; m.Key {
		case "msg":
			z.message = m.Text()
		case "message": // as Cloud Logging and others rename it
			renamed = m.Raw
		case "ts":
			ts = m.Raw
		case "time", "timestamp", "@timestamp":
			shipped = m.Raw
		case "caller":
			hasCaller, z.caller = true, m.Raw
		case "level":
			z.level = m.Raw
		case "trace_id":
			z.traceID = m.Value
		case "operation":
			z.operation = m.Value
		case "detail":
			z.detail = m.Value
		case "duration", "time spent", "took", "timeout":
			z.duration = m.Value
		case "start", "start time":
			z.start = m.Value
		case "end":
			z.end = m.Value
		case "steps":
			z.steps = m.Value
		case "member":
			z.member = m.Raw
		}
	}
	if z.message == "" && (hasCaller || z.duration.Raw != "") {
		z.message = renamed
	}
	if ts == "" && hasCaller {
		ts = shipped
	}
	if stamp, _, ok := parseTime(ts); ok {
		z.ts, z.isZap = stamp, hasCaller
	}
}

// event returns what the entry means, or nil if it is not etcd's.
func (z *zapEntry) event() *event {
	var e *event
	switch {
	case !z.isZap && z.duration.Raw == "":
	case z.message == "trace" || strings.HasPrefix(z.message, "trace["):
		e = z.trace()
	case z.message == "request stats":
		e = z.stats()
	case z.message == tookTooLong || z.message == failedToApply:
		e = z.slow()
	default:
		e = z.record()
	}
	if e != nil {
		e.process = z.member
	}
	switch {
	case e == nil && z.isZap && !strings.Contains(z.message, "Trace[") && !strings.HasPrefix(z.message, "Slow SQL"): // or else a logger that wraps klog or kine
		return &event{kind: otherLine, ts: z.ts}
	case e != nil && z.ts.Local != 0:
		e.ts = z.ts
	}
	return e
}

func (z *zapEntry) text(key string) string { return jsonscan.Find(z.members, key).Text() }

// broken returns the event for a line of ours that lacks a sound value.
func broken(what, key string) *event {
	return &event{span: new(tree.Span), kind: brokenLine, note: "an etcd " + what + ` was skipped: its "` + key + `" is missing or not valid`}
}

// fields returns the entry's own keys, without the logger's and the times.
func (z *zapEntry) fields() []tree.Field {
	fields := make([]tree.Field, 0, min(max(len(z.members)-4, 1), format.MaxFields))
	for i := range z.members {
		switch m := &z.members[i]; m.Key {
		case "level", "ts", "caller", "msg", "message", "logger", "took", "start time", "time spent", "stacktrace",
			"time", "timestamp", "@timestamp", "stream", "log":
		default:
			if m.Scalar() && m.Raw != "" && len(fields) < format.MaxFields && !format.HasField(fields, m.Key) {
				fields = append(fields, tree.Field{Key: m.Key, Value: m.Text()})
			}
		}
	}
	return fields
}

// precision returns the unit to which the stamps were cut. Some versions drop
// trailing zeros, so one short fraction does not prove milliseconds.
func precision(stamps ...clock.Stamp) int64 {
	for _, s := range stamps {
		if s.Digits > 3 {
			return clock.Micro
		}
	}
	return clock.Milli
}

// parseTime reads a time from the front of s, in any of zap's encodings.
func parseTime(s string) (stamp clock.Stamp, rest string, ok bool) {
	stamp, rest, ok = clock.Parse(s)
	if !ok {
		// zap's default: seconds in a float64, which holds microseconds.
		unix, isEpoch := clock.Epoch(s)
		return clock.Stamp{Local: unix / clock.Micro * clock.Micro, Zoned: true, Digits: 6}, "", isEpoch && clock.Digits(s) == 10
	}
	if !stamp.Zoned && strings.HasPrefix(rest, " ") {
		if offset, after, zoned := clock.Zone(rest[1:]); zoned {
			stamp.Offset, stamp.Zoned, rest = offset, true, after
		}
	}
	return stamp, rest, true
}

// parseDuration reads a duration as Go prints it or, as is zap's default, in seconds.
func parseDuration(s string) (int64, bool) {
	if strings.Contains(s, ".") && clock.IsDigit(s[len(s)-1]) {
		s += "s"
	}
	return clock.Duration(s)
}
