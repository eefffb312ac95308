package join

import (
	"math"
	"strings"

	"github.com/log2span/log2span/converter/internal/clock"
	"github.com/log2span/log2span/converter/tree"
)

// maxOverrun is how long etcd may go on with a call that its caller gave up.
const maxOverrun = 50 * clock.Milli

// A crowd is how many other calls look like one, which says how often chance
// alone would give the same fit.
type crowd struct {
	starts float64 // a millisecond, of calls of its kind that a slot cannot tell from it
	ends   float64 // the chance, a millisecond, that such a call ends when it does
}

// score returns the log of the odds that w was called in s, and the evidence.
// ok is false if it cannot have been. etcd's clock is ahead by offset.
func score(w *work, s *slot, offset int64, c crowd) (odds float64, evidence string, ok bool) {
	start, end := w.span.Start.At-offset, w.span.End.At-offset
	if w.ops&s.ops == 0 || w.span.Start.Max-offset < s.start.Min-doubt(offset) || w.span.End.Min-offset > s.end.Max+maxOverrun {
		return 0, "", false
	}
	evidence, rate := "op+time", c.starts
	if w.key != "" && s.key.text != "" {
		if !s.key.fits(w) {
			return 0, "", false
		}
		evidence = "key+time"
		if s.key.scope == unnamed {
			rate *= 4
		}
	} else if w.key != "" {
		rate *= 16 // the crowd was counted by a key that the block does not show
	}
	ratio, more := details(w, s)
	if ratio == 0 {
		return 0, "", false
	}
	length := float64(s.end.At-s.start.At) / float64(clock.Milli)
	ratio *= lagDensity(start-s.start.At, s.start, s.single, length) / rate
	if w.span.End.Min-offset > s.end.Max+doubt(offset) {
		ratio *= overrunDensity(w) / c.ends
	} else {
		ratio *= lagDensity(s.end.At-end, s.end, s.single, length) / c.ends
	}
	if !s.certain {
		ratio /= 3
	}
	return math.Log(ratio), evidence + more, true
}

// lagDensity returns the chance, a millisecond, that etcd's work lies that far
// inside an edge of its slot. Most lags are the network and the rounding; some
// are a busy scheduler; the rest are a process that stood still, or other work
// in the same slot, and can be anything.
func lagDensity(lag int64, edge tree.Time, single bool, length float64) float64 {
	near, busy, anywhere := 0.72, 0.18, 0.10
	if !single {
		near, busy, anywhere = 0.55, 0.20, 0.25
	}
	ms := float64(lag) / float64(clock.Milli)
	if ms < -1-float64(min(edge.Uncertainty(), 1500000))/float64(clock.Milli) {
		near, busy = 0, 0
	}
	ms = math.Abs(ms - 0.4)
	return near*math.Exp(-ms/1.0)/2 + busy*math.Exp(-ms/12)/12 + anywhere/max(length, 100)
}

// overrunDensity is lagDensity for work that outlasted its slot, as only a call
// that was given up does.
func overrunDensity(w *work) float64 {
	if w.span.Error != "" {
		return 0.02
	}
	return 1e-5
}

// details returns by what factor the rest of the evidence changes the odds,
// and its name if it counts for the pair.
func details(w *work, s *slot) (ratio float64, evidence string) {
	const unlikely = 0.02
	if s.outcome != eitherOutcome && w.outcome != eitherOutcome && s.outcome != w.outcome {
		return unlikely, ""
	}
	if w.ops != opRead || s.span.Field("limit") == "" {
		// Only a list sets a limit, but a cached Get does too.
		return 1, ""
	}
	ratio = 1
	if limit, asked := number(w.request, "limit:"), clock.Number(s.span.Field("limit")); w.request != "" && w.rangeEnd != "" {
		firstPage := strings.HasSuffix(w.key, "/")
		switch {
		case limit == asked && limit != 0:
			ratio, evidence = 2, "+limit"
		case limit != asked && (firstPage || limit < asked || asked == 0):
			return 0, "" // only later pages of a filtered list raise the limit
		}
	}
	if w.rangeEnd != "" && s.span.Field("continue") != "" {
		switch revision, start := continuation(s.span.Field("continue")); {
		case start == "":
		case strings.HasSuffix(w.key, "/"), w.request != "" && revision != "" && digits(w.request, "revision:") != revision:
			return 0, ""
		case strings.HasSuffix(w.key, start):
			ratio, evidence = 20, "+continue"
		}
	}
	return ratio, evidence
}
