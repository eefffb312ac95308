package scan

import (
	"unsafe"

	"golang.org/x/sys/cpu"
)

// lanes is how many positions the processor can test at once, or 0.
var lanes = func() int {
	switch {
	case cpu.X86.HasAVX512VBMI && cpu.X86.HasAVX512BW:
		return 64
	case cpu.X86.HasAVX2:
		return 32
	}
	return 0
}()

// candidate returns the first offset at which a fingerprint may lie. If there
// is none, it returns -1 and how many offsets it has ruled out.
func (s *Set) candidate(text string) (at, searched int) {
	if lanes == 0 || len(text) < lanes+width-1 {
		return -1, 0
	}
	n := (len(text) - (width - 1)) &^ (lanes - 1)
	if lanes == 64 {
		return candidate64(&s.sixBits, unsafe.StringData(text), n), n
	}
	return candidate32(&s.nibbles, unsafe.StringData(text), n), n
}

// These test n offsets from p, a multiple of their lanes, and read n+5 bytes.

//go:noescape
func candidate32(nibbles *[2 * width][32]byte, p *byte, n int) int

//go:noescape
func candidate64(sixBits *[width][64]byte, p *byte, n int) int
