//go:build amd64 || arm64

package scan

// The vector filters put every fingerprint in one of eight buckets. For each of
// the six positions a table gives the buckets that accept a byte there, one bit
// each, and an offset is a candidate if all six agree on a bucket. The tables
// fit in registers, where one instruction looks up a whole vector of bytes.

const buckets = 8

// tables is indexed by position and then by classOf(byte).
type tables [width][classes]uint8

// A pattern is six bytes to accept, any of which may be anyByte.
type pattern string

const anyByte = 0xff

// newTables puts each pattern in the bucket where it adds the fewest false
// candidates, which is with those that it shares bytes with.
func newTables(patterns []pattern) *tables {
	var classFrequency [classes]float64
	for c, share := range frequency {
		classFrequency[classOf(byte(c))] += share
	}
	t := new(tables)
	// accepted is the share of bytes that each bucket accepts at each position.
	var accepted [buckets][width]float64
	for _, p := range patterns {
		best, leastAdded, bestShares := 0, 0.0, [width]float64{}
		for bucket, shares := range accepted {
			before := product(shares)
			for position := range width {
				first, last := p.classesAt(position)
				for class := first; class <= last; class++ {
					if t[position][class]&(1<<bucket) == 0 {
						shares[position] += classFrequency[class]
					}
				}
			}
			if added := product(shares) - before; bucket == 0 || added < leastAdded {
				best, leastAdded, bestShares = bucket, added, shares
			}
		}
		accepted[best] = bestShares
		t.add(p, best)
	}
	return t
}

func (t *tables) add(p pattern, bucket int) {
	for position := range width {
		first, last := p.classesAt(position)
		for class := first; class <= last; class++ {
			t[position][class] |= 1 << bucket
		}
	}
}

// classesAt returns the range of classes that p accepts at a position.
func (p pattern) classesAt(position int) (first, last int) {
	if p[position] == anyByte {
		return 0, classes - 1
	}
	return classOf(p[position]), classOf(p[position])
}

func product(shares [width]float64) float64 {
	all := 1.0
	for _, share := range shares {
		all *= share
	}
	return all
}
