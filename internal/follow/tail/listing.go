package tail

import (
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/log2span/log2span/internal/follow/state"
	"github.com/log2span/log2span/internal/source/rotation"
)

// errMoving means that the files were rotated during a listing, which must be tried again.
var errMoving = errors.New("the files are being rotated")

// An entry is a file of a log as a listing saw it. It holds no descriptor,
// since that would keep a deleted file's space in use for as long as the follower is behind.
type entry struct {
	path string
	live bool
	info os.FileInfo

	probed bool
	head   []byte
	packed bool
	size   int64 // the most that it is known to hold
	fault  error // why a rotated file will never be read
}

// A listing is a log's files, oldest first. Its methods keep the first error
// for check.
type listing struct {
	log     *Log
	entries []*entry
	err     error
}

func (l *Log) list() *listing {
	ls := &listing{log: l}
	ls.entries, ls.err = l.entries()
	return ls
}

func (l *Log) entries() ([]*entry, error) {
	dir, live := filepath.Split(l.Path)
	all, err := os.ReadDir(dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	// Every scheme of rotation keeps the stem, and testing that is cheap.
	stem := strings.TrimSuffix(live, filepath.Ext(live))
	var names []string
	for _, e := range all {
		if name := e.Name(); strings.HasPrefix(name, stem) && (name == live || rotation.LiveName(name) == live) {
			names = append(names, name)
		}
	}
	paths := slices.Sorted(maps.Keys(l.renamed))
	for _, name := range rotation.OldestFirst(names) {
		paths = append(paths, dir+name)
	}
	var entries []*entry
	for _, path := range paths {
		info, err := os.Stat(path)
		switch {
		case errors.Is(err, fs.ErrNotExist):
			if _, err := os.Lstat(path); err != nil && l.renamed[path].Size == 0 {
				return nil, errMoving
			}
		case err != nil:
			return nil, err
		case info.Mode().IsRegular():
			entries = append(entries, &entry{path: path, live: path == l.Path, info: info})
		}
	}
	orderRepeatedHour(entries)
	return entries, nil
}

// orderRepeatedHour corrects the order of names where the clock was set back.
// The kubelet names rotated files in local time.
func orderRepeatedHour(entries []*entry) {
	for i := range entries {
		for j := i; j > 0 && rotatedLater(entries[j-1], entries[j]); j-- {
			entries[j-1], entries[j] = entries[j], entries[j-1]
		}
	}
}

// rotatedLater reports whether a was rotated after b, though its name says up to an hour before.
func rotatedLater(a, b *entry) bool {
	nameA, packedA := strings.CutSuffix(a.path, ".gz")
	nameB, packedB := strings.CutSuffix(b.path, ".gz")
	const layout = ".20060102-150405"
	timeA, errA := time.Parse(layout, filepath.Ext(nameA))
	timeB, errB := time.Parse(layout, filepath.Ext(nameB))
	if errA != nil || errB != nil || timeB.Sub(timeA) > time.Hour {
		return false
	}
	if packedA != packedB {
		return packedB // the kubelet compresses all but the newest
	}
	// Copying a folder gives its files about one time, in any order.
	return a.info.ModTime().Sub(b.info.ModTime()) > 5*time.Second
}

// check returns an error unless all that the listing said held at one moment.
func (ls *listing) check() error {
	if ls.err != nil {
		return ls.err
	}
	again, err := ls.log.entries()
	if err == nil && !slices.EqualFunc(ls.entries, again, func(a, b *entry) bool { return a.path == b.path && os.SameFile(a.info, b.info) }) {
		return errMoving
	}
	return err
}

// open returns nil if the file cannot be read.
func (ls *listing) open(e *entry) *file {
	if ls.err != nil || e.fault != nil {
		return nil
	}
	f, err := open(e.path)
	switch {
	case err == nil && os.SameFile(f.info, e.info):
		e.probed, e.head, e.packed, e.size = true, f.head, f.unpack != nil, f.info.Size()
		return f
	case err == nil:
		f.close()
		ls.err = errMoving
	case errors.Is(err, fs.ErrNotExist):
		ls.err = errMoving
	case !e.live && (errors.Is(err, fs.ErrPermission) || errors.Is(err, errContent)):
		e.fault = err
	default:
		ls.err = err
	}
	return nil
}

func (ls *listing) head(e *entry) []byte {
	if !e.probed {
		if f := ls.open(e); f != nil {
			f.close()
		}
	}
	return e.head
}

func (ls *listing) compare(e *entry, id state.File) likeness {
	if !beginsLike(ls.head(e), id) {
		return unlike
	}
	// Comparing unpacks the whole of a compressed file, which never changes.
	if m := ls.log.matched; e.packed && m.id == id && os.SameFile(m.info, e.info) && m.info.ModTime().Equal(e.info.ModTime()) {
		return same
	}
	f := ls.open(e)
	if f == nil {
		return unlike
	}
	defer f.close()
	likeness := f.compare(id)
	if likeness == same && e.packed {
		ls.log.matched = match{id, e.info}
	}
	return likeness
}

// A match is a compressed file that was found to have an identity.
type match struct {
	id   state.File
	info os.FileInfo
}

// find returns the index of the newest of the first n files that has the
// identity, or else of a rotated one that is a shorter copy, or -1.
func (ls *listing) find(id state.File, n int) (int, likeness) {
	found, best := -1, unlike
	for i, e := range slices.Backward(ls.entries[:n]) {
		switch likeness := ls.compare(e, id); {
		case likeness == same:
			return i, same
		case likeness == shorter && !e.live:
			found, best = i, shorter
		}
	}
	return found, best
}

// rotated returns how many of the files are not the live one.
func (ls *listing) rotated() int {
	if n := len(ls.entries); n > 0 && ls.entries[n-1].live {
		return n - 1
	}
	return len(ls.entries)
}

// after returns the files past index i that have content or a fault.
func (ls *listing) after(i int) []*entry {
	return slices.DeleteFunc(slices.Clone(ls.entries[i+1:]), func(e *entry) bool {
		return ls.log.renamed[e.path].Size > 0 || (len(ls.head(e)) == 0 && e.fault == nil)
	})
}
