package export

import (
	"bytes"
	"context"
	"errors"
	"io"
	"net"
	"slices"
	"strings"
	"testing"
	"unicode"

	"go.opentelemetry.io/otel/exporters/otlp/otlptrace"
	"go.opentelemetry.io/otel/exporters/otlp/otlptrace/otlptracegrpc"
	sdktrace "go.opentelemetry.io/otel/sdk/trace"
	"google.golang.org/grpc"
	"google.golang.org/protobuf/types/known/emptypb"

	"github.com/log2span/log2span/converter/tree"
	"github.com/log2span/log2span/internal/mapping"
	"github.com/log2span/log2span/spanmap"
	"github.com/log2span/log2span/tools/dev/otlptest"
)

func sdkExporter(tb testing.TB, url string) *otlptrace.Exporter {
	tb.Helper()
	sdk, err := otlptracegrpc.New(tb.Context(), otlptracegrpc.WithEndpointURL(url))
	if err != nil {
		tb.Fatal(err)
	}
	tb.Cleanup(func() { _ = sdk.Shutdown(context.Background()) })
	return sdk
}

func sendThroughSDK(tb testing.TB, sdk *otlptrace.Exporter, traces []*tree.Trace) {
	tb.Helper()
	for chunk := range slices.Chunk(traces, 400) {
		var spans []sdktrace.ReadOnlySpan
		for _, t := range chunk {
			spans = append(spans, spanmap.Spans(t, spanmap.Options{})...)
		}
		if err := sdk.ExportSpans(tb.Context(), spans); err != nil {
			tb.Fatal(err)
		}
	}
}

// The SDK's exporter is the reference for both hand-written encodings.
func TestEveryRouteGivesTheSameSpans(t *testing.T) {
	t.Parallel()
	traces := new(builder).awkward()
	reference := otlptest.Start(t, otlptest.Config{})
	sendThroughSDK(t, sdkExporter(t, reference.URL), traces)
	if got, want := len(reference.Spans()), (4+2*batchSources)*spansPerRead+2; got != want {
		t.Fatalf("the SDK sent %d spans, want %d", got, want)
	}

	for _, protocol := range otlptest.Protocols {
		r := otlptest.Start(t, otlptest.Config{Protocol: protocol})
		mustSend(t, open(t, Flags{Endpoint: r.URL, Protocol: protocol}, Options{}), traces)
		otlptest.Same(t, r.Spans(), reference.Spans())
	}

	var first, second bytes.Buffer
	mustSend(t, NewWriter(&first, Options{}), traces)
	mustSend(t, NewWriter(&second, Options{}), traces)
	otlptest.Same(t, otlptest.ParseJSON(t, first.Bytes()), reference.Spans())
	if !bytes.Equal(first.Bytes(), second.Bytes()) {
		t.Error("a second run wrote other bytes")
	}
	if bytes.ContainsFunc(first.Bytes(), func(r rune) bool { return r != '\n' && unicode.IsControl(r) }) {
		t.Error("the JSON holds a raw control character")
	}
}

func TestHugeTraceIsSplit(t *testing.T) {
	eachProtocol(t, func(t *testing.T, protocol string) {
		var b builder
		root := b.span(tree.KindTrace, "range", nil)
		for range 3000 {
			root.Children = append(root.Children, b.span(tree.KindStep, "step", []tree.Field{{Key: "key", Value: strings.Repeat("k", 2*mapping.MaxValue)}}))
		}
		r := otlptest.Start(t, otlptest.Config{Protocol: protocol})
		mustSend(t, open(t, Flags{Endpoint: r.URL, Protocol: protocol}, Options{}), []*tree.Trace{b.trace(root)})
		total := 0
		for _, req := range r.Requests() {
			total += req.Bytes
			if req.Bytes > 1<<20 {
				t.Errorf("a request has %d bytes", req.Bytes)
			}
		}
		if len(r.Spans()) != 3001 || total < 4<<20 {
			t.Errorf("got %d spans in %d bytes", len(r.Spans()), total)
		}
	})
}

func TestWriteFailure(t *testing.T) {
	r, w := io.Pipe()
	_ = r.Close()
	e := NewWriter(w, Options{})
	if err := sendAll(t, e, new(builder).reads(1)); !errors.Is(err, io.ErrClosedPipe) {
		t.Errorf("got %v", err)
	}
	if got, want := e.Stats(), (Stats{Added: spansPerRead, Failures: 1}); got != want {
		t.Errorf("got %+v, want %+v", got, want)
	}
}

// discard starts a gRPC server that acknowledges requests without decoding their spans.
func discard(b *testing.B) string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		b.Fatal(err)
	}
	server := grpc.NewServer(grpc.UnknownServiceHandler(func(_ any, stream grpc.ServerStream) error {
		return errors.Join(stream.RecvMsg(new(emptypb.Empty)), stream.SendMsg(new(emptypb.Empty)))
	}))
	go func() { _ = server.Serve(listener) }()
	b.Cleanup(server.Stop)
	return "http://" + listener.Addr().String()
}

// BenchmarkExport shows why spans are encoded by hand: compare "grpc" with "sdk".
func BenchmarkExport(b *testing.B) {
	traces := new(builder).reads(10_000)
	bench := func(name string, setup func(b *testing.B) (send func())) {
		b.Run(name, func(b *testing.B) {
			send := setup(b)
			b.ReportAllocs()
			for b.Loop() {
				send()
			}
			b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*len(traces)*spansPerRead), "ns/span")
		})
	}
	bench("encode", func(*testing.B) func() {
		m := mapping.New(mapping.Options{})
		var buf []byte
		return func() {
			for _, t := range traces {
				m.Spans(t, func(s *mapping.Span) { buf = protoEncoding{}.appendSpan(buf[:0], s) })
			}
		}
	})
	bench("json", func(b *testing.B) func() {
		e := NewWriter(io.Discard, Options{})
		return func() { mustSend(b, e, traces) }
	})
	bench("grpc", func(b *testing.B) func() {
		e := open(b, Flags{Endpoint: discard(b)}, Options{})
		return func() { mustSend(b, e, traces) }
	})
	bench("sdk", func(b *testing.B) func() {
		sdk := sdkExporter(b, discard(b))
		return func() { sendThroughSDK(b, sdk, traces) }
	})
}
