// Package outfile writes a command's output file without destroying an input,
// and without destroying an earlier output for nothing.
package outfile

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"

	"github.com/log2span/log2span/internal/source"
)

// ErrIsInput means that writing the output would destroy an input.
var ErrIsInput = errors.New("is also an input, and would be overwritten")

// overlap reports whether path is one of the inputs, and whether it is named
// outright rather than found in a folder or by a pattern.
func overlap(ctx context.Context, path string, inputs []string, stdin io.Reader) (reached, named bool) {
	out, err := os.Stat(path)
	if err != nil || !out.Mode().IsRegular() {
		return false, false
	}
	if file, ok := stdin.(*os.File); ok && slices.Contains(inputs, "-") {
		if in, err := file.Stat(); err == nil && os.SameFile(in, out) {
			return true, true
		}
	}
	return source.Reaches(ctx, inputs, out)
}

func replaceable(path, ours string) bool {
	f, err := os.Open(path)
	if err != nil {
		return false
	}
	defer f.Close()
	head := make([]byte, len(ours))
	_, err = io.ReadFull(f, head)
	return errors.Is(err, io.EOF) || string(head) == ours
}

// A File is created, or emptied, by its first Write. Until then it is not
// there to be taken for a log in an input folder, and a run that fails on a
// mistyped input leaves the earlier output alone.
type File struct {
	path string
	file *os.File
}

// New returns a File, or an error if path plainly cannot be one. The inputs are
// paths, globs or "-" for stdin. A file that a folder or a glob leads to is an input too,
// unless it is empty or begins with ours, the mark of an earlier output. Then
// New removes it, since it would be read while it is being written.
func New(ctx context.Context, path string, inputs []string, stdin io.Reader, ours string) (*File, error) {
	reached, named := overlap(ctx, path, inputs, stdin)
	if named || reached && !replaceable(path, ours) {
		return nil, fmt.Errorf("%s %w", path, ErrIsInput)
	}
	if reached {
		if err := os.Remove(source.Resolve(path)); err != nil {
			return nil, err
		}
	}
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		return nil, fmt.Errorf("cannot write %s: it is a folder", path)
	}
	if _, err := os.Stat(filepath.Dir(path)); err != nil {
		return nil, fmt.Errorf("cannot write %s: %w", path, err)
	}
	return &File{path: path}, nil
}

func (f *File) Write(p []byte) (int, error) {
	if f.file == nil {
		var err error
		if f.file, err = os.OpenFile(f.path, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o666); err != nil {
			return 0, err
		}
	}
	return f.file.Write(p)
}

// Close closes the file. If nothing was written, it leaves an empty file after
// a run that went well (ok), and touches nothing otherwise.
func (f *File) Close(ok bool) error {
	if f.file == nil {
		if !ok {
			return nil
		}
		if _, err := f.Write(nil); err != nil {
			return err
		}
	}
	return f.file.Close()
}
