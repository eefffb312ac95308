package pipeline_test

import (
	"context"
	"log"
	"net"
	"sync/atomic"

	coltracepb "go.opentelemetry.io/proto/otlp/collector/trace/v1"
	"google.golang.org/grpc"
)

// A backend counts the spans that it is sent. In the examples it stands in for Jaeger or a Collector.
type backend struct {
	coltracepb.UnimplementedTraceServiceServer
	*grpc.Server
	url   string
	spans atomic.Int64
}

func startBackend() *backend {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		log.Fatal(err)
	}
	b := &backend{Server: grpc.NewServer(), url: "http://" + listener.Addr().String()}
	coltracepb.RegisterTraceServiceServer(b, b)
	go func() { _ = b.Serve(listener) }() // it ends with Stop
	return b
}

func (b *backend) Export(_ context.Context, request *coltracepb.ExportTraceServiceRequest) (*coltracepb.ExportTraceServiceResponse, error) {
	for _, resource := range request.GetResourceSpans() {
		for _, scope := range resource.GetScopeSpans() {
			b.spans.Add(int64(len(scope.GetSpans())))
		}
	}
	return &coltracepb.ExportTraceServiceResponse{}, nil
}
