package scan

const (
	classes     = 64 // the largest table that one instruction looks up
	vectorBlock = 32
)

// classOf drops the bit that tells a letter's case, and keeps letters apart from digits.
func classOf(c byte) int { return int(c&31 | c>>1&32) }

// fastestFilter looks only at even offsets, since a lookup in so large a table
// is slow. A fingerprint at an odd offset is known by the six bytes that begin
// one before it.
func fastestFilter(markers []marker) filter {
	var patterns []pattern
	for _, m := range markers {
		shifted := string([]byte{anyByte}) + m.text
		patterns = append(patterns, pattern(m.fingerprint()), pattern(shifted[m.offset:m.offset+width]))
	}
	return newTables(patterns)
}

func (t *tables) next(text []byte) (start, end int, candidates uint64) {
	blocks := len(text)/vectorBlock - 1
	if blocks <= 0 {
		return 0, 0, 0
	}
	start, candidates = nextNEON(t, &text[0], blocks*vectorBlock)
	return start, start + vectorBlock, candidates
}

// nextNEON looks at n offsets from p, a multiple of 32, and reads n+32 bytes.
// It returns the first block with candidates, or else the last.
//
//go:noescape
func nextNEON(t *tables, p *byte, n int) (start int, candidates uint64)
