package converter

import (
	"io"
	"iter"
	"runtime"
	"sync"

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

// A chunk is one read, and then what was found in its whole lines.
type chunk struct {
	buffer           []byte
	head, body, tail []byte
	found            findings
	searched         chan struct{}
}

var chunks = sync.Pool{New: func() any { return &chunk{buffer: make([]byte, chunkBytes), searched: make(chan struct{}, 1)} }}

// ReadFrom takes all of r, as Write would, but searches and parses it on every
// core. It keeps what was read before an error, and does not close the Parser.
// It waits for full chunks, so a live pipe is better given to Write.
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

// readInParallel has each worker read a chunk in its turn and search it, while
// this goroutine consumes them in order.
func (p *Parser) readInParallel(r io.Reader) (total int64, err error) {
	const maxWorkers = 8 // beyond this the one consumer is the limit
	workers := min(runtime.GOMAXPROCS(0), maxWorkers)
	ordered := make(chan *chunk, workers)
	var turn sync.Mutex // guards r, total and err
	read := func() *chunk {
		turn.Lock()
		defer turn.Unlock()
		if err != nil {
			return nil
		}
		c := chunks.Get().(*chunk)
		var n int
		n, err = fill(r, c.buffer)
		total += int64(n)
		c.head, c.body, c.tail = cutChunk(c.buffer[:n])
		ordered <- c
		if err != nil {
			close(ordered)
		}
		return c
	}
	var running sync.WaitGroup
	for range workers {
		s := p.newSearcher()
		running.Go(func() {
			for c := read(); c != nil; c = read() {
				s.found = c.found
				c.found = *s.search(c.body)
				c.searched <- struct{}{}
			}
		})
	}
	for c := range ordered {
		<-c.searched
		p.takeChunk(c.head, c.body, c.tail, &c.found)
		clear(c.found.hits)
		chunks.Put(c)
	}
	running.Wait()
	return total, err
}
