package tally

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
	"time"
)

func TestPercentilesAreWithinOnePercentHoweverTheyAreMerged(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for _, n := range []int{1, 2, 100, maxExact, maxExact + 1, 300, 20_000} {
		var whole, merged Latency
		parts, all := make([]Latency, 7), make([]time.Duration, n)
		for i := range all {
			all[i] = time.Duration((math.Exp(r.Float64()*18)-1)/2) * time.Microsecond // from 0 to half a minute
			whole.Add(all[i])
			parts[r.IntN(1+r.IntN(len(parts)))].Add(all[i])
		}
		for i := range parts {
			merged.Merge(&parts[i])
		}
		slices.Sort(all)
		for percent := 1; percent <= 100; percent++ {
			got, want := merged.Quantile(float64(percent)/100), all[(n*percent+99)/100-1]
			if (got-want).Abs() > want/100 || got != whole.Quantile(float64(percent)/100) {
				t.Errorf("p%d of %d is %v, want %v", percent, n, got, want)
			}
		}
		counted := int64(0)
		for _, times := range merged.All() {
			counted += times
		}
		if counted != int64(n) || merged.Timed != int64(n) || merged.Busy != whole.Busy {
			t.Errorf("of %d durations, %d are yielded and %d counted", n, counted, merged.Timed)
		}
	}
}
