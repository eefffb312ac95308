package batch

import (
	"errors"
	"io"
	"time"

	"github.com/log2span/log2span/internal/engine"
	"github.com/log2span/log2span/internal/source/readahead"
)

// A pipe that delivers less than trickleBytes while the reader's waits add up to one
// quiet interval is taken for a live tail. A decompressor or a download is faster.
const trickleBytes = 512 << 10

// follow reads a pipe, and passes on what is held whenever the pipe pauses.
func (l *logReader) follow(r io.Reader) error {
	p := &pacer{ahead: readahead.New(l.run.ctx, r, true), quiet: l.run.Quiet}
	defer p.ahead.Close()
	var arrivals engine.Arrivals
	for {
		if _, err := l.parser.ReadFrom(p); !errors.Is(err, errPaused) {
			return err
		}
		complete := time.Now()
		arrivals.Add(engine.Arrival{Offset: l.parser.Offset(), At: complete})
		if p.pace == trickling { // more lines of the newest traces may still come
			complete = complete.Add(-p.quiet)
		}
		arrivals.Flush(l.parser, complete)
		l.order.release()
		for _, w := range l.warnings {
			l.run.printer.Printf("%s", w)
		}
		l.warnings = nil
		l.order.out.flush(p.pace)
	}
}

var errPaused = errors.New("the pipe has paused")

// A pacer interrupts reading with errPaused: once when a pipe goes quiet, and
// at intervals while it trickles, since a busy tail may never be quiet.
type pacer struct {
	ahead  *readahead.Reader
	quiet  time.Duration
	pace   pace // at the last pause, until the next read
	waited time.Duration
	bytes  int
}

func (p *pacer) Read(b []byte) (int, error) {
	if p.pace != quiet {
		start := time.Now()
		if !p.ahead.Wait(p.quiet) {
			p.pace, p.waited, p.bytes = quiet, 0, 0
			return 0, errPaused
		}
		p.waited += time.Since(start)
		if p.waited >= p.quiet {
			slow := p.bytes < trickleBytes
			p.waited, p.bytes = 0, 0
			if slow {
				p.pace = trickling
				return 0, errPaused
			}
		}
	}
	n, err := p.ahead.Read(b)
	p.pace, p.bytes = flowing, p.bytes+n
	return n, err
}
