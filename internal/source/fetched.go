package source

import (
	"io"

	"github.com/log2span/log2span/internal/source/rotation"
)

// NotesFile is the file in which fetched logs say what they lack. Each of its
// lines that begins with NoteMissing or NoteLimited is for the user to see.
const NotesFile = "log2span-collect.log"

// The kinds of note.
const (
	// NoteMissing is about a log that could not be fetched, or not to its end.
	NoteMissing = "missing: "
	// NoteLimited is about logs that this way of fetching cannot reach.
	NoteLimited = "limited: "
)

// Fetched is logs that are open already. They are read as an archive of that
// name with those files would be, and any number of times.
type Fetched struct {
	Name  string
	Files []FetchedFile
}

// A FetchedFile is one piece of a log. Its path has slashes.
type FetchedFile struct {
	Path string
	Data *io.SectionReader
}

// Logs returns the pieces of each log, oldest first.
func (f Fetched) Logs() [][]FetchedFile {
	return rotation.Group(f.Files, func(piece FetchedFile) string { return piece.Path })
}

// Inputs returns an input for each log.
func (f Fetched) Inputs() (inputs []*Input) {
	for _, pieces := range f.Logs() {
		in := &Input{Name: memberName(f.Name, pieces[0].Path), Bundles: []string{f.Name}}
		for _, piece := range pieces {
			open := func() (*io.SectionReader, io.Closer, error) { return piece.Data, io.NopCloser(nil), nil }
			in.files = append(in.files, file{name: memberName(f.Name, piece.Path), paths: []string{piece.Path}, seekable: open})
			in.Size += piece.Data.Size()
		}
		inputs = append(inputs, in)
	}
	return inputs
}
