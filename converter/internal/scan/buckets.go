//go:build amd64 || arm64

package scan

// The vector filters put every fingerprint in one of eight buckets. For each of
// the six positions a table gives the buckets that accept a byte there, one bit
// each, and an offset is a candidate if all six agree on a bucket. The tables
// fit in registers, where one instruction looks up a whole vector of bytes.

const buckets = 8

// tables is indexed by position and then by classOf(byte).
type tables [width][classes]uint8

// shares has, for each position, the share of a log's bytes that a bucket accepts.
type shares [width]float64

// candidates returns the share of offsets that the bucket cannot rule out.
func (s shares) candidates() float64 {
	product := 1.0
	for _, share := range s {
		product *= share
	}
	return product
}

// newTables puts each fingerprint in the bucket where it adds the fewest false
// candidates, which is with those that it shares bytes with.
func newTables(markers []marker) *tables {
	var classFrequency [classes]float64
	for c, share := range frequency[:128] {
		classFrequency[classOf(byte(c))] += share
	}
	t := new(tables)
	var accepted [buckets]shares
	for _, m := range markers {
		best, leastAdded, bestShares := 0, 0.0, shares{}
		for bucket, before := range accepted {
			after := before
			for position, c := range []byte(m.fingerprint()) {
				if t[position][classOf(c)]&(1<<bucket) == 0 {
					after[position] += classFrequency[classOf(c)]
				}
			}
			if added := after.candidates() - before.candidates(); bucket == 0 || added < leastAdded {
				best, leastAdded, bestShares = bucket, added, after
			}
		}
		accepted[best] = bestShares
		for position, c := range []byte(m.fingerprint()) {
			t[position][classOf(c)] |= 1 << best
		}
	}
	return t
}

func (t *tables) next(text []byte) (start, end int, candidates uint64) {
	blocks := (len(text) - readBeyond) / vectorBlock
	if blocks <= 0 {
		return 0, 0, 0
	}
	start, candidates = nextBlock(t, &text[0], blocks*vectorBlock)
	return start, start + vectorBlock, candidates
}

// nextBlock looks at n offsets from p, a multiple of vectorBlock, and reads
// n+readBeyond bytes. It returns the first block with candidates, or else the last.
//
//go:noescape
func nextBlock(t *tables, p *byte, n int) (start int, candidates uint64)
