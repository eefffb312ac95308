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
	"strconv"
	"time"
)

const (
	pieceBytes = 4 << 20
	pieceName  = "journal-2006-01-02T15-04-05.000.log"
)

// Path returns that of the copy in a state folder.
func Path(stateDir string) string { return filepath.Join(stateDir, "journal", "journal.log") }

// A Copy is not safe for concurrent use.
type Copy struct {
	reader reader
	live   *os.File
	size   int64
}

// Open continues the copy in a state folder. With none there, it begins with this boot or, if fromEnd, now.
func Open(stateDir string, units []string, fromEnd bool, lost func(cause string)) (*Copy, error) {
	boot, err := thisBoot()
	if err != nil {
		return nil, err
	}
	c, path := &Copy{reader: reader{args: Args(units), boot: boot, lost: lost}}, Path(stateDir)
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return nil, err
	}
	if err := c.openLive(path); err != nil {
		return nil, err
	}
	if err := c.resume(fromEnd); err != nil {
		c.Close()
		return nil, err
	}
	return c, nil
}

// resume starts the reader after the last entry of the copy.
func (c *Copy) resume(fromEnd bool) error {
	r := &c.reader
	for _, name := range append([]string{c.live.Name()}, c.rotated()...) {
		text, err := os.ReadFile(name)
		if err != nil {
			return err
		}
		text, _, _ = bytes.Cut(text, []byte{0})         // a loss of power can leave zeros for what was not synced
		text = text[:bytes.LastIndexByte(text, '\n')+1] // a crash can leave half a line
		if name == c.live.Name() {
			c.size = int64(len(text))
		}
		if len(text) > 0 {
			r.last = placeOf(text[bytes.LastIndexByte(text[:len(text)-1], '\n')+1:])
			break
		}
	}
	err := c.live.Truncate(c.size)
	if err == nil && r.last.Cursor == "" {
		err = c.begin(fromEnd)
	}
	if err != nil {
		return err
	}
	r.inEarlierBoots = r.last.Boot != r.boot && (r.last.Cursor != "" || r.since != 0)
	return r.start()
}

// begin records where a copy with no entry starts, so that a later run starts there too, even in another boot.
func (c *Copy) begin(fromEnd bool) error {
	if fromEnd {
		entry, err := c.reader.newest()
		if err != nil {
			return err
		}
		if len(entry) > 0 {
			c.reader.last = placeOf(entry)
			return c.write(entry)
		}
	}
	path := filepath.Join(filepath.Dir(c.live.Name()), "since")
	text, _ := os.ReadFile(path) // if it is missing or damaged, this is the first start
	if since, err := strconv.ParseInt(string(text), 10, 64); err == nil {
		c.reader.since = since
		return nil
	}
	return os.WriteFile(path, strconv.AppendInt(nil, time.Now().Unix(), 10), 0o600)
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

// Pump adds the entries that are ready, and reports whether there were any. It goes on after an error.
func (c *Copy) Pump() (bool, error) {
	return c.reader.read(pieceBytes/4, c.write)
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

// Prune removes old pieces. It keeps those that may hold the last needed bytes that were read.
// The live file does not count, since just after a rotation none of it has been read.
func (c *Copy) Prune(needed int64) {
	for _, path := range c.rotated() {
		info, err := os.Stat(path)
		if err != nil {
			return
		}
		if needed < 0 {
			_ = os.Remove(path) // the next call tries again
		}
		needed -= info.Size()
	}
}

// Close ends journalctl.
func (c *Copy) Close() {
	c.reader.stop(nil)
	_ = c.live.Close() // what is not written is still in the journal
}
