package scan

import "strings"

type marker struct {
	text   string
	offset int // of the fingerprint in text
}

// newMarker takes the six bytes of text that are least likely in a log for its fingerprint.
func newMarker(text string) marker {
	m, least := marker{text: text}, 1.0
	for at := 0; at+width <= len(text); at++ {
		chance := 1.0
		for _, c := range []byte(text[at : at+width]) {
			chance *= frequency[c]
		}
		if chance < least {
			m.offset, least = at, chance
		}
	}
	return m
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
