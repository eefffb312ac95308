package tally

import (
	"iter"
	"math"
	"slices"
	"time"

	"github.com/DataDog/sketches-go/ddsketch"
	"github.com/DataDog/sketches-go/ddsketch/mapping"
	"github.com/DataDog/sketches-go/ddsketch/store"
)

const (
	// accuracy keeps a percentile within 1%, with room for rounding.
	accuracy = 0.0099
	// maxExact durations are kept as they are, since a sketch of so few would be larger.
	maxExact = 128
)

var bins, _ = mapping.NewCubicallyInterpolatedMapping(accuracy) // it fails only for an accuracy outside (0, 1)

// A Latency is a distribution of durations. Its zero value is empty. A copy shares its memory: use Merge for one of its own.
type Latency struct {
	// Timed counts the durations, and Busy is their sum.
	Timed     int64
	Busy, Max time.Duration

	exact  []time.Duration
	sketch *ddsketch.DDSketch
}

// Add takes a duration that is not negative.
func (l *Latency) Add(took time.Duration) {
	l.Timed++
	l.Busy += took
	l.Max = max(l.Max, took)
	l.keep(took)
}

func (l *Latency) keep(took time.Duration) {
	if l.sketch == nil && len(l.exact) < maxExact {
		l.exact = append(l.exact, took)
		return
	}
	l.startSketch()
	_ = l.sketch.Add(float64(took)) // every duration is in its range
}

func (l *Latency) startSketch() {
	if l.sketch != nil {
		return
	}
	l.sketch = ddsketch.NewDDSketchFromStoreProvider(bins, store.BufferedPaginatedStoreConstructor)
	for _, took := range l.exact {
		l.keep(took)
	}
	l.exact = nil
}

// Merge adds other to l.
func (l *Latency) Merge(other *Latency) {
	l.Timed += other.Timed
	l.Busy += other.Busy
	l.Max = max(l.Max, other.Max)
	for _, took := range other.exact {
		l.keep(took)
	}
	if other.sketch != nil {
		l.startSketch()
		_ = l.sketch.MergeWith(other.sketch) // all have the same bins
	}
}

// Quantile returns, within 1%, the least duration that the share q of all do not exceed. It returns 0 if there is none.
func (l *Latency) Quantile(q float64) time.Duration {
	const rounding = 1e-9 // of the product, which must not lift a whole number to the next
	rank := max(1, int64(math.Ceil(q*float64(l.Timed)-rounding)))
	switch {
	case rank >= l.Timed:
		return l.Max
	case l.sketch == nil:
		slices.Sort(l.exact)
		return l.exact[rank-1]
	}
	// The sketch counts ranks from 0, and rounds them down.
	value, _ := l.sketch.GetValueAtQuantile((float64(rank) - 0.5) / float64(l.Timed-1)) // it is not empty
	return min(time.Duration(math.Round(value)), l.Max)
}

// All yields the durations, each within 1%, and how often each occurs, in no fixed order.
func (l *Latency) All() iter.Seq2[time.Duration, int64] {
	return func(yield func(time.Duration, int64) bool) {
		for _, took := range l.exact {
			if !yield(took, 1) {
				return
			}
		}
		if l.sketch != nil {
			l.sketch.ForEach(func(value, count float64) (stop bool) { return !yield(time.Duration(value), int64(count)) })
		}
	}
}
