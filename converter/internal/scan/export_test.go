package scan

// Portable returns a Set that uses no vector instructions.
func Portable(texts ...string) *Set { return newSet(texts, newGramFilter) }

// Narrow returns a Set that uses no AVX-512.
func Narrow(texts ...string) *Set { return newSet(texts, narrowFilter) }

// ByteLoop returns the search that the filters are measured against: Shift-And
// over eight buckets of fingerprints, one byte at a time.
func ByteLoop(texts ...string) func(text []byte) int {
	var accept [256]uint64 // byte k holds the buckets that accept a byte at position k
	var buckets [8][]marker
	for i, text := range texts {
		m := marker{text: text, offset: rarestGrams(text)}
		buckets[i%8] = append(buckets[i%8], m)
		for k, c := range []byte(m.fingerprint()) {
			accept[c] |= 1 << (8*k + i%8)
		}
	}
	return func(text []byte) int {
		var state uint64
		for i, c := range text {
			state = (state<<8 | 0xff) & accept[c]
			for bucket, hits := 0, state>>(8*(width-1)); hits != 0; bucket, hits = bucket+1, hits>>1 {
				if hits&1 == 0 {
					continue
				}
				if at := confirm(buckets[bucket], text, i-(width-1)); at >= 0 {
					return at
				}
			}
		}
		return -1
	}
}
