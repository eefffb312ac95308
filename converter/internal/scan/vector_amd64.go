package scan

import "golang.org/x/sys/cpu"

const (
	classes     = 128
	vectorBlock = 64
	readBeyond  = width - 1
)

func classOf(c byte) int { return int(c & 127) }

// fastestFilter needs AVX-512 for the tables. AVX2 looks up four bits at a
// time, which with this many markers rules out too little.
func fastestFilter(markers []marker) filter {
	if cpu.X86.HasAVX512VBMI && cpu.X86.HasAVX512BW {
		return newTables(markers)
	}
	return newGramFilter(markers)
}
