package join

import (
	"time"

	"github.com/zeebo/xxh3"

	"github.com/log2span/log2span/converter/internal/clock"
)

// zoneSamples finds logs that miss each other by a whole zone offset. Those are
// never in the window together, so both sides keep a small sample of calls, by
// key and by time within the quarter hour. Each cell keeps the lowest hash it
// is offered, which makes the two sides keep the same calls.
type zoneSamples struct {
	cells [2]*[512]sample // the apiserver's, etcd's
	waits int
	votes map[int64]int
}

type sample struct {
	hash          uint64
	end, duration int64
}

const (
	quarter = 15 * clock.Minute
	// maxShift allows for a zone given with the wrong sign. The same time on another day is no zone.
	maxShift = 22 * clock.Hour
	// minSampled leaves out the etcd traces whose callers printed nothing.
	minSampled = 450 * clock.Milli
)

func (z *zoneSamples) noteWait(s *wait) {
	if s.key.scope == object && s.end.At-s.start.At >= minSampled {
		z.waits++
		z.note(0, s.key.text, s.end.At, s.end.At-s.start.At)
	}
}

func (z *zoneSamples) noteCall(e *entry) {
	if root := e.t.Root; int64(root.Duration()) >= minSampled {
		z.note(1, e.t.Request.Key, root.End.At, int64(root.Duration()))
	}
}

func (z *zoneSamples) note(side int, key string, end, duration int64) {
	if key == "" {
		return
	}
	if z.cells[side] == nil {
		z.cells[side] = new([512]sample)
	}
	hash := xxh3.HashStringSeed(lastName(key), uint64(end%quarter/(2*clock.Second))) | 1<<63
	cell := hash % uint64(len(z.cells[side]))
	if kept := &z.cells[side][cell]; kept.hash == 0 || hash < kept.hash {
		*kept = sample{hash, end, duration}
	}
	if z.cells[1-side] == nil {
		return
	}
	other := z.cells[1-side][cell]
	shift := int64(time.Duration(end - other.end).Round(time.Duration(quarter)))
	if side == 1 {
		shift = -shift
	}
	if other.hash == hash && clock.Abs(other.duration-duration) < voteTolerance && clock.Abs(shift) <= maxShift {
		if z.votes == nil {
			z.votes = map[int64]int{}
		}
		z.votes[shift]++
	}
}

// ZoneShift returns how far the apiserver's times are ahead of etcd's, if that
// is a whole zone offset, and else 0.
func (w *Window) ZoneShift() int64 {
	var best int64
	votes := w.zones.votes
	for shift, n := range votes {
		if n > votes[best] || (n == votes[best] && best != 0 && shift < best) {
			best = shift
		}
	}
	if n := votes[best]; n < 3 && 2*n < w.zones.waits {
		return 0
	}
	return best
}
