package scan

import "golang.org/x/sys/cpu"

const (
	classes     = 128
	vectorBlock = 64
)

func classOf(c byte) int { return int(c & 127) }

// fastestFilter needs AVX-512 for the tables. AVX2 looks up four bits at a
// time, which with this many markers rules out too little.
func fastestFilter(markers []marker) filter {
	if !cpu.X86.HasAVX512VBMI || !cpu.X86.HasAVX512BW {
		return newGramFilter(markers)
	}
	var patterns []pattern
	for _, m := range markers {
		patterns = append(patterns, pattern(m.fingerprint()))
	}
	return newTables(patterns)
}

func (t *tables) next(text []byte) (start, end int, candidates uint64) {
	blocks := (len(text) - (width - 1)) / vectorBlock
	if blocks <= 0 {
		return 0, 0, 0
	}
	start, candidates = nextAVX512(t, &text[0], blocks*vectorBlock)
	return start, start + vectorBlock, candidates
}

// nextAVX512 looks at n offsets from p, a multiple of 64, and reads n+5 bytes.
// It returns the first block with candidates, or else the last.
//
//go:noescape
func nextAVX512(t *tables, p *byte, n int) (start int, candidates uint64)
