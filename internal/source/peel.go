package source

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"sync"

	"github.com/log2span/log2span/internal/source/readahead"
)

const bufferSize = 64 << 10

// buffers saves over a tenth of the time on an unpacked bundle, which has thousands of small files.
var buffers = sync.Pool{New: func() any { return bufio.NewReaderSize(nil, bufferSize) }}

// content is a file with its compression taken off.
type content struct {
	*bufio.Reader
	depth int
	// members is set for an archive, and skip for what is neither that nor a log.
	members func(*bufio.Reader, func(member) bool) error
	skip    *Reason

	closers []func()
}

// Close returns once nothing reads the file any longer.
func (c *content) Close() error {
	for i := len(c.closers) - 1; i >= 0; i-- {
		c.closers[i]()
	}
	return nil
}

// buffer makes r the layer that c reads.
func (c *content) buffer(r io.Reader) {
	b := buffers.Get().(*bufio.Reader)
	b.Reset(sticky(r))
	c.Reader = b
	c.closers = append(c.closers, func() {
		b.Reset(nil)
		buffers.Put(b)
	})
}

// sticky repeats r's first error, which bufio forgets once Peek has returned it.
func sticky(r io.Reader) io.Reader {
	var err error
	return readerFunc(func(p []byte) (n int, _ error) {
		if err == nil {
			n, err = r.Read(p)
		}
		return n, err
	})
}

// peel takes the compression off r, which is f's data, and finds what is under it.
func (w *walker) peel(r io.Reader, f file) (*content, error) {
	c := &content{depth: f.depth}
	if err := w.identify(c, r, f); err != nil {
		_ = c.Close()
		return nil, err
	}
	return c, nil
}

func (w *walker) identify(c *content, r io.Reader, f file) error {
	live := w.in.Pipe && f.depth == 0
	c.buffer(r)
	for {
		head, err := peekHead(c.Reader, live)
		// logrotate's copytruncate leaves a hole where the old text was.
		hole := bytes.HasPrefix(head, []byte{0, 0})
		if hole {
			if err = skipNULsWithin(c.Reader, w.expansionLimit(w.limits.holeFloor)); err == nil {
				head, err = peekHead(c.Reader, live)
			} else {
				head = nil
			}
		}
		if len(head) == 0 {
			if !errors.Is(err, io.EOF) {
				return err
			}
			c.skip = &Reason{Text: "empty", Empty: true}
			if hole {
				c.skip = &Reason{Text: "nothing but NUL bytes, as a crash or a failed copy leaves; UTF-16 would have text between them"}
			}
			return nil
		}
		decode := DecoderFor(head)
		switch {
		case isTar(head):
			c.members = tarMembers
		case isZip(head):
			c.members = zipMembers
		case decode == nil:
			if c.skip = notLog(c.Reader, head, f.name, f.named); c.skip != nil && err != nil && !errors.Is(err, io.EOF) {
				return err // perhaps an archive, cut too short to be known as one
			}
			return nil
		}
		c.depth++
		if c.depth > w.limits.depth {
			return refusef("it lies under more than %d layers of archives and compression", w.limits.depth)
		}
		if c.members != nil {
			return nil
		}
		decoded, err := decode(c.Reader)
		if err != nil {
			return unexpected(err)
		}
		ahead := readahead.New(w.ctx, w.meterLayer(decoded), live)
		c.closers = append(c.closers, func() { _, _ = ahead.Close(), decoded.Close() })
		c.buffer(ahead)
	}
}
