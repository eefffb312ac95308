// Package progress prints messages on stderr and, if that is a terminal, keeps
// a progress bar below them.
package progress

import (
	"fmt"
	"io"
	"os"
	"strings"
	"sync"
	"time"

	"golang.org/x/term"

	"github.com/log2span/log2span/internal/text"
)

// interval is also the wait before the first bar, so a quick run shows none.
const interval = 250 * time.Millisecond

// Status is how far the work has come.
type Status struct {
	Done, Total int64 // bytes; Total is 0 if it is not known
	Traces      int64
}

// A Printer is safe for concurrent use.
type Printer struct {
	mu    sync.Mutex
	w     io.Writer
	drawn int // columns that the bar takes now
}

// New returns a printer that writes to w, which may be nil.
func New(w io.Writer) *Printer {
	if w == nil {
		w = io.Discard
	}
	return &Printer{w: w}
}

// Printf prints one line, with any control characters in it made visible.
func (p *Printer) Printf(format string, args ...any) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.draw("")
	fmt.Fprintln(p.w, text.Safe(fmt.Sprintf(format, args...)))
}

// draw replaces the bar. It uses no escape sequence, which not every Windows console knows.
func (p *Printer) draw(bar string) {
	if bar != "" || p.drawn > 0 {
		fmt.Fprintf(p.w, "\r%-*s\r", p.drawn, bar)
	}
	p.drawn = len(bar)
}

// Watch shows a bar, on a terminal only, until stop is called.
func (p *Printer) Watch(status func() Status) (stop func()) {
	f, ok := p.w.(*os.File)
	if !ok || !term.IsTerminal(int(f.Fd())) || os.Getenv("TERM") == "dumb" {
		return func() {}
	}
	return p.watch(status, interval, func() int {
		if width, _, err := term.GetSize(int(f.Fd())); err == nil && width > 0 {
			return width
		}
		return 80
	})
}

func (p *Printer) watch(status func() Status, every time.Duration, width func() int) (stop func()) {
	show := func(bar string) {
		p.mu.Lock()
		defer p.mu.Unlock()
		p.draw(bar)
	}
	done := make(chan struct{})
	var running sync.WaitGroup
	running.Go(func() {
		ticker := time.NewTicker(every)
		defer ticker.Stop()
		for {
			select {
			case <-ticker.C:
				show(status().bar(width()))
			case <-done:
				show("")
				return
			}
		}
	})
	return sync.OnceFunc(func() {
		close(done)
		running.Wait()
	})
}

// bar stays short of the last column, where some terminals wrap.
func (s Status) bar(width int) string {
	line := fmt.Sprintf("%s read, %d traces", text.Bytes(s.Done), s.Traces)
	if s.Total > 0 {
		const cells = 24
		done := min(s.Done, s.Total)
		full := int(done * cells / s.Total)
		line = fmt.Sprintf("%3d%% [%-*s] %s of %s, %d traces",
			done*100/s.Total, cells, strings.Repeat("=", full), text.Bytes(done), text.Bytes(s.Total), s.Traces)
	}
	return line[:min(len(line), width-1)]
}
