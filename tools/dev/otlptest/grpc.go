package otlptest

import (
	"context"
	"net"
	"net/http"

	coltracepb "go.opentelemetry.io/proto/otlp/collector/trace/v1"
	"google.golang.org/genproto/googleapis/rpc/errdetails"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/encoding/gzip"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/types/known/durationpb"
)

func (r *Receiver) serveGRPC(listener net.Listener) (stop func()) {
	options := []grpc.ServerOption{grpc.MaxRecvMsgSize(maxRequest), grpc.WaitForHandlers(true)}
	if r.cfg.TLS != nil {
		options = append(options, grpc.Creds(credentials.NewTLS(r.cfg.TLS)))
	}
	server := grpc.NewServer(options...)
	coltracepb.RegisterTraceServiceServer(server, traceService{receiver: r})
	go func() { _ = server.Serve(listener) }() // it ends with Stop
	return func() {
		server.Stop()
		_ = listener.Close() // in case Serve has not begun
	}
}

type traceService struct {
	coltracepb.UnimplementedTraceServiceServer
	receiver *Receiver
}

func (s traceService) Export(ctx context.Context, req *coltracepb.ExportTraceServiceRequest) (*coltracepb.ExportTraceServiceResponse, error) {
	seen := Request{Header: make(http.Header)}
	md, _ := metadata.FromIncomingContext(ctx)
	for key, values := range md {
		seen.Header[http.CanonicalHeaderKey(key)] = values
	}
	if stream, ok := grpc.ServerTransportStreamFromContext(ctx).(interface{ RecvCompress() string }); ok {
		seen.Gzip = stream.RecvCompress() == gzip.Name
	}

	reply := s.receiver.receive(ctx, seen, req)
	if reply.Code == codes.OK {
		return reply.response(), nil
	}
	failure := status.New(reply.Code, reply.Message)
	if reply.RetryAfter > 0 {
		var err error
		if failure, err = failure.WithDetails(&errdetails.RetryInfo{RetryDelay: durationpb.New(reply.RetryAfter)}); err != nil {
			return nil, err
		}
	}
	return nil, failure.Err()
}
