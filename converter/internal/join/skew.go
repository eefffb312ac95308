package join

import (
	"cmp"
	"slices"
	"time"

	"github.com/log2span/log2span/converter/internal/clock"
	"github.com/log2span/log2span/converter/tree"
)

const (
	// A wait and a call of the same key vote for an offset if their lengths
	// agree this well, and votes agree if they are this close.
	voteTolerance = 4 * clock.Milli
	maxVotes      = 64
	// maxVoters is how many waits of one apiserver vote in a second.
	maxVoters = 16
	// maxCompared bounds the traces that all voters of one second look at.
	maxCompared = 32 << 10
	maxSources  = 4096
	maxPairs    = 256
)

// A source is one process's log, and so one clock.
type source struct {
	name  string
	pairs []*pair // with each process of the other kind
	// seen is how many of its slow calls the other kind of log shows too.
	seen coverage

	second int64 // of the last vote, and the votes in it
	voters int
}

type sources struct {
	all      map[tree.Process]*source
	members  int   // etcd sources
	second   int64 // of the latest vote, and the traces compared in it
	compared int
	pairs    []*pair
}

func (s *sources) of(t *tree.Trace) *source {
	key := t.Process()
	found := s.all[key]
	if found == nil {
		if s.all == nil || len(s.all) >= maxSources {
			s.all = map[tree.Process]*source{}
		}
		found = &source{name: t.Origin.Log}
		if where := cmp.Or(t.Source.Pod, t.Source.Host, t.Source.Container); where != "" {
			found.name += " (" + where + ")"
		}
		s.all[key] = found
		if t.Emitter == tree.Etcd {
			s.members++
		}
	}
	return found
}

// A pair is what is known of an etcd member's clock against an apiserver's.
type pair struct {
	apiserver, member *source
	votes             []vote // the latest
	waits             int    // that had a call of their key nearby
	joined            int

	measured int64
	support  int // votes that agreed on it, over all time
}

// A vote is the range of offsets at which a call lies inside a wait.
type vote struct{ least, most int64 }

func (v vote) middle() int64 { return v.least + (v.most-v.least)/2 }

func (s *source) pairWith(apiserver *source) *pair {
	for _, p := range s.pairs {
		if p.apiserver == apiserver {
			return p
		}
	}
	return nil
}

func (s *source) pair(apiserver *source, w *Window) *pair {
	p := s.pairWith(apiserver)
	if p == nil {
		p = &pair{apiserver: apiserver, member: s}
		s.pairs = append(s.pairs[max(0, len(s.pairs)-maxPairs):], p)
		w.sources.pairs = append(w.sources.pairs[max(0, len(w.sources.pairs)-maxPairs):], p)
		apiserver.pairs = append(apiserver.pairs[max(0, len(apiserver.pairs)-maxPairs):], p)
	}
	return p
}

func (s *source) bestPair() *pair {
	if len(s.pairs) == 0 {
		return nil
	}
	return slices.MaxFunc(s.pairs, func(a, b *pair) int { return cmp.Compare(a.support, b.support) })
}

func (s *source) offsetRange() (least, most int64) {
	for _, p := range s.pairs {
		least, most = min(least, p.measured), max(most, p.measured)
	}
	return least, most
}

// offset returns etcd's clock minus the apiserver's: 0 until the votes say otherwise.
func (p *pair) offset() int64 {
	if p == nil {
		return 0
	}
	return p.measured
}

// vote measures the clocks with a wait that surely called etcd. If just one call nearby has its key and its length, their times give an offset.
func (w *Window) vote(s *wait) {
	apiserver := s.entry.source
	if second := s.end.At / clock.Second; second != apiserver.second {
		apiserver.second, apiserver.voters = second, 0
	}
	limit := maxVoters
	if p := apiserver.bestPair(); p != nil && p.support > maxVotes {
		limit = 2 // enough to follow a clock that drifts
	}
	apiserver.voters++
	if apiserver.voters > limit || w.sources.members == 0 {
		return
	}
	if second := s.end.At / clock.Second; second > w.sources.second || second < w.sources.second-w.skew/clock.Second-1 {
		w.sources.second, w.sources.compared = second, 0
	}
	if w.sources.compared > maxCompared {
		return
	}
	around := w.queue[w.firstAfter(s.end.At-w.skew):w.firstAfter(s.end.At+w.skew)]
	w.sources.compared += len(around)
	var found *call
	var nearby []*source
	matches, covered, traced := 0, false, false
	for _, e := range around {
		if e.t == nil || !e.isEtcd {
			continue
		}
		call := callOf(e)
		covered = true
		if call.ops&s.ops == 0 || call.key == "" || call.applied || !s.key.fits(call) {
			continue
		}
		if !slices.Contains(nearby, e.source) {
			nearby = append(nearby, e.source)
		}
		offset := e.source.pairWith(apiserver).offset()
		traced = traced || (call.span.Start.Max-offset >= s.start.Min-offsetError && call.span.End.Min-offset <= s.end.Max+offsetError)
		if spare := (s.end.At - s.start.At) - int64(call.span.Duration()); spare > -clock.Milli && spare < voteTolerance {
			found, matches = call, matches+1
		}
	}
	for _, member := range nearby {
		member.pair(apiserver, w).waits++
	}
	// Where etcd's log has nothing at all, it may just not reach this far.
	if covered && s.certain {
		apiserver.seen.add(traced)
	}
	if matches == 1 {
		// An estimated end counts as printed, or its bound would make the vote say nothing.
		found.entry.source.pair(apiserver, w).add(vote{
			least: found.span.End.Min - min(s.end.Max, s.end.At+clock.Milli),
			most:  found.span.Start.Max - s.start.Min,
		})
	}
}

// add counts a vote and measures the offset again. Unrelated logs cast stray
// votes, so most must agree; and one or two decide only in a log so short that
// they are most of what could have been cast.
func (p *pair) add(v vote) {
	p.votes = append(p.votes[max(0, len(p.votes)-maxVotes+1):], v)
	middles := make([]int64, 0, maxVotes)
	for _, v := range p.votes {
		middles = append(middles, v.middle())
	}
	slices.Sort(middles)
	median := middles[len(middles)/2]
	agreeing, allowZero := 0, 0
	for _, other := range p.votes {
		if clock.Abs(other.middle()-median) <= voteTolerance/2 {
			agreeing++
			if other.least <= 0 && other.most >= 0 {
				allowZero++
			}
		}
	}
	switch {
	case 2*agreeing > len(p.votes) && (agreeing >= 3 || 2*agreeing >= p.waits):
		p.support = max(p.support+1, agreeing)
		p.measured = median
		if 10*allowZero >= 9*agreeing {
			p.measured = 0 // one clock explains it
		}
	case p.support < 3:
		p.measured, p.support = 0, 0
	}
}

// An Offset is the measured difference between two logs' clocks.
type Offset struct {
	APIServer, Etcd string
	Offset          time.Duration
	Pairs           int
}

// Offsets returns the offsets that have been measured and used.
func (w *Window) Offsets() []Offset {
	var offsets []Offset
	for _, p := range w.sources.pairs {
		if p.support > 0 && p.joined > 0 {
			offsets = append(offsets, Offset{p.apiserver.name, p.member.name, time.Duration(p.measured).Round(100 * time.Microsecond), p.support})
		}
	}
	return offsets
}
