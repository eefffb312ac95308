package source

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"syscall"

	"github.com/bmatcuk/doublestar/v4"
)

// Glob returns the paths that match a pattern, sorted, and an error for each
// folder that may hold a match but cannot be read.
func Glob(pattern string, options ...doublestar.GlobOption) (matches []string, faults []*fs.PathError, err error) {
	base, rest := doublestar.SplitPattern(filepath.ToSlash(filepath.Clean(pattern)))
	return globIn(&watchedFolder{FS: os.DirFS(base), base: base}, rest, options)
}

func globIn(folder *watchedFolder, pattern string, options []doublestar.GlobOption) (matches []string, faults []*fs.PathError, err error) {
	matches, err = doublestar.Glob(folder, pattern, options...)
	for i, m := range matches {
		matches[i] = filepath.Join(folder.base, m)
	}
	slices.Sort(matches)
	return matches, folder.faults, err
}

// A watchedFolder notes the errors that doublestar either hides or stops at.
type watchedFolder struct {
	fs.FS
	base   string
	faults []*fs.PathError
}

func (w *watchedFolder) ReadDir(name string) ([]fs.DirEntry, error) {
	entries, err := fs.ReadDir(w.FS, name)
	w.note(name, err)
	return entries, err
}

func (w *watchedFolder) Stat(name string) (fs.FileInfo, error) {
	info, err := fs.Stat(w.FS, name)
	w.note(name, err)
	return info, err
}

func (w *watchedFolder) note(name string, err error) {
	failure, ok := errors.AsType[*fs.PathError](err)
	if !ok || errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) || errors.Is(err, syscall.ELOOP) {
		return
	}
	path := filepath.Join(w.base, name)
	if !slices.ContainsFunc(w.faults, func(known *fs.PathError) bool { return known.Path == path }) {
		w.faults = append(w.faults, &fs.PathError{Op: "read", Path: path, Err: failure.Err})
	}
}

// DanglingLink says what is wrong with the link at path, whose target does not exist.
func DanglingLink(path string) string {
	target, _ := os.Readlink(path) // the message does without it
	text := "a link to " + target + ", which does not exist here"
	if filepath.Base(filepath.Dir(filepath.Dir(target))) == "containers" {
		text += "; with Docker as the runtime, " + filepath.Dir(filepath.Dir(target)) + " must be mounted or copied too"
	}
	return text
}
