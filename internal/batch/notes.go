package batch

import (
	"bufio"
	"io"
	"strings"

	"github.com/log2span/log2span/internal/source"
	"github.com/log2span/log2span/internal/text"
)

// A notesReader reads a [source.NotesFile].
type notesReader struct{ in *input }

func (n notesReader) Piece(_ string, r io.Reader) error {
	lines := bufio.NewScanner(r)
	for lines.Scan() && len(n.in.lacks) < maxLines {
		if note, ok := strings.CutPrefix(lines.Text(), source.NoteMissing); ok {
			n.in.lacks = append(n.in.lacks, note)
			n.in.unreadable++
		} else if note, ok := strings.CutPrefix(lines.Text(), source.NoteLimited); ok {
			n.in.lacks = append(n.in.lacks, note)
		}
	}
	return lines.Err()
}

func (notesReader) Close() {}
func (notesReader) Drop()  {}

// lacks tells what fetched logs say that they lack.
func (r *report) lacks(inputs []*input) {
	for _, in := range inputs {
		for _, note := range in.lacks {
			r.run.printer.Printf("%s", note)
			r.Lacks = append(r.Lacks, text.Safe(note))
		}
	}
	if r.run.Redact && len(r.Lacks) > 0 { // the notes name nodes
		r.Lacks = []string{"Not every log of the control plane could be fetched; without --redact, this says which."}
	}
}
