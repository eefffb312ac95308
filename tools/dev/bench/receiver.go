package main

import (
	"net"
	"sync/atomic"

	"google.golang.org/grpc"
	"google.golang.org/grpc/mem"
	"google.golang.org/protobuf/encoding/protowire"
)

// A receiver counts the spans or log records of OTLP requests, without decoding
// them: it shares the cores with what is being measured.
type receiver struct {
	server  *grpc.Server
	address string
	items   atomic.Int64
}

func startReceiver() (*receiver, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	r := &receiver{address: listener.Addr().String()}
	r.server = grpc.NewServer(grpc.ForceServerCodecV2(counter{&r.items}), grpc.UnknownServiceHandler(func(_ any, stream grpc.ServerStream) error {
		if err := stream.RecvMsg(nil); err != nil {
			return err
		}
		return stream.SendMsg(nil)
	}))
	go func() { _ = r.server.Serve(listener) }() // a failure shows as a wrong count
	return r, nil
}

// counter is a gRPC codec that counts what it is given, and answers with empty messages.
type counter struct{ items *atomic.Int64 }

func (counter) Name() string                         { return "proto" }
func (counter) Marshal(any) (mem.BufferSlice, error) { return nil, nil }

// Unmarshal counts field 2 in field 2 in field 1, which is where both traces
// and logs have their items.
func (c counter) Unmarshal(data mem.BufferSlice, _ any) error {
	request := data.MaterializeToBuffer(mem.DefaultBufferPool())
	defer request.Free()
	c.items.Add(count(request.ReadOnlyData(), 1, 2, 2))
	return nil
}

func count(message []byte, path ...protowire.Number) (total int64) {
	if len(path) == 0 {
		return 1
	}
	for len(message) > 0 {
		number, kind, n := protowire.ConsumeTag(message)
		size := protowire.ConsumeFieldValue(number, kind, message[max(n, 0):])
		if n < 0 || size < 0 {
			break
		}
		if number == path[0] && kind == protowire.BytesType {
			inner, _ := protowire.ConsumeBytes(message[n:])
			total += count(inner, path[1:]...)
		}
		message = message[n+size:]
	}
	return total
}
