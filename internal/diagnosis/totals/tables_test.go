package totals

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
	"time"
)

func TestPercentilesKeepTheirAccuracy(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for _, n := range []int{1, 2, 7, 100, 101, 20_000} {
		row, values := latencies{}.row("", ""), make([]int64, n)
		for i := range values {
			values[i] = int64(1e6 * math.Exp(random.Float64()*12))
			row.add(values[i])
		}
		slices.Sort(values)
		for _, p := range []int{50, 99} {
			want := float64(values[int(math.Ceil(float64(n*p)/100))-1])
			if got := float64(row.percentile(p)); math.Abs(got-want) > accuracy*want+1 {
				t.Errorf("p%d of %d is %v, want %v", p, n, got, want)
			}
		}
	}
}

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
