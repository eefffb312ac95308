package etcd

import (
	"math"

	"github.com/log2span/log2span/converter/internal/clock"
	"github.com/log2span/log2span/converter/internal/format"
)

// A call begins microseconds before its trace and ends just after it. A stall
// can widen one of the two gaps, but not both, beyond maxLag.
const maxLag = 100 * clock.Milli

// knownKey returns the key of a line's request, if it or its warning shows one.
func (e *event) knownKey() string {
	if e.key == "" && e.child != nil {
		return e.child.key
	}
	return e.key
}

// mayBeFor reports whether the request of e can be for that key. A trace's
// detail loses invalid UTF-8.
func (e *event) mayBeFor(key string) bool {
	return e.key == key || e.key == "" || key == "" || e.binaryKey
}

// warningCost fits a "took too long" line to a trace. For a range the two time
// the same work. An applied entry begins where the trace's raft step ends, and
// a read-only transaction's where agreement does.
func warningCost(trace, warning *event) (float64, bool) {
	t, w := trace.span, warning.span
	readOnly := trace.operation == "range" || trace.readOnly
	if w.Duration() > t.Duration() || readOnly == warning.applied {
		return 0, false
	}
	begins := t.Start.At
	if trace.operation == "range" {
		if !warning.mayBeFor(trace.key) {
			return 0, false
		}
	} else if len(t.Children) > 0 && (t.Children[0].Operation == raftStep || t.Children[0].Operation == agreeStep) {
		begins = t.Children[0].End.At
		if int64(w.Duration()) > t.End.At-begins+clock.Milli {
			return 0, false
		}
	}
	off := clock.Abs(w.Start.At - begins)
	return logMicros(off) + logMicros(clock.Abs(t.End.At-w.End.At))/2, off < maxLag || t.End.At-w.End.At < format.PrintAllowance
}

// callCost fits a trace, or a warning that has none, to a gRPC call.
func callCost(call, inner *event) (float64, bool) {
	c, s := call.span, inner.span
	startLag, endLag := clock.Abs(s.Start.At-c.Start.At), clock.Abs(c.End.At-s.End.At)
	key := inner.knownKey()
	switch {
	case s.Duration() > c.Duration(), inner.puts && !call.puts:
		return 0, false
	case !call.mayBeFor(key) && (inner.operation == "range" || inner.key == ""):
		// A transaction's step may show another key than its first, so only
		// a warning's key, or a range's, rules a call out.
		return 0, false
	case inner.kind == slowLine && (call.key != key || inner.applied && endLag > maxLag):
		return 0, false
	case min(startLag, endLag) > maxLag:
		return 0, false
	}
	var cost float64
	if call.precision > clock.Micro {
		// With milliseconds only, the exact durations tell the most.
		cost = logMicros(max(0, startLag-call.precision)) + logMicros(int64(c.Duration()-s.Duration()))
	} else {
		// The start lag is log-normal around 30 µs, with a tail for stalls. The
		// end lag has the writing of a line in it, and can be of any size.
		off := logMicros(startLag) - logMicros(30*clock.Micro)
		cost = logMicros(startLag) + min(off*off/1.2, 4+math.Abs(off)) + logMicros(endLag)
	}
	// A put that was done has a short answer. One that lost its comparison
	// comes back with the value that is there.
	if inner.kind == traceLine && call.puts && inner.operation == "transaction" && inner.puts != call.shortAnswer {
		cost += 3
	}
	return cost, true
}

// logMicros returns about the natural logarithm of a lag in microseconds. The
// bits of a float are its base-2 logarithm to within 0.09, which is plenty.
func logMicros(d int64) float64 {
	const one = 1023 << 52
	return float64(int64(math.Float64bits(1+float64(d)/float64(clock.Micro)))-one) * (math.Ln2 / (1 << 52))
}
