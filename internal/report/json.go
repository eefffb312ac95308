package report

import (
	"encoding/json"
	"io"

	"github.com/log2span/log2span/internal/analysis"
	"github.com/log2span/log2span/internal/pipeline"
)

// SchemaVersion changes when a field of the JSON is removed or changes its meaning, not when one is added.
const SchemaVersion = 1

// A Document is an analysis and what it was made from.
type Document struct {
	Version int   `json:"version"`
	Input   Input `json:"input"`
	*analysis.Report
}

// Input counts what was read.
type Input struct {
	Files      int `json:"files"`
	Unreadable int `json:"unreadable"`
	Damaged    int `json:"damaged"`
	Filtered   int `json:"filtered"`
	Joined     int `json:"joined"`
}

// New returns the Document of a run.
func New(r *analysis.Report, read pipeline.Result) *Document {
	return &Document{SchemaVersion, Input{read.Files, read.Unreadable, read.Damaged, read.Filtered, read.Join.Joined}, r}
}

// WriteJSON writes the document in the schema of docs/report.md.
func (d *Document) WriteJSON(w io.Writer) error {
	enc := json.NewEncoder(w)
	enc.SetIndent("", "  ")
	return enc.Encode(d)
}
