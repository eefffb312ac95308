package log2spanconnector

import (
	"context"
	"time"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/metric"
)

// CountFailureTime implements totals.Counter.
func (m *merger) CountFailureTime(cause string, d time.Duration) {
	if !m.replaying {
		m.metrics.ConnectorLog2spanFailureTime.Add(context.Background(), d.Seconds(), metric.WithAttributes(attribute.String("cause", cause)))
	}
}
