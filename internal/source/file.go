package source

import (
	"bytes"
	"io"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"syscall"
)

// A file is something that can be opened by itself: a file on disk, a pipe,
// or a member of a zip whose directory is at hand.
type file struct {
	name  string
	paths []string
	named bool
	// special is why a device, socket, pipe or broken link in a folder is passed over.
	special *Reason
	// depth is the number of layers around it. Only a member has any.
	depth int

	// Just one of these is set.
	seekable func() (*io.SectionReader, io.Closer, error)
	stream   func() (io.ReadCloser, error)
}

func diskFile(e *entry) file {
	f := file{name: e.name, named: e.named}
	for _, p := range union([]string{e.real}, e.aliases) {
		f.paths = append(f.paths, filepath.ToSlash(p))
	}
	if size := e.info.Size(); size == 0 {
		// Files in /proc and on some FUSE mounts have content but no size.
		f.stream = func() (io.ReadCloser, error) { return os.Open(e.name) }
		return f
	}
	f.seekable = func() (*io.SectionReader, io.Closer, error) {
		// The flag means nothing to a regular file, but saves four system calls.
		h, err := os.OpenFile(e.name, os.O_RDONLY|syscall.O_NONBLOCK, 0)
		if err != nil {
			return nil, nil, err
		}
		info, err := h.Stat()
		if err != nil {
			_ = h.Close()
			return nil, nil, err
		}
		return io.NewSectionReader(h, 0, info.Size()), h, nil
	}
	return f
}

// FromReader returns the input that r is: a pipe, unless it is a regular file.
func FromReader(name string, r io.Reader) *Input {
	if r == nil {
		r = bytes.NewReader(nil)
	}
	in := &Input{Name: name, Named: true, files: []file{{name: name, named: true}}}
	if rest := redirected(r); rest != nil {
		in.Size = rest.Size()
		in.files[0].seekable = func() (*io.SectionReader, io.Closer, error) {
			return io.NewSectionReader(rest, 0, rest.Size()), io.NopCloser(nil), nil
		}
		return in
	}
	in.Pipe = true
	in.files[0].stream = func() (io.ReadCloser, error) { return io.NopCloser(r), nil }
	return in
}

// redirected returns what is left of r if it is a regular file, as with `< bundle.zip`.
func redirected(r io.Reader) *io.SectionReader {
	h, ok := r.(*os.File)
	if !ok {
		return nil
	}
	info, err := h.Stat()
	if err != nil || !info.Mode().IsRegular() {
		return nil
	}
	at, err := h.Seek(0, io.SeekCurrent)
	if err != nil || at >= info.Size() {
		return nil
	}
	return io.NewSectionReader(h, at, info.Size()-at)
}

// openLazily returns a file that is opened by its first Read. Opening a FIFO blocks until
// it has a writer, and only reads run on a goroutine that a cancelled run need not wait for.
func openLazily(name string) io.ReadCloser {
	open := sync.OnceValues(func() (*os.File, error) { return os.Open(name) })
	read := func(p []byte) (int, error) {
		file, err := open()
		if err != nil {
			return 0, err
		}
		return file.Read(p)
	}
	return struct {
		io.Reader
		io.Closer
	}{readerFunc(read), closerFunc(func() error {
		go func() {
			if file, err := open(); err == nil {
				_ = file.Close() // it was only read
			}
		}()
		return nil
	})}
}

// A recorder keeps the start of a pipe, so that a small archive can be read again.
type recorder struct {
	// room is how much more it keeps. It is negative once the recorder has given up. Only it is safe for concurrent use.
	room atomic.Int64
	data []byte
}

func (r *recorder) Write(p []byte) (int, error) {
	if r.room.Add(-int64(len(p))) < 0 {
		r.data = nil
	} else {
		r.data = append(r.data, p...)
	}
	return len(p), nil
}
