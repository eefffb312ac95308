// Package scan finds the first of about a hundred fixed strings, or klog's header
// of an error, in one pass over a text. It is how the other lines are rejected.
//
// Each marker is known by a fingerprint, six of its bytes. A filter rules out
// nearly every offset as the start of one, a block of offsets at a time, and
// markers are compared only at those that are left. There are two filters: one in
// Go (grams.go), and one for AVX2 and AVX-512 (buckets_amd64.go).
// BenchmarkIndex compares them with a byte loop, bytes.Index and regexp.
package scan

import (
	"encoding/binary"
	"math/bits"
	"unsafe"
)

const (
	width     = 6 // bytes in a fingerprint
	groupBits = 13
)

// A Set is a list of markers, ready for searching. It is safe for concurrent use.
type Set struct {
	filter filter
	// groups holds the markers by the hash of their fingerprint, which groupOf
	// turns into an index. The first group is empty.
	groups  [][]marker
	groupOf [1 << groupBits]uint8
}

// A filter rules out offsets at which no fingerprint begins.
type filter interface {
	// next searches from the start of text for a block with offsets that it
	// cannot rule out. Bit i of candidates stands for offset start+i, and end is
	// the first offset not looked at. There are no candidates if too little
	// text is left for another block.
	next(text []byte) (start, end int, candidates uint64)
}

// New returns the set of the markers: at most 255, in ASCII, of six bytes or more.
func New(texts ...string) *Set { return newSet(texts, fastestFilter) }

func newSet(texts []string, newFilter func([]marker) filter) *Set {
	s := &Set{groups: [][]marker{nil}}
	var markers []marker
	for _, text := range texts {
		markers = append(markers, marker{text: text})
	}
	s.filter = newFilter(markers) // which chooses their fingerprints
	for _, m := range markers {
		group := &s.groupOf[hashFingerprint([]byte(m.fingerprint()))]
		if *group == 0 {
			*group = uint8(len(s.groups))
			s.groups = append(s.groups, nil)
		}
		s.groups[*group] = append(s.groups[*group], m)
	}
	return s
}

// In reports whether text holds a marker.
func (s *Set) In(text string) bool { return s.Index(text) >= 0 }

// Index is IndexBytes for a string.
func (s *Set) Index(text string) int {
	return s.IndexBytes(unsafe.Slice(unsafe.StringData(text), len(text)))
}

// IndexBytes returns the offset of the first marker in text, or -1. Of two
// that overlap, it may return either.
func (s *Set) IndexBytes(text []byte) int {
	from := 0
	for {
		start, end, candidates := s.filter.next(text[from:])
		if candidates == 0 {
			return s.confirmEach(text, from+end)
		}
		for ; candidates != 0; candidates &= candidates - 1 {
			i := from + start + bits.TrailingZeros64(candidates)
			if at := s.markerAt(text, i); at >= 0 {
				return at
			}
		}
		from += end
	}
}

// confirmEach searches the end of a text, which is too short for the filter.
func (s *Set) confirmEach(text []byte, from int) int {
	for i := from; i+width <= len(text); i++ {
		if at := s.markerAt(text, i); at >= 0 {
			return at
		}
	}
	return -1
}

// markerAt returns where a marker begins whose fingerprint is at offset i, or -1.
func (s *Set) markerAt(text []byte, i int) int {
	if (text[i] == 'E' || text[i] == 'F') && isErrorHeader(text[i:]) {
		return i
	}
	if group := s.groupOf[hashFingerprint(text[i:i+width])]; group != 0 {
		return confirm(s.groups[group], text, i)
	}
	return -1
}

// errorHeader has the bytes that can stand at each place of "E0304 10:", with
// which klog begins an error. The first six places are its fingerprint.
var errorHeader = [...]string{"EF", "01", digits, "0123", digits, " ", "012", digits, ":"}

const digits = "0123456789"

func isErrorHeader(text []byte) bool {
	if len(text) < len(errorHeader) {
		return false
	}
	for i, accepted := range errorHeader { // each is a range
		if text[i] < accepted[0] || text[i] > accepted[len(accepted)-1] {
			return false
		}
	}
	return true
}

// confirm returns where one of the markers begins if its fingerprint is at offset i, or -1.
func confirm(markers []marker, text []byte, i int) int {
	for _, m := range markers {
		at := i - m.offset
		if at >= 0 && at+len(m.text) <= len(text) && string(text[at:at+len(m.text)]) == m.text {
			return at
		}
	}
	return -1
}

func hashFingerprint(b []byte) uint32 {
	return (binary.LittleEndian.Uint32(b)*golden + binary.LittleEndian.Uint32(b[2:])) * golden >> (32 - groupBits)
}

// golden is the multiplier of Fibonacci hashing.
const golden = 0x9e3779b1
