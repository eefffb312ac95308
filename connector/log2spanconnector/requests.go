package log2spanconnector

import (
	"context"
	"errors"
	"strconv"
	"time"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/metric"

	"github.com/log2span/log2span/internal/diagnosis/totals"
	"github.com/log2span/log2span/internal/tally"
)

// CountRequests implements totals.Counter.
func (m *merger) CountRequests(s *tally.Slice) {
	if !m.replaying {
		m.requests.Add(s, time.Now())
	}
}

// observeRequests publishes the counts of requests. They are observed, since only then can the series of
// a client end. No histogram can be observed, so its buckets are a counter with the attribute le.
func (e *environment) observeRequests() error {
	return errors.Join(
		e.metrics.RegisterConnectorLog2spanRequestsCallback(func(_ context.Context, o metric.Int64Observer) error {
			for labels, series := range e.requests.Series() {
				o.Observe(series.Requests, attributesOf(labels))
			}
			return nil
		}),
		e.metrics.RegisterConnectorLog2spanRequestTimeCallback(func(_ context.Context, o metric.Float64Observer) error {
			for labels, series := range e.requests.Series() {
				o.Observe(series.Busy.Seconds(), attributesOf(labels))
			}
			return nil
		}),
		e.metrics.RegisterConnectorLog2spanRequestsWithinCallback(func(_ context.Context, o metric.Int64Observer) error {
			for labels, series := range e.requests.Series() {
				if series.Timed == 0 {
					continue
				}
				for i, limit := range totals.RequestBuckets {
					o.Observe(series.Within[i], attributesOf(labels, attribute.String("le", strconv.FormatFloat(limit.Seconds(), 'g', -1, 64))))
				}
				o.Observe(series.Timed, attributesOf(labels, attribute.String("le", "+Inf")))
			}
			return nil
		}),
	)
}

func attributesOf(labels totals.RequestLabels, more ...attribute.KeyValue) metric.MeasurementOption {
	return metric.WithAttributes(append(more,
		attribute.String("client", labels.Client), attribute.String("verb", labels.Verb), attribute.String("status", labels.Status))...)
}
