package source

import (
	"bufio"
	"io"
	"path/filepath"
)

// This file is for readers of logs that are still being written, which list
// and open the pieces themselves.

// LiveName returns the name of the file that a rotated piece once was, such as
// 0.log for 0.log.20240101-120000.gz. Any other name is returned as it is.
func LiveName(name string) string { return filepath.FromSlash(rotationOf(filepath.ToSlash(name)).log) }

// OldestFirst orders the names of one log's pieces. Of a piece that is there
// both plain and compressed it keeps the plain name, since the other file may
// not be complete yet.
func OldestFirst(names []string) []string {
	var kept []string
	index := map[rotation]int{}
	for _, name := range names {
		r := rotationOf(name)
		if i, twin := index[r]; !twin {
			index[r], kept = len(kept), append(kept, name)
		} else if len(name) < len(kept[i]) {
			kept[i] = name
		}
	}
	sortRotated(kept, rotationOf)
	return kept
}

// Decompressor returns the decoder of the data that head begins, or nil if it
// is not compressed.
func Decompressor(head []byte) func(*bufio.Reader) (io.ReadCloser, error) { return decoderFor(head) }
