package audit

import (
	"cmp"
	"slices"
	"sync"

	"github.com/log2span/log2span/converter/internal/clock"
	"github.com/log2span/log2span/converter/internal/format"
	"github.com/log2span/log2span/converter/tree"
)

const (
	// maxSharedEnds is one generation of the ends that are remembered of all logs together.
	maxSharedEnds = 256 << 10
	// maxClaims bounds the unfinished requests that wait for the other logs.
	maxClaims = 256 << 10
	// If one request in this many lacks its end, and as many their start, an export is a sample.
	sampleRatio = 20
)

// Logs pairs stages across logs: the parts of an export, or copies of one log.
// It is safe for concurrent use.
type Logs struct {
	// deferred is true if readers leave it to the caller to call Settle.
	deferred    bool
	minDuration int64

	mu sync.Mutex
	// ends has the slow requests, and those whose start is in another log. paired
	// has the rest, which matter only if one of their lines is repeated in another log.
	ends, paired endSet
	closed       []*summary
	claims       map[uint64]claim
	// compared is true while the summaries and sampled account for all that are closed.
	compared, sampled bool
}

// A summary is what is known of a log as a whole.
type summary struct {
	source     tree.Source
	covered    period
	disordered bool
	// pairs counts the requests that showed both stages, and lone those that showed
	// only their end. unproved counts those that stayed open and make no claim.
	events, pairs, lone, unproved int
	// remembered is true if none of its ends was forgotten.
	remembered bool
	// endedElsewhere counts its open requests whose end is in another log.
	endedElsewhere int
}

// A claim says that a log does not show the end of a request.
type claim struct {
	key     uint64
	start   int64
	log     *summary
	overdue bool
	file    string
}

// outranks reports whether c knows more than a claim about the same request from a copy.
func (c claim) outranks(other claim) bool {
	return cmp.Or(cmp.Compare(c.log.covered.last, other.log.covered.last), cmp.Compare(other.file, c.file)) > 0
}

// NewLiveLogs returns the Logs of readers that decide by the ends that the others have read so far.
func NewLiveLogs() *Logs { return &Logs{ends: endSet{limit: maxEnds}} }

// NewLogs returns the Logs of readers whose unfinished requests all go through Settle.
func NewLogs(minDuration int64) *Logs {
	return &Logs{deferred: true, minDuration: minDuration, ends: endSet{limit: maxSharedEnds}, paired: endSet{limit: maxSharedEnds}, claims: map[uint64]claim{}}
}

// A Reader is the reader that [Format] makes.
type Reader interface {
	// Join makes its log one of several. It must come before any reading.
	Join(*Logs)
	// Received reports whether the log has shown the stage RequestReceived.
	Received() bool
	// NewScreen returns a Screen for one goroutine.
	NewScreen() format.Screen
}

func (r *reader) Join(logs *Logs) { r.logs = logs }

func (r *reader) Received() bool { return r.received }

// noteEnd takes the end of a slow request, which a copy from an earlier time shows as open.
func (l *Logs) noteEnd(key uint64, start int64) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.ends.add(instant(start), key)
}

// noteEnds takes the ends without a start of a live log that is closed, such as a late write to a rotated file.
func (l *Logs) noteEnds(lone *endSet) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.ends.addAll(lone)
}

func (l *Logs) hasEnd(key uint64, start int64) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.ended(key, start)
}

func (l *Logs) ended(key uint64, start int64) bool {
	return l.ends.has(key, instant(start)) || l.paired.has(key, instant(start))
}

// add takes a log that has been read to its end.
func (l *Logs) add(r *reader, claims []claim) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if r.received || r.lone.forgotten == (period{}) { // else the policy omits the first stage
		l.ends.addAll(&r.lone)
	}
	l.paired.addAll(&r.paired)
	r.log.remembered = r.paired.forgotten == period{}
	for _, c := range claims {
		if copied, ok := l.claims[c.key]; ok && c.outranks(copied) || !ok && len(l.claims) < maxClaims {
			l.claims[c.key] = c
		}
	}
	l.closed, l.compared = append(l.closed, r.log), false
}

// compare works out what depends on all logs.
func (l *Logs) compare() {
	slices.SortFunc(l.closed, func(a, b *summary) int {
		return cmp.Or(cmp.Compare(a.covered.first, b.covered.first), cmp.Compare(a.covered.last, b.covered.last))
	})
	for _, log := range l.closed {
		log.endedElsewhere = 0
	}
	pairs, lone, open := 0, 0, 0
	for key, c := range l.claims {
		if l.ended(key, c.start) {
			c.log.endedElsewhere++
			lone--
		} else if c.log.disordered {
			open++
		}
	}
	for _, log := range l.closed {
		if log.disordered {
			pairs, lone, open = pairs+log.pairs+log.endedElsewhere, lone+log.lone, open+log.unproved
		}
	}
	l.compared, l.sampled = true, min(lone, open)*sampleRatio > pairs
}

// Settle decides on an unfinished request by all logs that are closed, and may
// move its end on. If it is not to be kept, there may be a notice that says why.
func (l *Logs) Settle(t *tree.Trace) (keep bool, notice string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if !l.compared {
		l.compare()
	}
	s := t.Root
	key := keyOf(t.Request.AuditID, microsOf(s.Start.At))
	c, claimed := l.claims[key]
	switch {
	case l.ended(key, s.Start.At), claimed && c.file != t.Origin.File:
		return false, ""
	case !claimed && len(l.claims) == maxClaims:
		return false, unproved
	case !claimed: // its reader has given it up as overdue
		return true, ""
	}
	estimateEnd(s, l.lastEvent(c.log, t))
	split := c.log.endedElsewhere > 0
	switch {
	case s.Duration() <= 0 || int64(s.Duration()) < l.minDuration:
		return false, ""
	case c.log.pairs == 0 && !split && int64(s.Duration()) < timeout:
		return false, ""
	case c.log.pairs == 0 && !split:
		return false, neverEnds
	case c.overdue:
		return true, ""
	case c.log.disordered && l.sampled,
		c.log.disordered && split && l.paired.forgotten.overlaps(instant(s.Start.At)),
		(split || !c.log.disordered && len(l.closed) > 1) && l.ends.forgotten.overlaps(instant(s.Start.At)):
		return false, unproved
	}
	return true, ""
}

// lastEvent returns how far a request's log goes on, with the logs that are parts of the same.
func (l *Logs) lastEvent(log *summary, request *tree.Trace) int64 {
	start, last := request.Root.Start.At, log.covered.last
	// A longer gap between two logs than is usual within one may have had the request's end.
	usual := (last - log.covered.first) / int64(log.events)
	maxGap := min(max(maxJitter, 16*usual), timeout)
	for _, other := range l.closed {
		if last >= start+giveUpAfter || other.covered.first > last+maxGap {
			break
		}
		// A log that began before the request may have both its stages, which must then be known.
		known := other.covered.first > start || other.remembered && l.paired.forgotten == period{}
		follows := known && other.covered.first > last-maxGap
		mixed := log.disordered && other.disordered && log.endedElsewhere > 0
		if other.source != log.source || other.covered.last <= last || !follows && !mixed {
			continue
		}
		if gap := (tree.Silence{From: last, Until: other.covered.first}); gap.Length() > clock.Second && last <= start+timeout {
			request.Request.Audit.Silence = longer(request.Request.Audit.Silence, gap)
		}
		last = other.covered.last
	}
	return last
}
