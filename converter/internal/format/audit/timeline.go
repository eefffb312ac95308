package audit

import (
	"maps"

	"github.com/log2span/log2span/converter/internal/clock"
	"github.com/log2span/log2span/converter/tree"
)

const (
	// maxJitter is the disorder that still counts as order. Real logs have milliseconds of it.
	maxJitter = 2 * clock.Second
	// maxStepBack is the disorder that the wait for a request's end allows for.
	maxStepBack = clock.Minute
	// Events of this many seconds do not follow in order by chance.
	steadySeconds = 32
	// longestSilence outlasts the kubelet's longest wait before a restart, which is 5 minutes.
	longestSilence = 10 * clock.Minute
	// maxSeconds bounds the seconds that a timeline remembers.
	maxSeconds = 16 << 10
)

// A way is how events reach a reader. Each keeps the order of the log, but the
// screened events of a run of lines come after its parsed ones.
type way int

const (
	parsed way = iota
	screened
)

// A timeline knows when a log has events, and whether they come in order.
type timeline struct {
	covered period
	// seconds has the time of the last event in each second.
	seconds map[int64]int64
	// peaks are the latest times since the log last stepped back, which was to the time since.
	peaks                   [2]int64
	since                   int64
	disordered, steppedBack bool
	// steps counts the seconds with events that have followed in order.
	steps int
}

func (t *timeline) stepsBack(at int64, by way) bool { return at < t.peaks[by]-maxStepBack }

func (t *timeline) note(at int64, by way) {
	second := at / clock.Second
	t.disordered = t.disordered || at < t.peaks[by]-maxJitter
	if t.stepsBack(at, by) {
		t.peaks, t.since, t.steppedBack, t.steps = [2]int64{at, at}, at, true, 0
	} else if second > t.now()/clock.Second {
		t.steps++
	}
	t.peaks[by] = max(t.peaks[by], at)
	t.covered.extend(instant(at))
	if t.seconds == nil {
		t.seconds = map[int64]int64{}
	}
	t.seconds[second] = max(t.seconds[second], at)
}

func (t *timeline) now() int64 { return max(t.peaks[parsed], t.peaks[screened]) }

func (t *timeline) steady() bool { return t.steps >= steadySeconds }

// ranOnFor reports whether the log has gone on in order for that long after a time.
func (t *timeline) ranOnFor(length, after int64) bool {
	return (!t.steppedBack || t.steady()) && t.now()-max(after, t.since) > length
}

// forgetFar forgets the seconds that are far from where the log is, which may run either way.
func (t *timeline) forgetFar() {
	now := t.now()
	maps.DeleteFunc(t.seconds, func(_, at int64) bool { return clock.Abs(at-now) > 2*longestSilence })
}

// silenceAfter returns the longest silence that began within the timeout of a request.
// It ends at the last event of the next second that has any.
func (t *timeline) silenceAfter(start int64) (longest tree.Silence) {
	from := t.seconds[start/clock.Second]
	for second := start/clock.Second + 1; from != 0 && from <= start+timeout; second++ {
		at, found := t.seconds[second]
		if !found && second*clock.Second > min(start+longestSilence, t.covered.last) {
			if t.covered.last > from {
				longest = tree.Silence{From: from, Until: start + longestSilence}
			}
			break
		}
		if found {
			if second > from/clock.Second+1 && at-from > longest.Length() {
				longest = tree.Silence{From: from, Until: at}
			}
			from = at
		}
	}
	return longest
}
