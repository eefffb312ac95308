package text

import (
	"math"
	"slices"
	"strconv"
)

// Chart draws each of some values, which are not negative, as one character. Only 0 is drawn as none.
func Chart[N ~int | ~int64](values []N, none rune) string {
	bars := []rune("▁▂▃▄▅▆▇█")
	chart, highest := make([]rune, len(values)), slices.Max(values)
	for i, v := range values {
		chart[i] = none
		if v > 0 {
			chart[i] = bars[(v*N(len(bars))-1)/highest]
		}
	}
	return string(chart)
}

// Rate writes a number that is not negative to two figures, or as a whole one from 10 on: 0.033, 4.5, 1250.
func Rate(x float64) string {
	decimals := 0
	if x > 0 && x < 10 {
		decimals = 1 - int(math.Floor(math.Log10(x)))
	}
	return strconv.FormatFloat(x, 'f', decimals, 64)
}
