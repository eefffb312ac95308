package diagnosis

import (
	"slices"

	"github.com/log2span/log2span/converter/tree"
	"github.com/log2span/log2span/internal/kube"
	"github.com/log2span/log2span/internal/tally"
)

// AddTally is [Diagnoser.Add] for a batch of requests, given their sums.
func (d *Diagnoser) AddTally(batch *tree.Trace, s *tally.Slice) {
	d.Add(batch)
	d.byTrace[batch].traffic = s
}

// AddLateTally takes the sums of requests whose batch has gone before them.
func (d *Diagnoser) AddLateTally(batch *tree.Trace, s *tally.Slice) {
	end := max(d.current.Start, s.Start)
	if n := len(d.queue); n > 0 { // their own time would be taken for the start of an older log
		end = d.queue[n-1].end
	}
	d.queue = append(d.queue, &entry{trace: batch, end: end, traffic: s, left: true, kept: d.observer != nil})
	d.release()
}

// tellTraffic tells the observer of an entry's requests.
func (d *Diagnoser) tellTraffic(e *entry) {
	cells := e.traffic.Cells
	// Operators print httplog lines too, for their own metrics and probes. Only an audit event names a user.
	namesUser := func(c tally.Cell) bool { return c.User != "" }
	if len(cells) > 0 && (e.Process.Service == kube.APIServer || slices.ContainsFunc(cells, namesUser)) {
		d.observer.Traffic(e.traffic)
	}
}
