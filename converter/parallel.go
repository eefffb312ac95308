package converter

import (
	"io"
	"runtime"
	"sync"
)

// maxWorkers bounds the cores on one log. Beyond it, taking the chunks in order is the limit.
const maxWorkers = 8

// A chunk is one read, and then what was found in its whole lines.
type chunk struct {
	buffer           []byte
	size             int
	err              error // of the read
	head, body, tail []byte
	found            findings
	searched         chan struct{}
}

// chunks are reused, since a new buffer for each makes a sparse log over a tenth slower.
var chunks = sync.Pool{New: func() any { return &chunk{buffer: make([]byte, chunkBytes), searched: make(chan struct{}, 1)} }}

// A chunkQueue has workers read and search the chunks of a log, and keeps their order.
type chunkQueue struct {
	ordered chan *chunk
	room    chan struct{} // a token for each chunk that may yet be begun

	mu      sync.Mutex
	reader  io.Reader
	section *io.SectionReader // reader, if it is one
	offset  int64             // of the next chunk in section
	ended   bool
}

func newChunkQueue(r io.Reader, length int) *chunkQueue {
	q := &chunkQueue{reader: r, ordered: make(chan *chunk, length), room: make(chan struct{}, length)}
	for range length {
		q.room <- struct{}{}
	}
	if section, ok := r.(*io.SectionReader); ok {
		q.section = section
		q.offset, _ = section.Seek(0, io.SeekCurrent) // which cannot fail
	}
	return q
}

// readInParallel takes the rest of r. This goroutine consumes the chunks in
// order, and is one of the workers whenever the next is not ready: waking
// another for each chunk would take nearly as long as searching it.
func (p *Parser) readInParallel(r io.Reader) (total int64, err error) {
	workers := min(runtime.GOMAXPROCS(0), maxWorkers)
	q := newChunkQueue(r, workers+2)
	var helpers sync.WaitGroup
	for range max(1, workers-1) {
		s := p.newSearcher()
		helpers.Go(func() {
			for range q.room {
				q.searchNext(s)
			}
		})
	}
	defer helpers.Wait()
	defer close(q.room)

	own := p.newSearcher()
	for err == nil {
		c := <-q.ordered
		q.workUntil(c.searched, own)
		p.takeChunk(c.head, c.body, c.tail, &c.found)
		total, err = total+int64(c.size), c.err
		clear(c.found.hits)
		chunks.Put(c)
		q.room <- struct{}{}
	}
	if q.section != nil {
		_, _ = q.section.Seek(total, io.SeekCurrent) // forward, so it cannot fail
	}
	return total, err
}

// workUntil searches chunks for as long as there is room and no signal.
func (q *chunkQueue) workUntil(signal chan struct{}, s *searcher) {
	for len(signal) == 0 {
		select {
		case <-signal:
			return
		case <-q.room:
			q.searchNext(s)
		}
	}
	<-signal
}

func (q *chunkQueue) searchNext(s *searcher) {
	c, offset := q.begin()
	if c == nil {
		return
	}
	if q.section != nil {
		c.size, c.err = q.section.ReadAt(c.buffer, offset)
	}
	c.head, c.body, c.tail = cutChunk(c.buffer[:c.size])
	s.found = c.found
	c.found = *s.search(c.body)
	c.searched <- struct{}{}
}

// begin queues the next chunk, or returns nil after the last. Unless the log
// can be read at offsets, it also reads that chunk.
func (q *chunkQueue) begin() (c *chunk, offset int64) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if q.ended {
		return nil, 0
	}
	c, offset = chunks.Get().(*chunk), q.offset
	if q.section != nil {
		q.offset += chunkBytes
		q.ended = q.offset > q.section.Size()
	} else {
		c.size, c.err = fill(q.reader, c.buffer)
		q.ended = c.err != nil
	}
	q.ordered <- c
	return c, offset
}
