package totals

import (
	"cmp"
	"math"
	"slices"
	"time"

	"github.com/log2span/log2span/internal/diagnosis/model"
	"github.com/log2span/log2span/internal/tally"
)

// Traffic describes all requests of the audit events and httplog lines, fast ones too.
type Traffic struct {
	Load
	// Clients made the most requests.
	Clients []ClientLoad `json:"clients"`
	// MissedObjectives are the requests that were slower than Kubernetes promises, the worst first.
	MissedObjectives []MissedObjective `json:"missed_objectives"`

	// AllClients has those beyond the listed ones too, and Judged counts the requests that have an objective.
	AllClients []ClientLoad `json:"-"`
	Judged     int64        `json:"-"`
	// Covered is the time that the rates are of.
	Covered time.Duration `json:"-"`
}

// A Load is some requests. Its durations are 0 if the logs give none.
type Load struct {
	Requests  int64   `json:"requests"`
	PerSecond float64 `json:"per_second"`
	// Failed got a 5xx, and Rejected a 429.
	Failed   int64         `json:"failed"`
	Rejected int64         `json:"rejected"`
	P50      time.Duration `json:"p50_ns"`
	P99      time.Duration `json:"p99_ns"`
	Max      time.Duration `json:"max_ns"`
	// Busy is the sum of the durations, and Timed their number.
	Busy  time.Duration `json:"busy_ns"`
	Timed int64         `json:"-"`
}

// A ClientLoad is the requests of one client.
type ClientLoad struct {
	Name string `json:"name"`
	Load
	// Share is its part of all requests.
	Share float64 `json:"share"`
}

type traffic struct {
	all  tally.Counts
	span model.Interval
	// clients are weighed by their requests, each as one nanosecond.
	clients    counter[string, tally.Counts]
	objectives objectives
	series     series
}

// Traffic implements [diagnosis.Observer].
func (b *Builder) Traffic(s *tally.Slice) {
	t := &b.traffic
	if len(s.Cells) > 0 {
		t.span = t.span.Hull(model.Interval{Start: s.First, End: s.Last})
	}
	for i := range s.Cells {
		cell := &s.Cells[i]
		t.all.Merge(&cell.Counts)
		t.clients.add(cell.Client, time.Duration(cell.Requests), maxNames).more.Merge(&cell.Counts)
		t.objectives.add(s.Start, cell)
		if b.each != nil {
			t.series.add(s.Start, cell)
		}
	}
}

func (t *traffic) finish(r *Report) {
	if t.all.Requests == 0 {
		return
	}
	covered := time.Duration(r.Covered.Overlap(t.span))
	if covered == 0 {
		covered = t.span.Duration()
	}
	covered = max(covered, time.Second)
	r.Traffic = &Traffic{Load: loadOf(&t.all, covered), Covered: covered, Judged: t.objectives.judged, MissedObjectives: t.objectives.missed()}
	var clients []ClientLoad
	for _, c := range t.clients.sorted() {
		clients = append(clients, ClientLoad{model.Clean(c.key), loadOf(&c.more, covered), rounded(float64(c.more.Requests) / float64(t.all.Requests))})
	}
	slices.SortFunc(clients, func(a, b ClientLoad) int {
		return cmp.Or(cmp.Compare(b.Requests, a.Requests), cmp.Compare(a.Name, b.Name))
	})
	r.Traffic.AllClients, r.Traffic.Clients = clients, clients[:min(len(clients), listedCosts)]
	r.Series = t.series.finish(&t.all)
}

func loadOf(c *tally.Counts, covered time.Duration) Load {
	return Load{
		Requests: c.Requests, PerSecond: rounded(float64(c.Requests) / covered.Seconds()), Failed: c.Failed, Rejected: c.Rejected,
		P50: c.Quantile(0.5), P99: c.Quantile(0.99), Max: c.Max, Busy: c.Busy, Timed: c.Timed,
	}
}

func rounded(x float64) float64 { return math.Round(x*1e6) / 1e6 }
