// Package spool sorts more traces than fit in memory. It keeps sorted runs of
// encoded traces, the first in memory and the rest in a temporary file that no
// crash can leave behind, and merges them.
package spool

import (
	"bytes"
	"fmt"
	"os"
	"slices"
	"sync"

	"github.com/log2span/log2span/converter/tree"
)

// segmentSize is about how much of a run is written, and read back, at once.
const segmentSize = 32 << 10

// A segment is a whole number of encoded traces.
type segment struct {
	data   []byte // or nil if they are in the file
	offset int64
	size   int
}

// A Run is a sorted sequence of traces in a [Store].
type Run struct {
	// Size is the number of bytes that it takes.
	Size     int
	segments []segment
}

// A Store holds runs. It is safe for concurrent use.
type Store struct {
	mu     sync.Mutex
	memory int // still free
	file   *os.File
	size   int64
}

// New returns a store that makes no file until it holds that many bytes.
func New(memory int) *Store { return &Store{memory: memory} }

// Close frees the file. The runs cannot be read afterwards.
func (s *Store) Close() error {
	if s.file == nil {
		return nil
	}
	return s.file.Close()
}

// Write stores traces, which must be sorted by [engine.Compare].
func (s *Store) Write(traces []*tree.Trace) (Run, error) {
	w := runWriter{store: s}
	for _, t := range traces {
		if err := w.add(t); err != nil {
			return Run{}, err
		}
	}
	err := w.flush()
	return w.run, err
}

type runWriter struct {
	store *Store
	codec codec
	run   Run
}

func (w *runWriter) add(t *tree.Trace) error {
	w.codec.write(t)
	if len(w.codec.data) < segmentSize {
		return nil
	}
	return w.flush()
}

func (w *runWriter) flush() error {
	if len(w.codec.data) == 0 {
		return nil
	}
	seg, err := w.store.put(w.codec.data)
	if err != nil {
		return fmt.Errorf("these logs need a temporary file to be put in order of time: %w "+
			"(set %s to a folder with free space)", err, TempVariable)
	}
	w.run.segments = append(w.run.segments, seg)
	w.run.Size += seg.size
	w.codec = codec{data: w.codec.data[:0]}
	return nil
}

func (s *Store) put(data []byte) (segment, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(data) <= s.memory {
		s.memory -= len(data)
		return segment{data: bytes.Clone(data), size: len(data)}, nil
	}
	if s.file == nil {
		f, err := CreateUnlinked()
		if err != nil {
			return segment{}, err
		}
		s.file = f
	}
	seg := segment{offset: s.size, size: len(data)}
	s.size += int64(len(data))
	_, err := s.file.WriteAt(data, seg.offset)
	return seg, err
}

// get returns a segment's bytes. If they are in the file, it reads them into buf.
func (s *Store) get(seg segment, buf *[]byte) ([]byte, error) {
	if seg.data != nil {
		return seg.data, nil
	}
	*buf = slices.Grow((*buf)[:0], seg.size)[:seg.size]
	_, err := s.file.ReadAt(*buf, seg.offset) // the file was set before the segment was made, and never changes
	return *buf, err
}
