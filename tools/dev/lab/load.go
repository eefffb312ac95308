package lab

import (
	"context"
	"fmt"
	"math/rand/v2"
	"net/http"
	"sync"
	"time"
)

// LoadStats counts the requests of a load.
type LoadStats struct {
	OK, Failed int
}

// A client is one simulated user of the API, which waits for each answer and
// pauses before its next request.
type client struct {
	agent string
	pause time.Duration // on average
	next  func(n int) Request
}

// StartLoad sends about 25 small requests a second until stop is called: lease
// renewals, events, lists, and config maps that are made, changed, read and
// deleted. It works in a new namespace, "load", so a lab can run it only once.
func (l *Lab) StartLoad(ctx context.Context) (stop func() LoadStats, err error) {
	const (
		core   = "/api/v1/namespaces/load"
		leases = "/apis/coordination.k8s.io/v1/namespaces/load/leases"
	)
	setup := []Request{{Method: http.MethodPost, Path: "/api/v1/namespaces", Body: `{"metadata":{"name":"load"}}`}}
	clients := []client{
		{"event-writer/1.0", 400 * time.Millisecond, func(n int) Request {
			return Request{Method: http.MethodPost, Path: core + "/events", Body: fmt.Sprintf(
				`{"metadata":{"name":"tick.%d"},"involvedObject":{"namespace":"load"},"reason":"Tick"}`, n)}
		}},
		{"dashboard/1.0", 500 * time.Millisecond, func(int) Request { return Request{Path: core + "/configmaps"} }},
	}
	for i := range 4 {
		name := fmt.Sprintf("node-%d", i+1)
		setup = append(setup, Request{Method: http.MethodPost, Path: leases, Body: fmt.Sprintf(`{"metadata":{"name":%q}}`, name)})
		clients = append(clients,
			client{"node-agent/1.0", 500 * time.Millisecond, func(int) Request {
				return Request{Method: http.MethodPatch, Path: leases + "/" + name, Body: fmt.Sprintf(
					`{"spec":{"renewTime":%q}}`, time.Now().UTC().Format("2006-01-02T15:04:05.000000Z"))}
			}},
			client{"app-operator/1.0", 300 * time.Millisecond, func(n int) Request {
				return lifecycle(core+"/configmaps", fmt.Sprintf("app-%d-%d", i+1, n/4))[n%4]
			}})
	}
	for _, r := range setup {
		if _, err := l.Do(ctx, r); err != nil {
			return nil, fmt.Errorf("prepare the load: %w", err)
		}
	}
	return l.drive(ctx, clients), nil
}

func lifecycle(collection, name string) [4]Request {
	path := collection + "/" + name
	return [4]Request{
		{Method: http.MethodPost, Path: collection, Body: fmt.Sprintf(`{"metadata":{"name":%q},"data":{"state":"new"}}`, name)},
		{Method: http.MethodPatch, Path: path, Body: `{"data":{"state":"ready"}}`},
		{Method: http.MethodGet, Path: path},
		{Method: http.MethodDelete, Path: path},
	}
}

func (l *Lab) drive(ctx context.Context, clients []client) (stop func() LoadStats) {
	// Stopping ends only the pauses: a cancelled request would be logged as an error.
	pauses, cancel := context.WithCancel(ctx)
	var (
		wg    sync.WaitGroup
		mu    sync.Mutex
		stats LoadStats
	)
	for i, c := range clients {
		wg.Go(func() {
			jitter := rand.New(rand.NewPCG(1, uint64(i)))
			for n := 0; Sleep(pauses, time.Duration((0.5+jitter.Float64())*float64(c.pause))) == nil; n++ {
				r := c.next(n)
				r.UserAgent = c.agent
				_, err := l.Do(ctx, r)
				mu.Lock()
				if err == nil {
					stats.OK++
				} else {
					stats.Failed++
				}
				mu.Unlock()
			}
		})
	}
	return func() LoadStats {
		cancel()
		wg.Wait()
		return stats
	}
}
