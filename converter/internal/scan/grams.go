package scan

import (
	"encoding/binary"
	"slices"
)

// A gram is four bytes in a row. A fingerprint holds three of them, one byte
// apart, so a search that looks at every third gram of a text meets one.
const (
	gramBytes  = 4
	gramStride = width - gramBytes + 1
	gramBits   = 16
	gramBlock  = 16 * gramStride
)

// A gramFilter is the filter for any processor. It is indexed by the hash of a
// gram; bit i says that a fingerprint may begin gramStride-1-i bytes before it.
type gramFilter [1 << gramBits]uint8

func newGramFilter(markers []marker) filter {
	f := new(gramFilter)
	for n := range markers {
		m := &markers[n]
		m.offset = rarestGrams(m.text)
		for i := range gramStride {
			f[hashGram([]byte(m.fingerprint()[gramStride-1-i:]))] |= 1 << i
		}
	}
	for i := range gramStride {
		eachText(nil, errorHeader[gramStride-1-i:][:gramBytes], func(gram []byte) { f[hashGram(gram)] |= 1 << i })
	}
	return f
}

// rarestGrams returns the offset of the fingerprint whose grams are least likely in a log.
func rarestGrams(text string) int {
	sums := make([]float64, len(text)-width+1)
	for at := range sums {
		for i := range gramStride {
			sums[at] += chance(text[at+i:][:gramBytes])
		}
	}
	return slices.Index(sums, slices.Min(sums))
}

func hashGram(b []byte) uint32 { return binary.LittleEndian.Uint32(b) * golden >> (32 - gramBits) }

func (f *gramFilter) next(text []byte) (start, end int, candidates uint64) {
	for ; len(text) >= gramBlock+width-1; start, text = start+gramBlock, text[gramBlock:] {
		// Written out, since the compiler unrolls no loop. Each gram gives three bits.
		b := (*[gramBlock + width - 1]byte)(text)
		first := f.at(b[2:]) + 8*(f.at(b[5:])+8*(f.at(b[8:])+8*f.at(b[11:])))
		second := f.at(b[14:]) + 8*(f.at(b[17:])+8*(f.at(b[20:])+8*f.at(b[23:])))
		third := f.at(b[26:]) + 8*(f.at(b[29:])+8*(f.at(b[32:])+8*f.at(b[35:])))
		fourth := f.at(b[38:]) + 8*(f.at(b[41:])+8*(f.at(b[44:])+8*f.at(b[47:])))
		if first|second|third|fourth != 0 {
			return start, start + gramBlock, first | second<<12 | third<<24 | fourth<<36
		}
	}
	return start, start, 0
}

func (f *gramFilter) at(gram []byte) uint64 { return uint64(f[hashGram(gram)]) }
