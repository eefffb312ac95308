package totals

import (
	"cmp"
	"math/rand/v2"
	"testing"
	"time"
)

func TestCounterKeepsItsBound(t *testing.T) {
	random := rand.New(rand.NewPCG(2, 2))
	zipf := rand.NewZipf(random, 1.1, 1, 1e6)
	var c counter[uint64, struct{}]
	var sum time.Duration
	exact := map[uint64]time.Duration{}
	for range 100_000 {
		key, d := zipf.Uint64(), time.Duration(random.Int64N(1000))
		exact[key], sum = exact[key]+d, sum+d
		c.add(key, d, maxNames)
	}
	if len(c.byKey) > maxNames || c.lost == 0 || c.lost > sum/(maxNames/2) {
		t.Errorf("%d keys, and up to %v of %v lost", len(c.byKey), c.lost, sum)
	}
	for key, want := range exact {
		got := cmp.Or(c.byKey[key], &count[uint64, struct{}]{missed: c.lost})
		if want < got.time || want > got.time+got.missed {
			t.Fatalf("%d has %v with an error of %v, want %v", key, got.time, got.missed, want)
		}
	}
}
