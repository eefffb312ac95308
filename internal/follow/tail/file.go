package tail

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"math"
	"os"

	"github.com/zeebo/xxh3"

	"github.com/log2span/log2span/internal/follow/state"
	"github.com/log2span/log2span/internal/source"
)

var (
	errRewritten = errors.New("the file no longer holds what was read from it")
	// errContent marks a file that no later attempt will read either.
	errContent = errors.New("cannot be followed")
)

// A file is an open piece of a log, plain or compressed.
type file struct {
	*os.File
	info os.FileInfo
	head []byte // the first state.Window bytes, when it was opened
	// unpack is nil for a plain file.
	unpack source.Decoder

	stream io.ReadCloser // of a compressed file, at offset
	offset int64
	last   []byte // the state.Window bytes before offset
}

func open(path string) (*file, error) {
	handle, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	f := &file{File: handle}
	if f.info, err = f.Stat(); err == nil {
		err = f.readHead()
	}
	if err != nil {
		f.close()
		return nil, err
	}
	return f, nil
}

func (f *file) readHead() (err error) {
	if f.head, err = f.window(0); err != nil {
		return err
	}
	if f.unpack = source.DecoderFor(f.head); f.unpack != nil {
		// What a damaged stream gives before its fault is still worth reading.
		if f.head, err = f.window(0); len(f.head) == 0 && err != nil {
			return fmt.Errorf("%s %w: %w", f.Name(), errContent, err)
		}
	}
	// The parser would count its offsets in UTF-8, and they would not be the file's.
	if bytes.HasPrefix(f.head, []byte{0xff, 0xfe}) || bytes.HasPrefix(f.head, []byte{0xfe, 0xff}) {
		return fmt.Errorf("%s %w: it is UTF-16, which only convert reads", f.Name(), errContent)
	}
	return nil
}

// close cannot lose anything, since the file was only read.
func (f *file) close() {
	if f.stream != nil {
		_ = f.stream.Close()
	}
	_ = f.Close()
}

// from returns the content from an offset on.
func (f *file) from(offset int64) (io.ReadCloser, error) {
	if f.unpack == nil {
		return io.NopCloser(io.NewSectionReader(f, offset, math.MaxInt64-offset)), nil
	}
	r, err := f.unpack(bufio.NewReader(io.NewSectionReader(f, 0, math.MaxInt64)))
	if err != nil {
		return nil, err
	}
	if _, err := io.CopyN(io.Discard, r, offset); err != nil && !errors.Is(err, io.EOF) {
		return nil, errors.Join(err, r.Close())
	}
	return r, nil
}

// window returns up to state.Window bytes from an offset.
func (f *file) window(offset int64) ([]byte, error) {
	r, err := f.from(offset)
	if err != nil {
		return nil, err
	}
	defer r.Close()
	return io.ReadAll(io.LimitReader(r, state.Window))
}

// before returns the state.Window bytes before an offset, or io.EOF if the file is shorter.
func (f *file) before(offset int64) ([]byte, error) {
	n := min(offset, state.Window)
	b, err := f.window(offset - n)
	if int64(len(b)) >= n {
		return b[:n], nil
	}
	if err == nil {
		err = io.EOF
	}
	return nil, err
}

// A likeness is how well a file fits an identity.
type likeness uint8

const (
	unlike  likeness = iota
	shorter          // it begins alike, as a copy made before the last lines were written
	same
)

func beginsLike(head []byte, id state.File) bool {
	n := min(id.Size, state.Window)
	return n > 0 && int64(len(head)) >= n && xxh3.Hash(head[:n]) == id.Head
}

func (f *file) compare(id state.File) likeness {
	if !beginsLike(f.head, id) {
		return unlike
	}
	switch last, err := f.before(id.Size); {
	case err != nil:
		return shorter
	case xxh3.Hash(last) == id.Tail:
		return same
	}
	return unlike
}

// seek makes read go on from an offset.
func (f *file) seek(offset int64) (err error) {
	f.offset = offset
	f.last, err = f.before(offset)
	return err
}

// read returns the next bytes, in buf, or none at the end. It reads the bytes
// before them again, so that it never joins the content of a file that was
// truncated and has grown since to what the file held before.
func (f *file) read(buf []byte) (data []byte, err error) {
	overlap := len(f.last)
	var n int
	if f.unpack == nil {
		n, err = f.ReadAt(buf, f.offset-int64(overlap))
		if (err == nil || errors.Is(err, io.EOF)) && !bytes.HasPrefix(buf[:n], f.last) {
			return nil, errRewritten
		}
	} else {
		if f.stream == nil {
			if f.stream, err = f.from(f.offset); err != nil {
				return nil, err
			}
		}
		for n = copy(buf, f.last); n == overlap && err == nil; {
			n, err = f.stream.Read(buf[overlap:])
			n += overlap
		}
	}
	if n > overlap {
		f.offset += int64(n - overlap)
		f.last = append(f.last[:0], buf[max(0, n-state.Window):n]...)
		return buf[overlap:n], nil // an error comes again with the next read
	}
	if errors.Is(err, io.EOF) {
		err = nil
	}
	return nil, err
}

// extend returns id, grown to cover all that has been read.
func (f *file) extend(id state.File) state.File {
	if f.offset <= id.Size {
		return id
	}
	if id.Size < state.Window {
		if f.offset <= state.Window {
			f.head = bytes.Clone(f.last)
		} else if head, err := f.window(0); err == nil && beginsLike(head, id) && len(head) == state.Window {
			f.head = head
		} else {
			return id // it has just been rewritten, as the next read will find
		}
		id.Head = xxh3.Hash(f.head)
	}
	id.Size, id.Tail = f.offset, xxh3.Hash(f.last)
	return id
}

// identity returns what can be told of a file that has not been read yet.
func (f *file) identity() state.File {
	hash := xxh3.Hash(f.head)
	return state.File{Size: int64(len(f.head)), Head: hash, Tail: hash}
}
