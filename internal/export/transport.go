package export

import (
	"context"

	"go.opentelemetry.io/otel/exporters/otlp/otlptrace"
	coltracepb "go.opentelemetry.io/proto/otlp/collector/trace/v1"
	tracepb "go.opentelemetry.io/proto/otlp/trace/v1"
)

type outcomeKey struct{}

// observe uploads spans and returns the receiver's answer. The clients' errors
// keep a partial success's count and a throttle's delay in unexported types,
// so each transport watches the exchange from below and calls record.
func observe(ctx context.Context, client otlptrace.Client, spans []*tracepb.ResourceSpans) outcome {
	var seen *outcome
	err := client.UploadTraces(context.WithValue(ctx, outcomeKey{}, &seen), spans)
	switch {
	case seen != nil:
		return *seen
	case err != nil:
		return connectionFailure(err.Error())
	}
	return outcome{verdict: accepted}
}

func record(ctx context.Context, out outcome) {
	if seen, ok := ctx.Value(outcomeKey{}).(**outcome); ok {
		*seen = &out
	}
}

func acceptance(response *coltracepb.ExportTraceServiceResponse) outcome {
	partial := response.GetPartialSuccess()
	return outcome{verdict: accepted, rejected: partial.GetRejectedSpans(), message: partial.GetErrorMessage()}
}
