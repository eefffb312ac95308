package source

import (
	"bytes"
	"io"

	"github.com/klauspost/compress/s2"
)

// heldBlock is the unit in which a piece is compressed to be held in memory.
const heldBlock = 256 << 10

func newHeldWriter(to io.Writer) *s2.Writer {
	return s2.NewWriter(to, s2.WriterConcurrency(1), s2.WriterBlockSize(heldBlock))
}

func newHeldReader(held []byte) *s2.Reader {
	return s2.NewReader(bytes.NewReader(held), s2.ReaderMaxBlockSize(heldBlock), s2.ReaderAllocBlock(sniffSize))
}

// copies keeps the pieces that the first pass over a compressed archive has
// read lately. Those of one log lie close together as a rule, newest first, so
// this spares decompressing the archive again to put them in order.
type copies struct {
	limit, size int
	// logs are those with a copy that may be given up, oldest first.
	logs   []*archivedLog
	writer *s2.Writer
	// text is the piece being read, or nil if it does not fit.
	text []byte
}

// tee calls read with the latest piece of a log, and keeps what it reads if that is the whole piece.
func (c *copies) tee(log *archivedLog, r io.Reader, read func(io.Reader)) {
	if c.writer == nil {
		c.writer = newHeldWriter(nil)
	}
	c.text = []byte{}
	c.writer.Reset(c)
	whole := false
	read(readerFunc(func(p []byte) (int, error) {
		n, err := r.Read(p)
		if c.text != nil {
			_, _ = c.writer.Write(p[:n]) // c.Write does not fail
		}
		whole = err == io.EOF // a wrapped EOF is a failure
		return n, err
	}))
	_ = c.writer.Close()
	if whole && c.text != nil {
		log.pieces[len(log.pieces)-1].held = bytes.Clone(c.text)
		c.size += len(c.text)
		c.logs = append(c.logs, log)
	}
}

// Write takes the compressed piece. To make room it gives up the oldest copies
// of logs that are still in one piece.
func (c *copies) Write(p []byte) (int, error) {
	if c.text == nil {
		return len(p), nil
	}
	c.text = append(c.text, p...)
	for c.size+len(c.text) > c.limit && len(c.logs) > 0 {
		if pieces := c.logs[0].pieces; len(pieces) == 1 {
			c.size -= len(pieces[0].held)
			pieces[0].held = nil
		}
		c.logs = c.logs[1:]
	}
	if c.size+len(c.text) > c.limit {
		c.text = nil
	}
	return len(p), nil
}

// redeliver delivers a log again from its copies, and reports false if it lacks one.
func (w *walker) redeliver(a *archivedLog) bool {
	for _, piece := range a.pieces {
		if piece.held == nil {
			return false
		}
	}
	log := w.open(a.pieces[0].file)
	for _, piece := range a.pieces {
		_ = log.Piece(piece.name, newHeldReader(piece.held)) // it was read whole before
	}
	a.replaceParts(log)
	return true
}
