package log2spanconnector

import (
	"context"
	"testing"

	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/connector/connectortest"
	"go.opentelemetry.io/collector/consumer"
	"go.opentelemetry.io/collector/pdata/plog"
	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/log2span/log2span/connector/log2spanconnector/internal/metadata"
)

// The connector alone, from records to spans, without a receiver or an exporter.
func BenchmarkConnector(b *testing.B) {
	apiserver, etcd := pair(b)
	batches, spans := []plog.Logs{logsOf("a", "apiserver.log", apiserver...), logsOf("a", "etcd.log", etcd...)}, 0
	count, err := consumer.NewTraces(func(_ context.Context, traces ptrace.Traces) error {
		spans += traces.SpanCount()
		return nil
	})
	require.NoError(b, err)
	for b.Loop() {
		c, err := create(b.Context(), connectortest.NewNopSettings(metadata.Type), defaultConfig(), count)
		require.NoError(b, err)
		require.NoError(b, c.Start(b.Context(), nil))
		for _, logs := range batches {
			require.NoError(b, c.ConsumeLogs(b.Context(), logs))
		}
		require.NoError(b, c.Shutdown(b.Context()))
	}
	b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(spans), "ns/span")
}
