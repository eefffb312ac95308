package source

import (
	"fmt"
	"io"
)

// limits bound the work and memory that an input can cost. docs/archives.md
// states the defaults.
type limits struct {
	depth   int // layers of compression and archives around a log
	members int // files in the archives of one input

	// A log may expand to logFloor bytes plus logRatio times what was read
	// for it. Real logs stay under 100 to 1, and gzip cannot pass 1,032.
	logFloor, logRatio int64
	// A leading hole of NULs is as long as the log was before, and is cheap to skip.
	holeFloor int64
	// The output of all the layers of an input together has a looser limit,
	// so that a member refused by the first can still be skipped.
	inputFloor, inputRatio int64

	stash    int // compressed bytes of rotated pieces that wait for older ones
	openLogs int // rotated logs being put in order at once
	replay   int // bytes of a pipe kept so that it can be read again
}

var defaultLimits = limits{
	depth: 12, members: 250_000,
	logFloor: 256 << 20, logRatio: 500, holeFloor: 1 << 30,
	inputFloor: 4 << 30, inputRatio: 5000,
	stash: 12 << 20, openLogs: 8, replay: 8 << 20,
}

// maxWindow is what `zstd --long` and `zstd --ultra -22` need, and twice what `xz -9` does.
const maxWindow = 128 << 20

// refusef returns the error of an item that is past a limit.
func refusef(format string, args ...any) error { return fmt.Errorf("refused: "+format, args...) }

// readerFunc adapts a function to io.Reader.
type readerFunc func([]byte) (int, error)

func (f readerFunc) Read(p []byte) (int, error) { return f(p) }

// meterLayer counts the output of a decoder or member against the input's
// limit. Decoders call it from their own goroutines.
func (w *walker) meterLayer(r io.Reader) io.Reader {
	return readerFunc(func(p []byte) (int, error) {
		if err := w.ctx.Err(); err != nil {
			return 0, err
		}
		if w.inputExceeded() {
			return 0, w.errExpansion
		}
		n, err := r.Read(p)
		w.expanded.Add(int64(n))
		return n, err
	})
}

func (w *walker) inputExceeded() bool {
	read := w.in.read.Load()
	if w.in.Size > 0 {
		// The entries of a zip can share their bytes, which count only once.
		read = min(read, w.in.Size)
	}
	return w.expanded.Load() > w.limits.inputFloor+w.limits.inputRatio*read
}

// expansionLimit returns a check of how much one file has yielded from now on.
func (w *walker) expansionLimit(floor int64) func(out int64) error {
	start := w.in.read.Load()
	return func(out int64) error {
		if out > floor+w.limits.logRatio*(w.in.read.Load()-start) {
			return refusef("it expands more than %d times (if it really is a log, decompress it first)", w.limits.logRatio)
		}
		return nil
	}
}

// meterLog holds one log file to its limit.
func (w *walker) meterLog(r io.Reader) io.Reader {
	limit, out := w.expansionLimit(w.limits.logFloor), int64(0)
	return readerFunc(func(p []byte) (int, error) {
		if err := limit(out); err != nil {
			return 0, err
		}
		n, err := r.Read(p)
		out += int64(n)
		return n, err
	})
}
