package scan

const (
	classes     = 64 // the largest table that one NEON instruction looks up
	vectorBlock = 32
	readBeyond  = 16
)

// classOf drops the bit that tells a letter's case, and keeps letters apart from digits.
func classOf(c byte) int { return int(c&31 | c>>1&32) }

func fastestFilter(markers []marker) filter { return newTables(markers) }
