package roster

import (
	"cmp"
	"slices"
	"time"

	"github.com/log2span/log2span/converter/tree"
)

// The members of a cluster count revisions together. So two logs that name no
// member still show whether they are of one cluster, if they cover the same time.
const (
	// maxReadings are kept of a log, spread over all of it.
	maxReadings = 64
	// clockSlack allows for two members' clocks, and for one applying an entry later than the other.
	clockSlack = int64(2 * time.Second)
	// minAgreeing readings of one log must fit between those of the other.
	minAgreeing = 6
	// maxLag is how many revisions a member can be behind. Further back, etcd refuses requests or sends a snapshot.
	maxLag = 5000
)

// A reading is the revision that a member had at a time.
type reading struct{ at, revision int64 }

type revisions struct {
	readings []reading
	// One in 1<<thinned readings is kept.
	seen, thinned int
}

// note reports whether it kept a reading.
func (r *revisions) note(t *tree.Trace) bool {
	revision := t.Main().Call.Answered
	if revision <= 0 || t.ZoneAssumed {
		return false
	}
	if r.seen++; (r.seen-1)%(1<<r.thinned) != 0 {
		return false
	}
	if len(r.readings) == maxReadings {
		for i := range maxReadings / 2 {
			r.readings[i] = r.readings[2*i]
		}
		r.readings, r.thinned = r.readings[:maxReadings/2], r.thinned+1
	}
	r.readings = append(r.readings, reading{t.Root.End.At, revision})
	return true
}

// A history is the readings of a log in order of time, with their range.
type history struct {
	readings        []reading
	times           period
	lowest, highest int64
}

func (r *revisions) history() (h history) {
	h.readings = slices.SortedFunc(slices.Values(r.readings), func(a, b reading) int { return cmp.Compare(a.at, b.at) })
	for _, one := range h.readings {
		h.times.add(one.at)
		h.lowest, h.highest = min(cmp.Or(h.lowest, one.revision), one.revision), max(h.highest, one.revision)
	}
	return h
}

// contradicts reports whether two logs of the same time have revisions too far apart for one cluster.
func (h history) contradicts(other history) bool {
	return len(h.readings) > 0 && len(other.readings) > 0 && h.times.gap(other.times) <= 0 &&
		max(h.lowest, other.lowest)-min(h.highest, other.highest) > maxLag
}

// agrees reports whether the revisions of two logs rise as one count.
func (h history) agrees(other history) bool {
	if h.times.gap(other.times) >= 0 || max(h.lowest, other.lowest) > min(h.highest, other.highest) {
		return false
	}
	fit, misfit := h.between(other)
	moreFit, moreMisfit := other.between(h)
	// A member that has just been cut off answers with an old revision.
	return fit+moreFit >= minAgreeing && 20*(misfit+moreMisfit) <= fit+moreFit
}

// between counts the readings that do, and do not, lie between the other's readings before and after them.
func (h history) between(other history) (fit, misfit int) {
	byTime := func(r reading, at int64) int { return cmp.Compare(r.at, at) }
	for _, r := range h.readings {
		before, _ := slices.BinarySearchFunc(other.readings, r.at-clockSlack, byTime)
		after, _ := slices.BinarySearchFunc(other.readings, r.at+clockSlack, byTime)
		switch {
		case before == 0 || after == len(other.readings):
		case other.readings[before-1].revision <= r.revision && r.revision <= other.readings[after].revision:
			fit++
		default:
			misfit++
		}
	}
	return fit, misfit
}
