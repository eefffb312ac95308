package converter

import (
	"io"
	"iter"
	"runtime"

	"github.com/log2span/log2span/converter/tree"
)

// chunkBytes is the unit of parallel work. It fits a core's own cache, so the
// search finds the bytes where the read left them.
const chunkBytes = 256 << 10

// Read converts the log in r. After the traces it yields any error of r, with
// a nil trace. Damage is no error: it goes to cfg.Warn.
func Read(r io.Reader, cfg Config) iter.Seq2[*tree.Trace, error] {
	return func(yield func(*tree.Trace, error) bool) {
		wanted := true
		p := NewParser(cfg, func(t *tree.Trace) { wanted = wanted && yield(t, nil) })
		buffer := make([]byte, chunkBytes)
		var err error
		for wanted && err == nil {
			var n int
			n, err = fill(r, buffer)
			_, _ = p.Write(buffer[:n]) // it never fails
		}
		if wanted {
			_ = p.Close() // nor does this
		}
		if wanted && err != io.EOF { //nolint:errorlint // a wrapped EOF is a failure
			yield(nil, err)
		}
	}
}

// fill is io.ReadFull, but keeps the io.ErrUnexpectedEOF of a truncated
// archive apart from the end of the input.
func fill(r io.Reader, buffer []byte) (n int, err error) {
	for n < len(buffer) && err == nil {
		var more int
		more, err = r.Read(buffer[n:])
		n += more
	}
	return n, err
}

// ReadFrom takes all of r, as Write would, but searches and parses it on every
// core. It keeps what was read before an error, and does not close the Parser.
// It waits for full chunks, so a live pipe is better given to Write. An
// [io.SectionReader] is also read on every core, at offsets.
func (p *Parser) ReadFrom(r io.Reader) (int64, error) {
	// The first chunk tells the encoding, and is the whole of most files.
	c := chunks.Get().(*chunk)
	defer chunks.Put(c)
	var total int64
	var err error
	for first := true; err == nil && (first || !p.decoder.plain() || runtime.GOMAXPROCS(0) == 1); first = false {
		var n int
		n, err = fill(r, c.buffer)
		total += int64(n)
		p.decoder.write(c.buffer[:n], p.take)
	}
	if err == nil {
		var n int64
		n, err = p.readInParallel(r)
		total += n
	}
	if err == io.EOF { //nolint:errorlint // a wrapped EOF is a failure
		err = nil
	}
	return total, err
}
