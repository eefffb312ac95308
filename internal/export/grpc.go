package export

import (
	"cmp"
	"context"
	"strings"
	"time"

	"go.opentelemetry.io/otel/exporters/otlp/otlptrace/otlptracegrpc"
	coltracepb "go.opentelemetry.io/proto/otlp/collector/trace/v1"
	"google.golang.org/genproto/googleapis/rpc/errdetails"
	"google.golang.org/grpc"
	"google.golang.org/grpc/backoff"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/encoding/gzip"
	"google.golang.org/grpc/keepalive"
	"google.golang.org/grpc/status"
)

func grpcTransport(t *Target) (transport, error) {
	creds := insecure.NewCredentials()
	if t.tls != nil {
		creds = credentials.NewTLS(t.tls)
	}
	dial := []grpc.DialOption{
		grpc.WithTransportCredentials(creds),
		grpc.WithUserAgent("log2span"),
		grpc.WithUnaryInterceptor(interceptGRPC),
		// gRPC's own pauses grow to two minutes, and would hide a recovery.
		grpc.WithConnectParams(grpc.ConnectParams{
			Backoff:           backoff.Config{BaseDelay: firstBackoff, Multiplier: 1.6, Jitter: 0.2, MaxDelay: maxBackoff},
			MinConnectTimeout: DefaultTimeout,
		}),
		// This drops a connection whose peer vanished. Stock servers hang up
		// on more frequent pings.
		grpc.WithKeepaliveParams(keepalive.ClientParameters{Time: 5 * time.Minute, Timeout: time.Minute}),
		grpc.WithWriteBufferSize(256 << 10),
	}
	if t.gzip {
		dial = append(dial, grpc.WithDefaultCallOptions(grpc.UseCompressor(gzip.Name)))
	}
	// Given a connection, the client ignores the address and certificates in the
	// environment. "passthrough" looks the host up anew at each reconnection.
	conn, err := grpc.NewClient(cmp.Or(t.resolver, "passthrough:///")+t.host, dial...)
	if err != nil {
		return transport{}, err
	}
	client := otlptracegrpc.NewClient(
		otlptracegrpc.WithGRPCConn(conn),
		otlptracegrpc.WithHeaders(t.headers),
		otlptracegrpc.WithTimeout(0),
		otlptracegrpc.WithRetry(otlptracegrpc.RetryConfig{Enabled: false}),
	)
	return transport{client: client, disconnect: func() { _ = conn.Close() }}, nil
}

func interceptGRPC(ctx context.Context, method string, req, reply any, cc *grpc.ClientConn, invoke grpc.UnaryInvoker, opts ...grpc.CallOption) error {
	err := invoke(ctx, method, req, reply, cc, opts...)
	if response, ok := reply.(*coltracepb.ExportTraceServiceResponse); ok && err == nil {
		record(ctx, acceptance(response))
	} else {
		record(ctx, grpcFailure(status.Convert(err)))
	}
	return err
}

// grpcFailure judges a status. The OTLP specification makes most codes final, but receivers
// also use those in outages. So spans are given up only for the code that calls them bad.
func grpcFailure(s *status.Status) outcome {
	out := outcome{verdict: transient, message: s.Code().String() + ": " + s.Message()}
	if cause, ok := strings.CutPrefix(s.Message(), "connection error: desc = "); ok {
		return connectionFailure(strings.TrimPrefix(strings.Trim(cause, `"`), "transport: "))
	}
	for _, detail := range s.Details() {
		if info, ok := detail.(*errdetails.RetryInfo); ok {
			out.verdict, out.wait = throttled, info.GetRetryDelay().AsDuration()
			return out
		}
	}
	// The client makes up a status for an answer that is not gRPC, such as a proxy's.
	notGRPC := strings.Contains(s.Message(), "unexpected HTTP status code") || strings.Contains(s.Message(), "content-type")
	switch code := s.Code(); {
	case code == codes.InvalidArgument:
		out.verdict = refused
	case notGRPC && strings.Contains(s.Message(), " 413 "), code == codes.ResourceExhausted && saysTooLarge(s.Message()):
		out.verdict = tooLarge
	case code == codes.Unauthenticated, code == codes.PermissionDenied, code == codes.Unimplemented:
		out.verdict = misdirected
	case notGRPC && code != codes.Unavailable && !strings.Contains(s.Message(), "from server: 5"):
		out.verdict = misdirected
	}
	return out
}

// saysTooLarge knows the words of gRPC's servers in Go, C and Java.
func saysTooLarge(message string) bool {
	return strings.Contains(message, "larger than max") || strings.Contains(message, "exceeds maximum size") || strings.Contains(message, "too large")
}
