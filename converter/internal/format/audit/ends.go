package audit

import (
	"math"
	"math/bits"
	"slices"
)

// A period is a closed interval of time. Its zero value is empty.
type period struct{ first, last int64 }

var always = period{math.MinInt64, math.MaxInt64}

func instant(at int64) period { return period{at, at} }

func (p period) overlaps(other period) bool {
	return p != period{} && p.first <= other.last && other.first <= p.last
}

func (p *period) extend(other period) {
	if *p == (period{}) {
		*p = other
	} else if other != (period{}) {
		*p = period{min(p.first, other.first), max(p.last, other.last)}
	}
}

// An endSet remembers the keys of the latest requests that ended, in two
// generations, and when those began that it has forgotten.
type endSet struct {
	limit             int // of one generation
	current, previous generation
	forgotten         period
}

// A generation lists keys as they come. Every request of a log is added, on one
// goroutine, and in a log that is in order only the last few are ever searched.
// So the keys are indexed only when a search goes far back.
type generation struct {
	keys  []uint64
	began period
	// peaks has, for each block of keys, the latest start in it or before it.
	peaks []int64
	// index is a hash table of the first indexed keys. 0 is free, and so is at least half of it.
	index   []uint64
	indexed int
}

const (
	blockKeys = 64
	// maxScan is how many keys are searched one by one.
	maxScan = 512
)

func (g *generation) add(began period, keys []uint64) {
	g.keys = append(g.keys, keys...)
	g.began.extend(began)
	g.peaks = g.peaks[:(len(g.keys)-len(keys))/blockKeys]
	for len(g.peaks)*blockKeys < len(g.keys) {
		g.peaks = append(g.peaks, g.began.last)
	}
}

func (g *generation) has(key uint64, began period) bool {
	if !g.began.overlaps(began) {
		return false
	}
	block, _ := slices.BinarySearch(g.peaks, began.first)
	if candidates := g.keys[block*blockKeys:]; len(candidates) <= maxScan {
		return slices.Contains(candidates, key)
	}
	if len(g.index) < 2*len(g.keys) {
		g.index, g.indexed = make([]uint64, 1<<bits.Len(uint(2*len(g.keys)-1))), 0
	}
	for _, next := range g.keys[g.indexed:] {
		*g.slot(next) = next
	}
	g.indexed = len(g.keys)
	return *g.slot(key) == key
}

// slot returns where a key is in the index, or else where it belongs. Keys are hashes already.
func (g *generation) slot(key uint64) *uint64 {
	mask := uint64(len(g.index) - 1)
	i := key & mask
	for g.index[i] != 0 && g.index[i] != key {
		i = (i + 1) & mask
	}
	return &g.index[i]
}

// has reports whether the set has the key of a request that began in a period.
func (s *endSet) has(key uint64, began period) bool {
	return s.current.has(key, began) || s.previous.has(key, began)
}

// add takes the keys of requests that began in a period.
func (s *endSet) add(began period, keys ...uint64) {
	for len(keys) > 0 {
		if len(s.current.keys) == s.limit {
			s.forgotten.extend(s.previous.began)
			s.previous, s.current = s.current, generation{keys: s.previous.keys[:0], peaks: s.previous.peaks[:0]}
		}
		n := min(len(keys), s.limit-len(s.current.keys))
		if len(s.current.keys) > s.limit/16 { // growing step by step would leave several times as much garbage
			s.current.keys = slices.Grow(s.current.keys, s.limit-len(s.current.keys))
		}
		s.current.add(began, keys[:n])
		keys = keys[n:]
	}
}

// addAll takes what another set knows.
func (s *endSet) addAll(other *endSet) {
	s.add(other.previous.began, other.previous.keys...)
	s.add(other.current.began, other.current.keys...)
	s.forgotten.extend(other.forgotten)
}
