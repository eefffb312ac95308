package audit

import (
	"cmp"
	"slices"
	"sync"

	"github.com/log2span/log2span/converter/internal/clock"
	"github.com/log2span/log2span/converter/internal/format"
	"github.com/log2span/log2span/converter/tree"
	"github.com/log2span/log2span/internal/facts"
)

const (
	// maxSharedEnds is one generation of the ends that are remembered of all logs together.
	maxSharedEnds = 256 << 10
	// maxClaims bounds the unfinished requests that wait for the other logs.
	maxClaims = 256 << 10
	// If one end in this many was never received, an export is a sample, and lacks ends as well.
	sampleRatio = 20
)

// Logs pairs stages across logs: the parts of an export, or copies of one log.
// It is safe for concurrent use.
type Logs struct {
	// deferred is true if readers leave it to the caller to call Settle.
	deferred    bool
	minDuration int64

	mu     sync.Mutex
	ends   endSet
	closed []*summary
	claims map[uint64]claim
	// compared is true while the summaries and sampled account for all that are closed.
	compared, sampled bool
}

// A summary is what is known of a log as a whole.
type summary struct {
	source     tree.Source
	covered    period
	disordered bool
	// pairs counts the requests that showed both stages, and lone those that showed only their end.
	events, pairs, lone int
	// endedElsewhere counts its open requests whose end is in another log.
	endedElsewhere int
}

// A claim says that a log does not show the end of a request.
type claim struct {
	key     uint64
	start   int64
	log     *summary
	overdue bool
}

// NewLiveLogs returns the Logs of readers that decide by the ends that the others have read so far.
func NewLiveLogs() *Logs { return &Logs{ends: endSet{limit: maxEnds}} }

// NewLogs returns the Logs of readers whose unfinished requests all go through Settle.
func NewLogs(minDuration int64) *Logs {
	return &Logs{deferred: true, minDuration: minDuration, ends: endSet{limit: maxSharedEnds}, claims: map[uint64]claim{}}
}

// A Log is the audit reader of one stream.
type Log struct{ reader *reader }

// LogOf finds the audit reader among those of a stream.
func LogOf(readers []format.Reader) (log Log) {
	for _, r := range readers {
		if r, ok := r.(*reader); ok {
			log.reader = r
		}
	}
	return log
}

// Join makes the log one of several. It must come before any reading.
func (l Log) Join(logs *Logs) { l.reader.logs = logs }

// Received reports whether the log has shown the stage RequestReceived.
func (l Log) Received() bool { return l.reader.received }

// noteEnd takes the end of a slow request, which a copy from an earlier time shows as open.
func (l *Logs) noteEnd(key uint64, start int64) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.ends.add(instant(start), key)
}

func (l *Logs) hasEnd(key uint64, start int64) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.ends.has(key, instant(start))
}

// add takes a log that has been read to its end.
func (l *Logs) add(r *reader, claims []claim) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if r.received || r.lone.forgotten == (period{}) { // else the policy omits the first stage
		l.ends.addAll(&r.lone)
	}
	if r.log.disordered { // a line of any of its requests can be in another log, too
		l.ends.addAll(&r.paired)
	}
	for _, c := range claims {
		if copied, ok := l.claims[c.key]; ok && copied.log.covered.last >= c.log.covered.last || !ok && len(l.claims) == maxClaims {
			continue
		}
		l.claims[c.key] = c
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
	for key, c := range l.claims {
		if l.ends.has(key, instant(c.start)) {
			c.log.endedElsewhere++
		}
	}
	pairs, lone := 0, 0
	for _, log := range l.closed {
		if log.disordered {
			pairs, lone = pairs+log.pairs+log.endedElsewhere, lone+log.lone-log.endedElsewhere
		}
	}
	l.compared, l.sampled = true, lone*sampleRatio > pairs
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
	key := keyOf(facts.AuditID(s), microsOf(s.Start.At))
	c, claimed := l.claims[key]
	switch {
	case l.ends.has(key, instant(s.Start.At)):
		return false, ""
	case !claimed && len(l.claims) == maxClaims:
		return false, unproved
	case !claimed: // its reader has given it up as overdue
		return true, ""
	}
	estimateEnd(s, l.lastEvent(c.log, s))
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
	case c.log.disordered && l.sampled, l.ends.forgotten.overlaps(instant(s.Start.At)) && (split || !c.log.disordered && len(l.closed) > 1):
		return false, unproved
	}
	return true, ""
}

// lastEvent returns how far a request's log goes on, with the logs that are parts of the same.
func (l *Logs) lastEvent(log *summary, request *tree.Span) int64 {
	start, last := request.Start.At, log.covered.last
	// A longer gap between two logs than is usual within one may have had the request's end.
	usual := (last - log.covered.first) / int64(log.events)
	maxGap := min(max(clock.Second, 16*usual), timeout)
	for _, other := range l.closed {
		if last >= start+giveUpAfter || other.covered.first > last+maxGap {
			break
		}
		follows := other.covered.first > start && other.covered.first > last-maxGap
		mixed := log.disordered && other.disordered && log.endedElsewhere > 0
		if other.source != log.source || other.covered.last <= last || !follows && !mixed {
			continue
		}
		if gap := (facts.Silence{From: last, Until: other.covered.first}); gap.Length() > clock.Second && last <= start+timeout {
			facts.SetSilence(request, longer(facts.SilenceAfter(request), gap))
		}
		last = other.covered.last
	}
	return last
}
