package export

import (
	"context"

	"go.opentelemetry.io/otel/exporters/otlp/otlptrace"
	coltracepb "go.opentelemetry.io/proto/otlp/collector/trace/v1"
	tracepb "go.opentelemetry.io/proto/otlp/trace/v1"
)

// A transport makes single attempts to deliver a request, with one of OpenTelemetry's clients.
type transport struct {
	client otlptrace.Client
	// disconnect closes the connections, which the client does not own.
	disconnect func()
}

func newTransport(ctx context.Context, target *Target) (t transport, err error) {
	if target.protocol == HTTP {
		t = httpTransport(target)
	} else if t, err = grpcTransport(target); err != nil {
		return t, err
	}
	return t, t.client.Start(ctx)
}

func (t transport) close() {
	_ = t.client.Stop(context.Background()) // it fails only with its context
	t.disconnect()
}

type outcomeKey struct{}

// upload sends spans and returns the receiver's answer. The clients' errors
// keep a partial success's count and a throttle's delay in unexported types,
// so an interceptor below each client sees the answer and calls record.
func (t transport) upload(ctx context.Context, spans []*tracepb.ResourceSpans) outcome {
	var seen *outcome
	err := t.client.UploadTraces(context.WithValue(ctx, outcomeKey{}, &seen), spans)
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
