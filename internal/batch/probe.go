package batch

import (
	"math"
	"slices"

	"github.com/log2span/log2span/converter"
	"github.com/log2span/log2span/converter/tree"
)

// goesBack reports whether samples of the input show its time going backwards,
// as in several logs one after another. That must be known before the first
// trace is merged, and the jump may be gigabytes further on.
func (in *input) goesBack() bool {
	peak := int64(math.MinInt64 + slack)
	for text := range in.Samples() {
		var ends []int64
		p := converter.NewParser(converter.Config{Location: in.run.Location, Warn: func(converter.Problem) {}},
			func(t *tree.Trace) { ends = append(ends, t.Root.End.At) })
		_, _ = p.Write(text)
		_ = p.Close()
		if len(ends) == 0 {
			continue
		}
		slices.Sort(ends)
		median := ends[len(ends)/2]
		if median < peak-int64(slack) {
			return true
		}
		peak = max(peak, median)
	}
	return false
}
