package scan

import "golang.org/x/sys/cpu"

var vector = cpu.X86.HasAVX2

// candidate returns the first of n offsets from p at which a fingerprint may
// lie, or -1. n is a multiple of 32, and n+5 bytes are read.
//
//go:noescape
func candidate(nibbles *[2 * width][32]byte, p *byte, n int) int
