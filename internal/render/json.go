package render

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"slices"

	"github.com/log2span/log2span/internal/batch"
	"github.com/log2span/log2span/internal/diagnosis"
	"github.com/log2span/log2span/internal/diagnosis/totals"
	"github.com/log2span/log2span/internal/text"
)

// SchemaVersion changes when a field of the JSON is removed or changes its meaning, not when one is added.
const SchemaVersion = 1

// A Document is an analysis and what it was made from.
type Document struct {
	Version int   `json:"version"`
	Input   Input `json:"input"`
	// Cluster is the name of the cluster, if it has one.
	Cluster string `json:"cluster,omitempty"`
	*totals.Report
	Baseline *Baseline `json:"baseline,omitempty"`
	// Others are the reports on further clusters in the input, by their slow time.
	Others []*Document `json:"other_clusters,omitempty"`
}

// Input counts what was read.
type Input struct {
	Files      int `json:"files"`
	Unreadable int `json:"unreadable"`
	Damaged    int `json:"damaged"`
	Filtered   int `json:"filtered"`
	Joined     int `json:"joined"`
}

// New returns the Document of a run, given the analysis of each cluster. It is
// about the one that is worst off: by an outage, and then by slow time.
func New(clusters map[string]*totals.Report, read batch.Result) *Document {
	var all []*Document
	for name, r := range clusters {
		r.Notes = slices.Insert(notes(r), 0, read.Lacks...)
		input := Input{read.Files, read.Unreadable, read.Damaged, read.Filtered, read.Clusters[name].Joined}
		all = append(all, &Document{Version: SchemaVersion, Input: input, Cluster: text.Safe(name), Report: r})
	}
	slices.SortFunc(all, func(a, b *Document) int {
		return cmp.Or(diagnosis.TrueFirst(a.Health == totals.Outage, b.Health == totals.Outage),
			cmp.Compare(b.SlowTime, a.SlowTime), cmp.Compare(len(b.Findings), len(a.Findings)), cmp.Compare(a.Cluster, b.Cluster))
	})
	if len(all) > 1 {
		all[0].Others = all[1:]
		all[0].Notes = append(all[0].Notes, fmt.Sprintf("The logs are of %d clusters, and this is about the one that is worst off. "+
			"For another, give its logs alone; if they are of one cluster, name it with --cluster.", len(all)))
	}
	return all[0]
}

// WriteJSON writes the document in the schema of docs/report.md.
func (d *Document) WriteJSON(w io.Writer) error {
	enc := json.NewEncoder(w)
	enc.SetIndent("", "  ")
	return enc.Encode(d)
}
