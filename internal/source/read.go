package source

import (
	"bytes"
	"context"
	"errors"
	"io"
	"sync/atomic"

	"github.com/log2span/log2span/internal/source/readahead"
	"github.com/log2span/log2span/internal/source/rotation"
)

// A walker reads one input.
type walker struct {
	ctx      context.Context
	in       *Input
	consumer Consumer
	limits   limits

	expanded     atomic.Int64
	members      int
	errExpansion error
	// reported is the last failure, until reading has moved on. A truncation
	// fails a member and every archive around it, and is reported only once.
	reported error
}

// Read delivers everything in the input to c. It returns early if ctx ends.
func (in *Input) Read(ctx context.Context, c Consumer) { in.readWithin(ctx, c, defaultLimits) }

func (in *Input) readWithin(ctx context.Context, c Consumer, l limits) {
	w := &walker{ctx: ctx, in: in, consumer: c, limits: l}
	w.errExpansion = refusef("the archive expands more than %d times, so the rest of it was not read", l.inputRatio)
	w.readPieces(in.files)
	if _, total := in.Progress(); !in.Pipe {
		in.read.Store(total) // what was passed over is done too
	}
}

func (w *walker) fail(name string, err error) {
	if w.ctx.Err() != nil || w.reported != nil && errors.Is(explain(err), w.reported) {
		return
	}
	w.reported = explain(err)
	w.consumer.Fail(name, w.reported)
}

// feed gives one piece to a log.
func (w *walker) feed(log Log, name string, r io.Reader) {
	if _, isPlain := r.(*io.SectionReader); !isPlain {
		r = w.meterLog(r)
	}
	if err := log.Piece(name, r); err != nil {
		w.fail(name, partlyRead(err))
		w.reported = explain(err)
	}
}

// admit counts a member of an archive, and reports whether to go on.
func (w *walker) admit(archive string) bool {
	switch w.members++; {
	case w.inputExceeded():
		w.fail(archive, w.errExpansion)
		return false
	case w.members == w.limits.members+1:
		w.consumer.Fail(archive, refusef("it has more than %d members, so the rest were not read", w.limits.members))
	}
	w.reported = nil
	return w.members <= w.limits.members && w.ctx.Err() == nil
}

func (w *walker) open(f file) Log {
	info := LogInfo{Name: f.name, Member: f.depth > 0, Live: w.in.Pipe && f.depth == 0}
	for _, p := range f.paths {
		info.Paths = append(info.Paths, rotation.Of(p).Log)
	}
	return w.consumer.Open(info)
}

// readPieces reads the files of one log, given oldest first.
func (w *walker) readPieces(files []file) {
	var log Log
	for _, f := range files {
		w.reported = nil
		err := w.readFile(f, func(text io.Reader) {
			if log == nil {
				log = w.open(f)
			}
			w.feed(log, f.name, text)
		})
		if err != nil {
			w.fail(f.name, err)
		}
	}
	if log != nil {
		log.Close()
	}
}

// largeFile is the size above which a plain file is given to its log as a section.
const largeFile = 1 << 20

// readFile calls text if f is a log, and reads its members if it is an archive.
func (w *walker) readFile(f file, text func(io.Reader)) error {
	if f.special != nil {
		w.consumer.PassOver(f.name, *f.special)
		return nil
	}
	raw, err := w.openRaw(f)
	if err != nil {
		return err
	}
	defer raw.Close()
	if raw.section != nil && w.readZip(f, raw.section) {
		return nil
	}
	c, err := w.peel(raw, f)
	if err != nil {
		return err
	}
	if c.members != nil {
		w.readArchive(f, c, raw)
		return nil
	}
	defer c.Close()
	raw.recorder.room.Store(-1) // only an archive is read again
	switch {
	case c.skip != nil:
		w.consumer.PassOver(f.name, *c.skip)
	case raw.section != nil && c.depth == 0 && raw.section.Size() > largeFile:
		text(w.unread(raw.section, c.Buffered()))
	default:
		text(c)
	}
	return nil
}

// unread returns the rest of a plain file, from the bytes that are still buffered.
func (w *walker) unread(file *io.SectionReader, buffered int) *io.SectionReader {
	at, _ := file.Seek(-int64(buffered), io.SeekCurrent) // they were read, so it cannot fail
	w.in.read.Add(-int64(buffered))
	return io.NewSectionReader(file, at, file.Size()-at)
}

// readZip reads a zip by its directory, and reports whether data is one.
func (w *walker) readZip(f file, data *io.SectionReader) bool {
	var magic [len(zipLocal)]byte
	if _, err := data.ReadAt(magic[:], 0); err != nil || !isZip(magic[:]) {
		return false
	}
	files, err := zipFiles(data, f)
	if err != nil {
		return false // its local headers may still be good
	}
	for _, pieces := range rotation.Group(files, func(m file) string { return m.paths[0] }) {
		for range pieces {
			if !w.admit(f.name) {
				return true
			}
		}
		w.readPieces(pieces)
	}
	return true
}

// rawFile is an open file, before any decoding.
type rawFile struct {
	io.Reader
	io.Closer
	section  *io.SectionReader // if it is seekable
	recorder recorder
	// rewind opens it again, or returns nil if that cannot be done.
	rewind func() (*rawFile, error)
}

type readerAtFunc func([]byte, int64) (int, error)

func (f readerAtFunc) ReadAt(p []byte, off int64) (int, error) { return f(p, off) }

type closerFunc func() error

func (f closerFunc) Close() error { return f() }

func (w *walker) openRaw(f file) (*rawFile, error) {
	raw := &rawFile{rewind: func() (*rawFile, error) { return w.openRaw(f) }}
	if f.seekable != nil {
		data, closer, err := f.seekable()
		if err != nil {
			return nil, err
		}
		raw.section = io.NewSectionReader(readerAtFunc(func(p []byte, off int64) (int, error) {
			return w.count(data.ReadAt(p, off))
		}), 0, data.Size())
		raw.Reader, raw.Closer = raw.section, closer
		return raw, nil
	}
	stream, err := f.stream()
	if err != nil {
		return nil, err
	}
	raw.Closer = stream
	switch {
	case f.depth > 0:
		raw.Reader = w.meterLayer(stream)
	case w.in.Pipe:
		// A silent pipe must not hold up cancellation, so it is read on another goroutine.
		ahead := readahead.New(w.ctx, w.counted(stream), true)
		raw.recorder.room.Store(int64(w.limits.replay))
		raw.Reader = io.TeeReader(ahead, &raw.recorder)
		raw.Closer = closerFunc(func() error {
			ahead.Stop()
			return stream.Close()
		})
		raw.rewind = func() (*rawFile, error) {
			data := raw.recorder.data
			if data == nil {
				return nil, nil
			}
			return &rawFile{Reader: w.counted(bytes.NewReader(data)), Closer: io.NopCloser(nil)}, nil
		}
	default:
		raw.Reader = w.counted(stream)
	}
	return raw, nil
}

// count notes a read of the input itself.
func (w *walker) count(n int, err error) (int, error) {
	w.in.read.Add(int64(n))
	if cancelled := w.ctx.Err(); cancelled != nil {
		return n, cancelled
	}
	return n, err
}

func (w *walker) counted(r io.Reader) io.Reader {
	return readerFunc(func(p []byte) (int, error) { return w.count(r.Read(p)) })
}
