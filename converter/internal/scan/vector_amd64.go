package scan

import "golang.org/x/sys/cpu"

const (
	vectorBlock = 64
	readBeyond  = 8
)

// A vectorFilter looks up seven bits of each byte with AVX-512, and five with AVX2.
type vectorFilter struct {
	tables *tables
	wide   bool
}

func fastestFilter(markers []marker) filter {
	if cpu.X86.HasAVX512VBMI && cpu.X86.HasAVX512BW && cpu.X86.HasBMI2 {
		return &vectorFilter{tables: newTables(markers, 128), wide: true}
	}
	return narrowFilter(markers)
}

// narrowFilter is the fastest that needs no AVX-512.
func narrowFilter(markers []marker) filter {
	if cpu.X86.HasAVX2 && cpu.X86.HasBMI2 {
		return &vectorFilter{tables: newTables(markers, 32)}
	}
	return newGramFilter(markers)
}

func (f *vectorFilter) next(text []byte) (start, end int, candidates uint64) {
	n := (len(text) - readBeyond) / vectorBlock * vectorBlock
	switch {
	case n <= 0:
		return 0, 0, 0
	case f.wide:
		start, candidates = nextBlock512(f.tables, &text[0], n)
	default:
		start, candidates = nextBlock256(f.tables, &text[0], n)
	}
	return start, start + vectorBlock, candidates
}

// nextBlock512 looks at n offsets from p, a multiple of vectorBlock, and reads
// n+readBeyond bytes. It returns the first block with candidates that may be fingerprints, or else the last.
//
//go:noescape
func nextBlock512(t *tables, p *byte, n int) (start int, candidates uint64)

// nextBlock256 does the same with AVX2.
//
//go:noescape
func nextBlock256(t *tables, p *byte, n int) (start int, candidates uint64)
