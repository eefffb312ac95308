package follow

import (
	"math"
	"slices"
	"time"
)

const (
	// lookahead is how many traces of a log are read before the first is merged.
	// The parser emits up to about 300 out of order.
	lookahead = 1024
	// A line waits for its companions, and for the other logs' lines of its
	// time. The shortest wait is two polls: a stalled etcd has been seen to
	// print the lines of one request 230 ms apart.
	settleLeast = poll * 7 / 4
	settleMost  = 5 * time.Second
)

// joining reports whether there can be partners to wait for.
func (f *follower) joining() bool {
	if f.Join.Off {
		return false
	}
	// A pattern without a match stands for a log to come.
	var all kinds
	unknown := 0
	note := func(k kinds) {
		if all.etcd, all.kubernetes = all.etcd || k.etcd, all.kubernetes || k.kubernetes; k == (kinds{}) {
			unknown++
		}
	}
	for _, s := range f.streams {
		note(s.holds())
	}
	for _, pattern := range f.unmatched {
		note(kindsOf(pattern))
	}
	return (all.etcd && all.kubernetes) || unknown > 1 || (unknown == 1 && all != kinds{})
}

func (f *follower) settleTime() time.Duration {
	if !f.waits {
		return settleLeast
	}
	return min(max(f.Join.Wait/8, settleLeast), settleMost)
}

// settled returns the time before which all that was written to any log is in a queue.
func (f *follower) settled() time.Time {
	settled := f.now()
	for _, s := range f.streams {
		if s.settled.Before(settled) {
			settled = s.settled
		}
	}
	return settled
}

// first returns the log whose next trace ends first, or nil.
func (f *follower) first() *stream {
	var first *stream
	for _, s := range f.streams {
		if len(s.queue) > 0 && (first == nil || s.queue[0].end < first.queue[0].end) {
			first = s
		}
	}
	return first
}

// merge gives the joiner, in order, the traces before which no log can have
// another: each log either has a full queue of later ones, or has been read to
// its end since the trace was written. So a log that is read faster never runs
// ahead, and a silent one holds nothing up. It reports whether any trace went.
func (f *follower) merge() bool {
	// Logs whose clocks disagree must not keep a settled trace behind newer ones.
	due, settled := int64(math.MinInt64), f.settled()
	for _, s := range f.streams {
		for _, e := range s.queue {
			if !e.written.After(settled) {
				due = max(due, e.end)
			}
		}
	}
	moved := false
	for s := f.first(); s != nil; s = f.first() {
		e := s.queue[0]
		if e.end > due && slices.ContainsFunc(f.streams, func(other *stream) bool {
			return len(other.queue) <= lookahead/2 && e.written.After(other.settled)
		}) {
			break
		}
		f.join(s)
		moved = true
	}
	return moved
}

// join gives the joiner the next trace of s.
func (f *follower) join(s *stream) {
	e := s.queue[0]
	s.queue[0], s.queue = nil, s.queue[1:]
	// Once the newest trace is out, a wrong date in it no longer counts.
	if f.newest == nil || f.newest.trace == nil || e.end > f.newest.end {
		f.newest = e
	}
	f.held[e.trace] = e
	f.joiner.Add(e.trace)
}

// logTime returns how far the logs' own clock is known to have got: the end of
// the newest trace, plus the time for which the logs have been silent since.
// It owes nothing to today's date, so an old log can be replayed.
func (f *follower) logTime() int64 {
	var at int64
	if f.newest != nil {
		at = f.newest.end + int64(max(0, f.settled().Sub(f.newest.written)))
	}
	if s := f.first(); s != nil && (f.newest == nil || s.queue[0].end < at) {
		return s.queue[0].end
	}
	return at
}

// release lets go of what has waited long enough, once there is nothing to read.
func (f *follower) release() {
	switch {
	case f.joiner.Held() == 0:
	case f.waits:
		f.joiner.Advance(time.Unix(0, f.logTime()))
	default:
		f.joiner.Flush()
	}
}
