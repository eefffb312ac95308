package scan

import "encoding/binary"

// The vector filters put every fingerprint in one of eight buckets. For each of
// the six positions a table gives the buckets that accept a byte there, one bit
// each, and an offset is a candidate if all six agree on a bucket. The tables
// fit in registers, where a few instructions look up a whole vector of bytes.
//
// With this many markers, every other block of a log has a false candidate. So the
// assembly looks each up in a bitmap of all fingerprints before it stops. It looks
// one up in any case, since a branch on whether there is one would be mispredicted.

const (
	buckets = 8
	// refinements is how often each marker is placed again, given where the others are.
	refinements = 3
	knownBits   = 18
	// stopCost is how much more a fingerprint costs where it is not its marker than another false candidate does.
	stopCost = 300
)

// tables is read by the assembly, which knows its layout.
type tables struct {
	// accepted is indexed by position and then by a byte's class, which is its low bits.
	accepted [width][128]uint8
	// known has a bit for the hash of each fingerprint.
	known      [1 << (knownBits - 6)]uint64
	multiplier uint64
}

// note sets a fingerprint's bit. The multiplier's low zeros drop the two bytes that the search loads with it.
func (t *tables) note(fingerprint []byte) {
	var eight [8]byte
	copy(eight[:], fingerprint)
	hash := binary.LittleEndian.Uint64(eight[:]) * t.multiplier >> (64 - knownBits)
	t.known[hash/64] |= 1 << (hash % 64)
}

// A bucket is the fingerprints that share a bit.
type bucket struct {
	// users counts those with each class at each position.
	users [width][128]int8
	// shares has, for each position, the share of a log's bytes that is accepted.
	shares [width]float64
}

// A layout is buckets that are being filled.
type layout struct {
	buckets   [buckets]bucket
	classMask byte
	frequency [128]float64 // by class
}

// newTables gives each marker the fingerprint and the bucket that add the fewest
// false candidates, which is with those that it shares bytes with.
func newTables(markers []marker, classes byte) *tables {
	l := &layout{classMask: classes - 1}
	for c, share := range frequency[:128] {
		l.frequency[byte(c)&l.classMask] += share
	}
	for position, accepted := range errorHeader[:width] {
		for _, c := range []byte(accepted) {
			l.count(&l.buckets[0], position, c, 1)
		}
	}
	placed, chances := make([]*bucket, len(markers)), make([][]float64, len(markers))
	for range 1 + refinements {
		for i := range markers {
			m := &markers[i]
			if placed[i] == nil {
				chances[i] = chancesOf(m.text)
			} else {
				l.countAll(placed[i], m.fingerprint(), -1)
			}
			placed[i], m.offset = l.bestPlace(m.text, chances[i])
			l.countAll(placed[i], m.fingerprint(), 1)
		}
	}
	t := knownTables(markers)
	for bit := range l.buckets {
		for position, users := range &l.buckets[bit].users {
			for class, n := range users {
				if n > 0 {
					t.accepted[position][class] |= 1 << bit
				}
			}
		}
	}
	return t
}

// knownTables returns tables that know the fingerprints, but not zero, which the search looks up for want of a candidate.
func knownTables(markers []marker) *tables {
	for odd := uint64(0x9e3779b97f4b); ; odd += 0x5851f42d4c96 {
		t := &tables{multiplier: odd << 16}
		for _, m := range markers {
			t.note([]byte(m.fingerprint()))
		}
		eachText(nil, errorHeader[:width], t.note)
		if t.known[0]&1 == 0 {
			return t
		}
	}
}

// bestPlace returns the bucket and the offset of the fingerprint that cost least.
func (l *layout) bestPlace(text string, chances []float64) (best *bucket, offset int) {
	least := 0.0
	for i := range l.buckets {
		b := &l.buckets[i]
		before := 1.0
		for _, share := range b.shares {
			before *= share
		}
		for at, own := range chances {
			after := 1.0
			for position, share := range b.shares {
				if class := text[at+position] & l.classMask; b.users[position][class] == 0 {
					share += l.frequency[class]
				}
				after *= share
			}
			if cost := after - before + stopCost*own; best == nil || cost < least {
				best, offset, least = b, at, cost
			}
		}
	}
	return best, offset
}

func (l *layout) countAll(b *bucket, fingerprint string, by int8) {
	for position, c := range []byte(fingerprint) {
		l.count(b, position, c, by)
	}
}

// count adds a byte to a bucket, or with -1 takes it out.
func (l *layout) count(b *bucket, position int, c byte, by int8) {
	class := c & l.classMask
	users := &b.users[position][class]
	if *users == 0 || *users+by == 0 {
		b.shares[position] += float64(by) * l.frequency[class]
	}
	*users += by
}
