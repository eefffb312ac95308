package metrics

import (
	"fmt"
	"net/http"
	"time"

	"github.com/prometheus/client_golang/prometheus/promhttp"
)

// stuck is how long the follower may give no sign of life. It gives them while
// it waits for the receiver, so only a hung disk or a fault of ours gets here.
const stuck = 2 * time.Minute

// Server returns a server for /metrics, /healthz and /readyz.
func (m *Metrics) Server() *http.Server {
	mux := http.NewServeMux()
	// A compressor takes more memory than the follower's own data.
	mux.Handle("GET /metrics", promhttp.HandlerFor(m.registry, promhttp.HandlerOpts{DisableCompression: true}))
	mux.HandleFunc("GET /healthz", func(w http.ResponseWriter, _ *http.Request) { answer(w, m.unhealthy()) })
	mux.HandleFunc("GET /readyz", func(w http.ResponseWriter, _ *http.Request) {
		why := m.unhealthy()
		if s, _ := m.current(); why == "" {
			why = s.NotReady
		}
		answer(w, why)
	})
	return &http.Server{Handler: mux, ReadTimeout: 10 * time.Second, WriteTimeout: 30 * time.Second, IdleTimeout: 5 * time.Minute, MaxHeaderBytes: 16 << 10}
}

func (m *Metrics) unhealthy() string {
	if _, updated := m.current(); time.Since(updated) > stuck {
		return fmt.Sprintf("no progress for %v", time.Since(updated).Round(time.Second))
	}
	return ""
}

func answer(w http.ResponseWriter, problem string) {
	if problem != "" {
		http.Error(w, problem, http.StatusServiceUnavailable)
		return
	}
	fmt.Fprintln(w, "ok")
}
