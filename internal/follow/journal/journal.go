// Package journal copies entries of the systemd journal to a rotated file, which
// follow then reads as it does any log, with the same guarantees. Each entry has
// its cursor, so the last one in the copy says where to go on. The copy holds only
// what is not yet delivered: while the receiver is down, the journal is the buffer.
package journal

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"time"
)

const (
	pieceBytes = 4 << 20
	// A journalctl that has been left waiting for this long is started again, which shows whether its place has been vacuumed.
	stale      = 10 * time.Second
	retryEvery = 5 * time.Second
	pieceName  = "journal-2006-01-02T15-04-05.000.log"
)

// Path returns that of the copy in a state folder.
func Path(stateDir string) string { return filepath.Join(stateDir, "journal", "journal.log") }

// A Copy is not safe for concurrent use.
type Copy struct {
	args    []string
	fromEnd bool
	lost    func(cause string)

	live *os.File
	size int64
	// cursor is that of the last entry in the copy. If resuming, journalctl's first should have it.
	cursor   string
	resuming bool

	source          *journalctl
	fault           error
	started, pumped time.Time
}

// Open continues the copy in a state folder. With none there, it begins with this boot or, if fromEnd, now.
func Open(stateDir string, units []string, fromEnd bool, lost func(cause string)) (*Copy, error) {
	c, path := &Copy{args: Args(units), fromEnd: fromEnd, lost: lost}, Path(stateDir)
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return nil, err
	}
	if err := c.openLive(path); err != nil {
		return nil, err
	}
	for _, name := range append([]string{path}, c.rotated()...) {
		text, err := os.ReadFile(name)
		if err != nil {
			return nil, errors.Join(err, c.live.Close())
		}
		text = text[:bytes.LastIndexByte(text, '\n')+1] // a crash can leave half a line
		if name == path {
			c.size = int64(len(text))
		}
		if len(text) > 0 {
			c.cursor = cursorOf(text[bytes.LastIndexByte(text[:len(text)-1], '\n')+1:])
			break
		}
	}
	if err := errors.Join(c.live.Truncate(c.size), c.start()); err != nil {
		c.Close()
		return nil, err
	}
	return c, nil
}

func (c *Copy) openLive(path string) error {
	file, err := os.OpenFile(path, os.O_CREATE|os.O_WRONLY|os.O_APPEND, 0o600)
	if err == nil {
		c.live, c.size = file, 0
	}
	return err
}

// rotated returns the paths of the earlier pieces, newest first.
func (c *Copy) rotated() (paths []string) {
	dir := filepath.Dir(c.live.Name())
	entries, _ := os.ReadDir(dir) // a failure shows when the copy is written
	for _, e := range slices.Backward(entries) {
		if _, err := time.Parse(pieceName, e.Name()); err == nil {
			paths = append(paths, filepath.Join(dir, e.Name()))
		}
	}
	return paths
}

func (c *Copy) start() (err error) {
	from := []string{"--follow", "--no-tail"}
	if c.cursor != "" {
		from = append(from, "--cursor="+c.cursor)
	} else if c.fromEnd {
		from[1] = "--lines=1" // for its cursor
	}
	c.resuming, c.started, c.pumped = c.cursor != "", time.Now(), time.Now()
	c.source, err = startJournalctl(append(from, c.args...))
	return err
}

func (c *Copy) stop(why error) {
	if c.source != nil {
		c.source.stop()
	}
	c.source, c.fault = nil, why
}

// Pump adds the entries that are ready, and reports whether there were any. It goes on after an error.
func (c *Copy) Pump() (bool, error) {
	if time.Since(c.pumped) > stale {
		c.stop(c.fault)
	}
	if c.source == nil && time.Since(c.started) > retryEvery {
		c.fault = c.start()
	}
	c.pumped = time.Now()
	var text, last []byte
	for ready := c.source != nil; ready && len(text) < pieceBytes/4; {
		select {
		case entry, running := <-c.source.entries:
			if !running {
				c.stop(c.source.err)
				ready = false
			} else if c.isNew(entry) {
				text, last = append(text, entry...), entry
			}
		default:
			ready = false
		}
	}
	if last != nil {
		if err := c.write(text); err != nil {
			c.stop(err) // the entries are read again from the cursor
			return false, err
		}
		c.cursor = cursorOf(last)
	}
	return last != nil, c.fault
}

func (c *Copy) isNew(entry []byte) bool {
	if !c.resuming {
		return true
	}
	c.resuming = false
	if cursorOf(entry) == c.cursor {
		return false
	}
	c.lost("the journal no longer has the last entry that was read, so later ones may be gone too")
	return true
}

func (c *Copy) write(text []byte) error {
	if c.size >= pieceBytes {
		if err := c.rotate(); err != nil {
			return err
		}
	}
	if _, err := c.live.Write(text); err != nil {
		return errors.Join(err, c.live.Truncate(c.size))
	}
	c.size += int64(len(text))
	return nil
}

func (c *Copy) rotate() error {
	at, old := time.Now().UTC(), c.live
	if rotated := c.rotated(); len(rotated) > 0 { // the names must stay in order, whatever the clock does
		if newest, _ := time.Parse(pieceName, filepath.Base(rotated[0])); at.Sub(newest) < time.Millisecond {
			at = newest.Add(time.Millisecond)
		}
	}
	err := errors.Join(old.Sync(), os.Rename(old.Name(), filepath.Join(filepath.Dir(old.Name()), at.Format(pieceName))))
	if err != nil && !errors.Is(err, os.ErrNotExist) { // an earlier attempt got that far
		return err
	}
	if err := c.openLive(old.Name()); err != nil {
		return err
	}
	return old.Close()
}

// Sync makes the copy outlast a loss of power. A stored position must not be ahead of it.
func (c *Copy) Sync() error { return c.live.Sync() }

// Prune removes the pieces that lie wholly before the last so many bytes, but for one.
func (c *Copy) Prune(needed int64) {
	needed -= c.size
	for _, path := range c.rotated() {
		info, err := os.Stat(path)
		if err != nil {
			return
		}
		if needed < -pieceBytes {
			_ = os.Remove(path) // the next call tries again
		}
		needed -= info.Size()
	}
}

// Close ends journalctl.
func (c *Copy) Close() {
	c.stop(nil)
	_ = c.live.Close() // what is not written is still in the journal
}
