package join

import (
	"cmp"
	"math"
	"strings"
	"time"

	"github.com/log2span/log2span/converter/internal/clock"
	"github.com/log2span/log2span/converter/tree"
	"github.com/log2span/log2span/internal/kube"
)

// maxOverrun is how long etcd may go on with a call that its caller gave up.
const maxOverrun = 50 * clock.Milli

// blockThreshold is how long a request lasts before the apiserver prints its block.
const blockThreshold = 500 * clock.Milli

// The rates, a millisecond, of other calls where the log shows none nearby.
const (
	keyedRate   = 0.02 / 1000 // for one key
	unkeyedRate = 1.0 / 1000
)

// A crowd says how often chance alone would put a call like this one in a wait.
type crowd struct {
	rate     float64 // of calls, a millisecond, that a wait could not tell from it
	nearby   float64 // the same, for a wait that shows the collection but not the name
	released bool    // it ended together with others, as when a stall is over
}

// A lagShape is a distribution of the time between an edge of a wait and the
// same edge of its call. Most lags are the network and rounding, but a busy
// scheduler gives a long tail, and a frozen process or another call in the
// same wait can give any lag at all.
type lagShape struct {
	scale, tail float64 // of a Lomax distribution, in milliseconds
}

var (
	startLag = lagShape{scale: 2, tail: 0.8}
	// The answers that a stall releases at once queue in the apiserver.
	endLag = lagShape{scale: 6, tail: 0.9}
)

// density returns the chance, a millisecond, of that lag in a wait of that length.
func (l lagShape) density(lag, length float64, single bool) float64 {
	anywhere := 0.15
	if !single {
		anywhere = 0.35
	}
	// math.Pow takes three times as long.
	return (1-anywhere)*l.tail/l.scale*math.Exp((-l.tail-1)*math.Log(1+math.Abs(lag)/l.scale)) + anywhere/length
}

func milliseconds(d int64) float64 { return float64(d) / float64(clock.Milli) }

// score returns the log of the odds that w was called in s, against its being
// some other call that fell there, and the evidence. ok is false if it cannot
// have been. etcd's clock is ahead by offset.
// The weights were chosen with the recordings of 1.30 and 1.34 in testdata/truth in view.
func score(w *call, s *wait, offset int64, c crowd) (odds float64, evidence string, ok bool) {
	if w.ops&s.ops == 0 || w.span.Start.Max-offset < s.start.Min-doubt(offset) || w.span.End.Min-offset > s.end.Max+maxOverrun {
		return 0, "", false
	}
	evidence, rate := "op+time", c.rate
	switch {
	case w.key == "":
	case s.key.text == "":
		rate = max(rate, unkeyedRate) // the crowd was counted by a key that the block does not show
	case !s.key.fits(w):
		return 0, "", false
	case s.key.scope == unnamed:
		evidence, rate = "key+time", c.nearby
	default:
		evidence = "key+time"
	}
	ratio, more := details(w, s)
	if s.span.Kind == tree.KindAPI {
		factor, shown := requestDetails(w, s.entry.t)
		ratio, more = ratio*factor, cmp.Or(more, shown)
	}
	if ratio == 0 {
		return 0, "", false
	}
	if w.keyByRevision && s.key.text != "" {
		more = "+revision"
	}
	length := max(100, milliseconds(s.end.At-s.start.At))
	ratio *= startLag.density(milliseconds(w.span.Start.At-offset-s.start.At), length, s.single) / rate

	lag := milliseconds(s.end.At - (w.span.End.At - offset))
	ends, byChance := endLag.density(lag, length, s.single), 2/length
	if c.released {
		// Every call that a stall held ends then, whoever made it.
		byChance = byChance/2 + lagShape{scale: 4 * endLag.scale, tail: endLag.tail}.density(lag, length, true)/2
	}
	if w.span.End.Min-offset > s.end.Max+doubt(offset) {
		ends = overrunDensity(w)
	}
	return math.Log(ratio * ends / byChance * priorOdds(w, s) * affinity(w, s)), evidence + more, true
}

// priorOdds weighs what it would take for w and s not to belong together. A
// wait that surely called etcd would need its trace to be missing, and a call
// over the apiserver's threshold would need its block to be. Both are rare if
// the logs are whole, and usual if they are those of a part of the cluster.
func priorOdds(w *call, s *wait) float64 {
	odds := 1.0
	switch traced := s.entry.source.seen.level(); {
	case traced == hardlyAny:
		return 0.02
	case traced == some:
		return odds
	case s.certain && s.single:
		odds = 10
	case s.certain:
		odds = 3
	}
	if int64(w.span.Duration()) >= blockThreshold && w.entry.source.seen.level() == most {
		odds *= 10
	}
	return odds
}

// affinity weighs down a member that an apiserver is not seen to call, as when each calls only its node's.
func affinity(w *call, s *wait) float64 {
	const enough = 12 // calls to other members
	apiserver, joined := s.entry.source, 0
	for _, p := range apiserver.pairs {
		if p.member == w.entry.source && p.joined > 0 {
			return 1
		}
		joined += p.joined
	}
	if joined >= enough {
		return 0.1
	}
	return 1
}

// requestDetails is details for what only an audit event shows.
func requestDetails(w *call, request *tree.Trace) (ratio float64, evidence string) {
	audit := request.Request.Audit
	// An update compares against the revision that its client last saw.
	if request.Root.Role == kube.Update && audit.Revision != 0 && (w.compared != 0 || w.ops == opCreate) {
		if audit.Revision == w.compared {
			return 10, "+revision"
		}
		return 0.1, "" // the apiserver may have tried its cache's first
	}
	// The etcd layer is the sum of a request's reads, where a request has layers at all.
	if audit.Annotated && w.ops == opRead && audit.Layer(kube.LayerEtcd) < w.span.Duration()-time.Millisecond {
		return 0, ""
	}
	return 1, ""
}

// overrunDensity is the density of the lag for a call that outlasted its wait, as only a call
// that was given up does.
func overrunDensity(w *call) float64 {
	if w.span.Error != "" {
		return 0.02
	}
	return 1e-5
}

// details returns by what factor the rest of the evidence changes the odds,
// and its name if it counts for the pair.
func details(w *call, s *wait) (ratio float64, evidence string) {
	switch {
	case s.outcome == notStored && w.outcome == stored:
		return 0.01, "" // a write that worked is not tried again
	case s.outcome == stored && w.outcome == notStored:
		return 0.2, "" // the retry may have been too short to print, or the request failed
	}
	asked := s.span.Call
	if w.ops != opRead || w.RangeEnd == "" || asked == nil || !asked.HasLimit {
		// Only a list sets a limit, but a cached Get does too.
		return 1, ""
	}
	ratio = 1
	firstPage := strings.HasSuffix(w.key, "/")
	switch {
	case !w.HasLimit: // no line has the request
	case w.Limit == asked.Limit && w.Limit != 0:
		ratio, evidence = 2, "+limit"
	case w.Limit != asked.Limit && (firstPage || w.Limit < asked.Limit || asked.Limit == 0):
		return 0, "" // only later pages of a filtered list raise the limit
	}
	switch {
	case asked.Continue == "":
	case firstPage, w.HasLimit && asked.Revision != 0 && w.Revision != asked.Revision:
		return 0, ""
	case strings.HasSuffix(w.key, asked.Continue):
		ratio, evidence = 20, "+continue"
	}
	return ratio, evidence
}
