package totals

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/log2span/log2span/internal/diagnosis/model"
	"github.com/log2span/log2span/internal/kube"
	"github.com/log2span/log2span/internal/tally"
)

// Kubernetes' objectives for the latency of API calls are in sig-scalability/slos/api_call_latency.md of
// kubernetes/community. The 99th percentile of each resource and verb is taken over five minutes, and must be
// within its limit for 99% of the time.
const objectiveWindow = 5 * model.Minute

var objectiveLimits = map[string]time.Duration{
	"create": time.Second, "update": time.Second, "patch": time.Second, "delete": time.Second,
	"get": time.Second, "list": 30 * time.Second,
}

// A MissedObjective is a resource and a verb whose 99th percentile was over Kubernetes' limit.
type MissedObjective struct {
	Resource string        `json:"resource"`
	Verb     string        `json:"verb"`
	Limit    time.Duration `json:"limit_ns"`
	// P99 is that of the worst five minutes, which began at Start.
	P99   time.Duration `json:"p99_ns"`
	Start time.Time     `json:"start"`

	windows int
}

type objectives struct {
	judged int64
	// open has the latest windows by their starts, and closed counts the others.
	open   map[int64]map[tally.Class]*tally.Latency
	closed int
	misses map[tally.Class]*MissedObjective
}

func (o *objectives) add(at int64, cell *tally.Cell) {
	if cell.Timed == 0 || cell.Resource == "" || objectiveLimits[cell.Verb] == 0 || !kube.IsStoredGroup(cell.Group) {
		return
	}
	window, class := o.window(floor(at, objectiveWindow)), *cell.Class
	class.Client = ""
	if window[class] == nil {
		if len(window) >= maxNames {
			return // no release has so many, so these are paths that do not exist
		}
		window[class] = &tally.Latency{}
	}
	window[class].Merge(&cell.Latency)
	o.judged += cell.Timed
}

func (o *objectives) window(start int64) map[tally.Class]*tally.Latency {
	const mostOpen = 3 // since the steps of several apiservers are only about in order
	if o.open == nil {
		o.open, o.misses = map[int64]map[tally.Class]*tally.Latency{}, map[tally.Class]*MissedObjective{}
	}
	if o.open[start] == nil {
		if len(o.open) == mostOpen {
			o.close(slices.Min(slices.Collect(maps.Keys(o.open))))
		}
		o.open[start] = map[tally.Class]*tally.Latency{}
	}
	return o.open[start]
}

func (o *objectives) close(start int64) {
	for class, latency := range o.open[start] {
		p99, limit := latency.Quantile(0.99), objectiveLimits[class.Verb]
		if p99 <= limit {
			continue
		}
		m := o.misses[class]
		if m == nil {
			m = &MissedObjective{Resource: model.Clean(kube.ResourceName(class.Resource, class.Group)), Verb: class.Verb, Limit: limit}
			if class.Subresource != "" {
				m.Resource += "/" + model.Clean(class.Subresource)
			}
			o.misses[class] = m
		}
		m.windows++
		if p99 > m.P99 {
			m.P99, m.Start = p99, utc(start)
		}
	}
	delete(o.open, start)
	o.closed++
}

func (o *objectives) missed() []MissedObjective {
	for _, start := range slices.Sorted(maps.Keys(o.open)) {
		o.close(start)
	}
	missed := []MissedObjective{}
	for _, m := range o.misses {
		if 100*m.windows > o.closed {
			missed = append(missed, *m)
		}
	}
	slices.SortFunc(missed, func(a, b MissedObjective) int {
		return cmp.Or(cmp.Compare(b.P99-b.Limit, a.P99-a.Limit), cmp.Compare(a.Resource, b.Resource), cmp.Compare(a.Verb, b.Verb))
	})
	return missed
}
