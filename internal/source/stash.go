package source

import (
	"bytes"
	"io"

	"github.com/klauspost/compress/s2"
)

// stashBlock is the unit in which a piece is compressed.
const stashBlock = 256 << 10

// A stash holds rotated pieces in memory, compressed, until the older pieces of their log have been read.
type stash struct {
	pieces map[string][]byte // by the ID of their leaf
	free   int
	writer *s2.Writer
}

func newStash(size int) *stash {
	return &stash{pieces: map[string][]byte{}, free: size, writer: s2.NewWriter(nil, s2.WriterConcurrency(1), s2.WriterBlockSize(stashBlock))}
}

func (s *stash) has(id string) bool {
	_, ok := s.pieces[id]
	return ok
}

// take removes a piece and returns its text, or nil.
func (s *stash) take(id string) io.Reader {
	packed, ok := s.pieces[id]
	if !ok {
		return nil
	}
	delete(s.pieces, id)
	s.free += len(packed)
	return s2.NewReader(bytes.NewReader(packed), s2.ReaderMaxBlockSize(stashBlock), s2.ReaderAllocBlock(sniffSize))
}

// A stashingReader reads a piece, and keeps a copy for as long as that fits.
type stashingReader struct {
	stash *stash
	r     io.Reader
	// makeRoom may take another piece out of the stash. It is false if there is none left to give up.
	makeRoom    func() bool
	packed      bytes.Buffer
	fits, ended bool
}

// reader returns a reader of r. Only one can be in use at a time.
func (s *stash) reader(r io.Reader, makeRoom func() bool) *stashingReader {
	c := &stashingReader{stash: s, r: r, makeRoom: makeRoom, fits: true}
	s.writer.Reset(&c.packed)
	return c
}

func (c *stashingReader) Read(p []byte) (int, error) {
	n, err := c.r.Read(p)
	if c.fits && !c.ended {
		_, _ = c.stash.writer.Write(p[:n]) // a bytes.Buffer does not fail
		if c.ended = err != nil; c.ended {
			_ = c.stash.writer.Close()
		}
	}
	for c.fits && c.packed.Len() > c.stash.free {
		c.fits = c.makeRoom()
	}
	return n, err
}

// keep puts the piece in the stash, if it was read to its end and fits.
func (c *stashingReader) keep(id string) {
	if c.fits && c.ended {
		c.stash.pieces[id] = bytes.Clone(c.packed.Bytes())
		c.stash.free -= c.packed.Len()
	}
}
