package scan

import "encoding/binary"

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
	for _, m := range markers {
		for i := range gramStride {
			f[hashGram([]byte(m.fingerprint()[gramStride-1-i:]))] |= 1 << i
		}
	}
	for i := range gramStride {
		f.accept(nil, errorHeader[gramStride-1-i:], 1<<i)
	}
	return f
}

// accept sets a bit for every gram that begins so, and goes on with one of the bytes given for each further place.
func (f *gramFilter) accept(begun []byte, places []string, bit uint8) {
	if len(begun) == gramBytes {
		f[hashGram(begun)] |= bit
		return
	}
	for _, c := range []byte(places[0]) {
		f.accept(append(begun, c), places[1:], bit)
	}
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
