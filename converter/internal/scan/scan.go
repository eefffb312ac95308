// Package scan finds the first of a few dozen fixed strings in one pass over a
// text. It is how lines that hold no trace are rejected.
//
// Each marker is known by a fingerprint of six bytes and put in one of eight
// buckets. A table gives, for a byte, the buckets that accept it at each of
// the six positions; only where all six agree are markers compared. With AVX2
// the lookup is done for 32 positions at once, by nibble, and with AVX-512 for 64.
// BenchmarkIndex compares this with one strings.Index a marker and with regexp.
package scan

import (
	"math/bits"
	"strings"
	"unsafe"
)

const (
	width   = 6 // bytes in a fingerprint
	buckets = 8
)

// A Set is a list of markers, ready for searching. It is safe for concurrent use.
type Set struct {
	// nibbles[2*k] and [2*k+1] give the buckets for the low and the high half
	// of the byte at position k, once for each 16-byte lane.
	nibbles [2 * width][32]byte
	// sixBits[k] gives them for the low six bits of the byte at position k.
	sixBits [width][64]byte
	// Byte k of accept[c] holds the buckets that accept c at position k.
	accept  [256]uint64
	markers [buckets][]marker
}

type marker struct {
	text        string
	fingerprint int // offset in text
}

// New returns the set of the markers, which are ASCII and at least six bytes long.
func New(markers ...string) *Set {
	s := new(Set)
	for i, text := range markers {
		bucket, at := i%buckets, rarest(text)
		s.markers[bucket] = append(s.markers[bucket], marker{text, at})
		for k, c := range []byte(text[at : at+width]) {
			s.accept[c] |= 1 << (8*k + bucket)
			s.sixBits[k][c&63] |= 1 << bucket
			for lane := 0; lane < 32; lane += 16 {
				s.nibbles[2*k][lane+int(c&15)] |= 1 << bucket
				s.nibbles[2*k+1][lane+int(c>>4)] |= 1 << bucket
			}
		}
	}
	return s
}

// rarest returns the offset of the six bytes of text least likely in a log.
func rarest(text string) int {
	const common = "etrsaoinc lpud" // most frequent first
	best, bestScore := 0, -1
	for at := 0; at+width <= len(text); at++ {
		score := 0
		for _, c := range []byte(text[at : at+width]) {
			if rank := strings.IndexByte(common, c); rank >= 0 {
				score += rank
			} else {
				score += 2 * len(common)
			}
		}
		if score > bestScore {
			best, bestScore = at, score
		}
	}
	return best
}

// Index returns the offset of the first marker in text, or -1.
func (s *Set) Index(text string) int {
	from := 0
	for {
		i, searched := s.candidate(text[from:])
		if i < 0 {
			return s.indexFrom(text, from+searched)
		}
		from += i
		hits := uint8(0xff)
		for k := range width {
			hits &= uint8(s.accept[text[from+k]] >> (8 * k))
		}
		if at := s.confirm(text, from, hits); at >= 0 {
			return at
		}
		from++
	}
}

// IndexBytes is Index for a byte slice.
func (s *Set) IndexBytes(b []byte) int {
	return s.Index(unsafe.String(unsafe.SliceData(b), len(b)))
}

// In reports whether text holds a marker.
func (s *Set) In(text string) bool { return s.Index(text) >= 0 }

// indexFrom is the portable search: byte k of state holds the buckets that
// accept the last k+1 bytes.
func (s *Set) indexFrom(text string, from int) int {
	var state uint64
	for i := from; i < len(text); i++ {
		state = (state<<8 | 0xff) & s.accept[text[i]]
		if hits := state >> (8 * (width - 1)); hits != 0 {
			if at := s.confirm(text, i-(width-1), uint8(hits)); at >= 0 {
				return at
			}
		}
	}
	return -1
}

// confirm returns where a marker of the buckets in hits begins if its
// fingerprint is at offset i, or -1.
func (s *Set) confirm(text string, i int, hits uint8) int {
	for ; hits != 0; hits &= hits - 1 {
		for _, m := range s.markers[bits.TrailingZeros8(hits)] {
			if at := i - m.fingerprint; at >= 0 && strings.HasPrefix(text[at:], m.text) {
				return at
			}
		}
	}
	return -1
}
