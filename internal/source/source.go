// Package source finds the logs behind the paths on a command line: in files,
// pipes, folders and globs, and inside any nesting of compression and
// archives. It hands each log to a [Consumer] as plain bytes, its rotated
// pieces oldest first, and writes nothing to disk.
package source

import (
	"io"
	"sync/atomic"
)

// A Consumer receives what an [Input] holds, on the goroutine that reads it.
// Names come from the input and are not safe to print.
type Consumer interface {
	// Open begins a log. Several members of an archive can be open at once.
	Open(LogInfo) Log
	// PassOver reports a file that is not a log.
	PassOver(name string, why Reason)
	// Fail reports what could not be read, or not to its end.
	Fail(name string, err error)
	// Notice reports something that the user should know.
	Notice(name, text string)
}

// LogInfo describes a log.
type LogInfo struct {
	// Name is that of its oldest piece.
	Name string
	// Paths are the paths it is known by, with slashes and without the
	// suffixes of rotation and compression. They may name its pod.
	Paths []string
	// Member is true inside an archive. Nothing after a member can be read
	// until it has been, and only a member can be dropped.
	Member bool
	// Live is true for a pipe, whose writer may pause for any length of time.
	Live bool
}

// A Log receives the pieces of one log.
type Log interface {
	// Piece reads the next piece to its end, and returns the error from r if
	// it is not io.EOF. For a large plain file, r is an *io.SectionReader.
	Piece(name string, r io.Reader) error
	// Close follows the last piece.
	Close()
	// Drop takes a closed log back: its pieces came out of order, and will be
	// delivered again.
	Drop()
}

// A Reason says why a file was passed over.
type Reason struct {
	// Text completes the sentence "it is ...".
	Text string
	// Empty is true for a file with no content.
	Empty bool
	// Opaque is true for what may well hold a log, but cannot be read.
	Opaque bool
}

// An Input is a pipe, a file, or the files that are rotated pieces of one log.
// Different inputs can be read at the same time.
type Input struct {
	// Name is that of its oldest file.
	Name string
	// Bundles lists the folders and globs through which it was reached.
	Bundles []string
	// Named is true if the command line names one of its files.
	Named bool
	// Pipe is true if it can be read only once, as it arrives.
	Pipe bool
	// Size is the number of bytes on disk, or 0 for a pipe.
	Size int64

	files []file
	read  atomic.Int64
	again atomic.Int64 // bytes that further passes over an archive add to Size
}

// Again returns an input of the same files, which can be read meanwhile. It must not be a pipe.
func (in *Input) Again() *Input { return &Input{Name: in.Name, Size: in.Size, files: in.files} }

// Progress returns how many bytes, before decompression, have been read and
// how many are expected. It may be called while the input is being read.
func (in *Input) Progress() (done, total int64) {
	return in.read.Load(), in.Size + in.again.Load()
}
