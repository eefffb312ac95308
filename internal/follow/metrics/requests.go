package metrics

import (
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/log2span/log2span/internal/diagnosis/totals"
	"github.com/log2span/log2span/internal/tally"
)

var (
	requestLabels = []string{"client", "verb", "status"}
	requestsTotal = prometheus.NewDesc("log2span_requests_total",
		"All API requests of the audit log and of httplog lines, for the top clients and one other.", requestLabels, nil)
	requestDuration = prometheus.NewDesc("log2span_request_duration_seconds",
		"Durations of those requests, fast ones too. Streams have none.", requestLabels, nil)
)

// CountRequests implements totals.Counter.
func (m *Metrics) CountRequests(s *tally.Slice) { m.requests.Add(s, time.Now()) }

func (m *Metrics) collectRequests(out chan<- prometheus.Metric) {
	for labels, series := range m.requests.Series() {
		values := []string{labels.Client, labels.Verb, labels.Status}
		out <- prometheus.MustNewConstMetric(requestsTotal, prometheus.CounterValue, float64(series.Requests), values...)
		if series.Timed == 0 {
			continue
		}
		buckets := map[float64]uint64{}
		for i, limit := range totals.RequestBuckets {
			buckets[limit.Seconds()] = uint64(series.Within[i])
		}
		out <- prometheus.MustNewConstHistogram(requestDuration, uint64(series.Timed), series.Busy.Seconds(), buckets, values...)
	}
}
