package totals

import (
	"cmp"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"sync"
	"time"

	"github.com/log2span/log2span/internal/diagnosis/model"
	"github.com/log2span/log2span/internal/tally"
)

const (
	// Every rankEvery, the clients that have series of their own are cut to the topClients with the most recent load.
	// In between, one with twice the load of the lightest gets series at once, so that a flood shows as it begins.
	rankEvery  = 5 * time.Minute
	topClients = 20
	maxClients = 30
	// A request's load is its duration and this much, so that a loop of quick requests counts too.
	loadOfRequest = 5 * time.Millisecond
	// Other stands for every client and verb that has no series of its own.
	Other = "other"
)

// RequestBuckets are the upper bounds of the durations that a [RequestSeries] counts. Kubernetes' objectives are among them.
var RequestBuckets = [...]time.Duration{
	5 * time.Millisecond, 25 * time.Millisecond, 100 * time.Millisecond, 250 * time.Millisecond, 500 * time.Millisecond,
	time.Second, 5 * time.Second, 30 * time.Second,
}

var labelledVerbs = []string{"get", "list", "watch", "create", "update", "patch", "delete", "deletecollection"}

// RequestLabels name a series. Status is a class such as "2xx", or "429", or "none" if the log shows no answer.
type RequestLabels struct{ Client, Verb, Status string }

// A RequestSeries is the running totals of some requests.
type RequestSeries struct {
	// Timed counts those of the Requests that have a duration, and Busy is the sum of those.
	Requests, Timed int64
	Busy            time.Duration
	// Within counts those that took no longer than each of [RequestBuckets].
	Within [len(RequestBuckets)]int64
}

// ByClient counts all requests without end, in a bounded number of series. It is safe for concurrent use, and its zero value is empty.
type ByClient struct {
	mu     sync.Mutex
	series map[RequestLabels]RequestSeries
	// named has the recent load of the clients that have series, and unnamed that of the others.
	named    map[string]time.Duration
	unnamed  counter[string, struct{}]
	rankedAt time.Time
}

// Add counts requests. now is the time on the wall, since a series must live long enough to be scraped.
func (b *ByClient) Add(s *tally.Slice, now time.Time) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.series == nil {
		b.series, b.named, b.rankedAt = map[RequestLabels]RequestSeries{}, map[string]time.Duration{}, now
	}
	if now.Sub(b.rankedAt) >= rankEvery {
		b.rank()
		b.rankedAt = now
	}
	for i := range s.Cells {
		cell := &s.Cells[i]
		labels := RequestLabels{Client: b.label(cell), Verb: Other, Status: statusClass(cell.Code)}
		if slices.Contains(labelledVerbs, cell.Verb) {
			labels.Verb = cell.Verb
		}
		series := b.series[labels]
		series.add(cell)
		b.series[labels] = series
	}
}

func (s *RequestSeries) add(cell *tally.Cell) {
	s.Requests += cell.Requests
	s.Timed += cell.Timed
	s.Busy += cell.Busy
	for took, times := range cell.All() {
		for i, limit := range RequestBuckets {
			if took <= limit {
				s.Within[i] += times
			}
		}
	}
}

// label notes the load of a cell's client, and returns what its series call it.
func (b *ByClient) label(cell *tally.Cell) string {
	client, load := model.Clean(cell.Client), cell.Busy+time.Duration(cell.Requests)*loadOfRequest
	if client == "" || client == Other {
		return Other
	}
	if _, has := b.named[client]; !has {
		load = b.unnamed.add(client, load, maxNames).time
		if n := len(b.named); n >= maxClients || n >= topClients && load < 2*b.leastTopLoad() {
			return Other
		}
		delete(b.unnamed.byKey, client)
	}
	b.named[client] += load
	return client
}

// leastTopLoad returns the load of the last of the top clients.
func (b *ByClient) leastTopLoad() time.Duration {
	loads := slices.Sorted(maps.Values(b.named))
	return loads[len(loads)-topClients]
}

// rank ends the series of the lightest clients, and lets the past count for half.
func (b *ByClient) rank() {
	heaviestFirst := slices.SortedFunc(maps.Keys(b.named), func(x, y string) int {
		return cmp.Or(cmp.Compare(b.named[y], b.named[x]), cmp.Compare(x, y))
	})
	for i, client := range heaviestFirst {
		b.named[client] /= 2
		if i >= topClients {
			delete(b.named, client)
			maps.DeleteFunc(b.series, func(labels RequestLabels, _ RequestSeries) bool { return labels.Client == client })
		}
	}
	for _, c := range b.unnamed.byKey {
		c.time, c.missed = c.time/2, c.missed/2
	}
	b.unnamed.lost /= 2
}

// Series returns a copy of the totals.
func (b *ByClient) Series() map[RequestLabels]RequestSeries {
	b.mu.Lock()
	defer b.mu.Unlock()
	return maps.Clone(b.series)
}

func statusClass(code int) string {
	switch {
	case code == http.StatusTooManyRequests:
		return "429"
	case code < 100 || code > 599:
		return "none"
	}
	return strconv.Itoa(code/100) + "xx"
}
