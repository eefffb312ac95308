package diagnosis

import (
	"slices"

	"github.com/log2span/log2span/converter/tree"
	"github.com/log2span/log2span/internal/diagnosis/model"
	"github.com/log2span/log2span/internal/kube"
	"github.com/log2span/log2span/internal/tally"
)

// A TrafficObserver is an [Observer] that is also told of all requests, fast ones too.
type TrafficObserver interface {
	// Traffic takes requests of one server. The cells have those that the filters keep.
	Traffic(server *model.Process, s *tally.Slice)
}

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
	observer, wants := d.observer.(TrafficObserver)
	if !wants || len(e.traffic.Cells) == 0 {
		return
	}
	// Operators print httplog lines too, for their own metrics and probes. Only an audit event names a user.
	if e.Process.Service == kube.APIServer || slices.ContainsFunc(e.traffic.Cells, func(c tally.Cell) bool { return c.User != "" }) {
		observer.Traffic(e.Process, e.traffic)
	}
}
