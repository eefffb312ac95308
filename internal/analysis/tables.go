package analysis

import (
	"cmp"
	"math"
	"slices"
	"time"

	"github.com/DataDog/sketches-go/ddsketch"
)

const (
	// accuracy is the relative error of a percentile.
	accuracy = 0.01
	// sketchBins at that accuracy span 1 µs to a day.
	sketchBins = 1280
	// maxNames bounds the operations, and the steps, that have a row of their own.
	maxNames = 512
	maxCosts = 20
)

type tables struct {
	operations, steps                             latencies
	resources, prefixes, clients, users, webhooks totals
}

func newTables() tables { return tables{operations: latencies{}, steps: latencies{}} }

func (t *tables) addRequest(it *item, part time.Duration) {
	op := t.operations.row(it.Service, it.Name)
	op.add(it.length())
	op.Time += part
	for _, s := range it.steps {
		t.steps.row(s.service, s.name).add(s.duration)
	}
	t.resources.add(it.resource, it, part)
	t.prefixes.add(it.prefix, it, part)
	t.clients.add(it.Client, it, part)
	t.users.add(it.User, it, part)
}

func (t *tables) addPiece(it *item, p *piece, part time.Duration) {
	if it.role == request {
		t.steps.row(p.part.process.service, p.step).Time += part
		t.webhooks.add(p.webhook, it, part)
	}
}

func (t *tables) finish(r *Report) {
	r.Operations, r.Steps = t.operations.sorted(r), t.steps.sorted(r)
	r.Resources, r.KeyPrefixes = t.resources.top(r, maxCosts), t.prefixes.top(r, maxCosts)
	r.Users = t.users.top(r, maxCosts)
	r.Clients, r.Webhooks = t.clients.top(r, maxCosts), t.webhooks.top(r, maxCosts)
}

type latencies map[[2]string]*latency

type latency struct {
	Latency
	min    time.Duration
	sketch *ddsketch.DDSketch
}

func (l latencies) row(service, name string) *latency {
	key := [2]string{service, name}
	if l[key] == nil && len(l) >= maxNames {
		key = [2]string{"", "(others)"}
	}
	if l[key] == nil {
		sketch, _ := ddsketch.LogCollapsingLowestDenseDDSketch(accuracy, sketchBins) // fails only for an accuracy outside (0, 1)
		l[key] = &latency{Latency: Latency{Service: key[0], Name: key[1]}, min: math.MaxInt64, sketch: sketch}
	}
	return l[key]
}

func (l *latency) add(ns int64) {
	d := time.Duration(ns)
	l.Count, l.min, l.Max = l.Count+1, min(l.min, d), max(l.Max, d)
	_ = l.sketch.Add(float64(ns)) // every int64 is in its range
}

// percentile goes by nearest rank, so that the p99 of a few is their slowest.
func (l *latency) percentile(p int) time.Duration {
	rank := (l.Count*p + 99) / 100
	if rank >= l.Count {
		return l.Max
	}
	v, _ := l.sketch.GetValueAtQuantile((float64(rank) - 0.5) / float64(l.Count-1)) // it is not empty, and that is inside (0, 1)
	return min(max(time.Duration(v), l.min), l.Max)
}

func (l latencies) sorted(r *Report) []Latency {
	rows := []Latency{}
	for _, row := range l {
		if row.Count > 0 {
			row.P50, row.P99, row.Portion = row.percentile(50), row.percentile(99), r.portion(row.Time)
			rows = append(rows, row.Latency)
		}
	}
	slices.SortFunc(rows, func(a, b Latency) int {
		return cmp.Or(cmp.Compare(b.Time, a.Time), cmp.Compare(a.Service, b.Service), cmp.Compare(a.Name, b.Name))
	})
	return rows
}
