package scan

import (
	"strings"
	"unicode"
)

type marker struct {
	text   string
	offset int // of the fingerprint in text
}

// chancesOf returns the chance of the fingerprint at each offset.
func chancesOf(text string) (chances []float64) {
	for at := 0; at+width <= len(text); at++ {
		chances = append(chances, chance(text[at:at+width]))
	}
	return chances
}

// chance guesses how often text occurs. A word's first letters foretell the
// rest of it, so what spans two words is rarer than any part of one.
func chance(text string) float64 {
	if strings.Contains(text, ".g") || strings.Contains(text, `":"`) {
		return 1 // nearly every line names a Go file, and many are JSON
	}
	product, letters := 1.0, 0
	for _, c := range []byte(text) {
		foretold := [...]float64{0, 0.1, 0.3, 0.6}[min(letters, 3)]
		if c == ' ' || unicode.IsLower(rune(c)) {
			product *= max(frequency[c], foretold)
		} else {
			product *= frequency[c]
		}
		letters++
		if !unicode.IsLetter(rune(c)) {
			letters = 0
		}
	}
	return product
}

// eachText calls f with every text that begins so, and goes on with one of the bytes given for each place.
func eachText(begun []byte, places []string, f func([]byte)) {
	if len(places) == 0 {
		f(begun)
		return
	}
	for _, c := range []byte(places[0]) {
		eachText(append(begun, c), places[1:], f)
	}
}

func (m marker) fingerprint() string { return m.text[m.offset : m.offset+width] }

// frequency is roughly the share of each byte in the logs of a control plane.
// Only speed depends on it.
var frequency = func() (shares [256]float64) {
	const byRank = "e\"r :tsoan02i1cl.,pd65g387u-49m/fvbThy]k_\n[{}()=wCZxIq\\PSA;z><ED'LMR"
	for c := range shares {
		shares[c] = 0.0002
		if rank := strings.IndexByte(byRank, byte(c)); rank >= 0 {
			shares[c] = 0.06
			for range rank {
				shares[c] *= 0.94
			}
		}
	}
	return shares
}()
