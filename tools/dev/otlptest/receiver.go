// Package otlptest is a loopback OTLP receiver for tests, with scriptable
// faults, and a reader of OTLP/JSON files. Both give spans in one form.
package otlptest

import (
	"cmp"
	"context"
	"crypto/tls"
	"net"
	"net/http"
	"slices"
	"sync"
	"testing"
	"time"

	coltracepb "go.opentelemetry.io/proto/otlp/collector/trace/v1"
	"google.golang.org/grpc/codes"
	"google.golang.org/protobuf/proto"
)

// The protocols, as --protocol spells them.
const (
	GRPC = "grpc"
	HTTP = "http/protobuf"
)

// Protocols lists both, for a test to range over.
var Protocols = []string{GRPC, HTTP}

// A Config describes a Receiver. The zero value accepts everything over gRPC.
type Config struct {
	Protocol string
	TLS      *tls.Config // see [NewCerts]
	// Script decides the answer to the nth request, from 0. Calls are made one at a time.
	Script func(n int) Reply
	// Judge, if set, decides by what a request holds instead.
	Judge func(seen Request, spans []Span) Reply
}

// A Reply is how to answer one request. The zero value accepts it.
type Reply struct {
	// Delay comes first. If the client gives up meanwhile, nothing is kept.
	Delay time.Duration
	// Code, unless OK, fails the request. HTTP answers with its counterpart.
	Code codes.Code
	// Status, with Code, replaces that counterpart.
	Status int
	// Keep stores the spans of a failed request, as when an acknowledgement is lost.
	Keep       bool
	RetryAfter time.Duration // with Code; HTTP rounds it up to seconds
	Rejected   int           // a partial success: this many spans are not kept
	Message    string
}

// A Request is what the Receiver saw of one request.
type Request struct {
	At     time.Time
	Header http.Header
	Path   string // HTTP only
	Gzip   bool
	Bytes  int // after decompression
	Spans  int
}

// maxRequest is the limit of a stock receiver.
const maxRequest = 4 << 20

// A Receiver keeps the spans that it accepts. Its methods are safe for
// concurrent use, except Stop and Restart with each other.
type Receiver struct {
	// URL is the value for --endpoint.
	URL string

	tb   testing.TB
	cfg  Config
	addr string
	stop func()

	mu       sync.Mutex
	requests []Request
	spans    []Span
}

// Start starts a Receiver, and stops it when the test ends.
func Start(tb testing.TB, cfg Config) *Receiver {
	tb.Helper()
	cfg.Protocol = cmp.Or(cfg.Protocol, GRPC)
	r := &Receiver{tb: tb, cfg: cfg, addr: "127.0.0.1:0"}
	r.Restart()
	r.URL = "http://" + r.addr
	if cfg.TLS != nil {
		r.URL = "https://" + r.addr
	}
	tb.Cleanup(r.Stop)
	return r
}

// Flags returns the arguments that point a command at r.
func (r *Receiver) Flags() []string {
	return []string{"--endpoint", r.URL, "--protocol", r.cfg.Protocol}
}

// Stop closes the port and every connection, as a crash would.
func (r *Receiver) Stop() {
	if r.stop != nil {
		r.stop()
		r.stop = nil
	}
}

// Restart listens on the same port again. What was received is kept.
func (r *Receiver) Restart() {
	r.tb.Helper()
	r.Stop()
	listener, err := new(net.ListenConfig).Listen(context.Background(), "tcp", r.addr)
	if err != nil {
		r.tb.Fatalf("starting the receiver: %v", err)
	}
	r.addr = listener.Addr().String()
	if r.cfg.Protocol == HTTP {
		r.stop = r.serveHTTP(listener)
	} else {
		r.stop = r.serveGRPC(listener)
	}
}

// Spans returns the spans kept so far, in order of arrival, with any duplicates.
func (r *Receiver) Spans() []Span {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Clone(r.spans)
}

// Requests returns the requests seen so far, failed ones included.
func (r *Receiver) Requests() []Request {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Clone(r.requests)
}

// receive plays the script for one request.
func (r *Receiver) receive(ctx context.Context, seen Request, req *coltracepb.ExportTraceServiceRequest) Reply {
	spans := flatten(req)
	seen.At, seen.Bytes, seen.Spans = time.Now(), proto.Size(req), len(spans)
	var reply Reply
	r.mu.Lock()
	if r.cfg.Script != nil {
		reply = r.cfg.Script(len(r.requests))
	}
	if r.cfg.Judge != nil {
		reply = r.cfg.Judge(seen, spans)
	}
	r.requests = append(r.requests, seen)
	r.mu.Unlock()

	if reply.Delay > 0 {
		select {
		case <-time.After(reply.Delay):
		case <-ctx.Done():
			return Reply{Code: codes.Unavailable}
		}
	}
	if reply.Code == codes.OK || reply.Keep {
		r.mu.Lock()
		defer r.mu.Unlock()
		r.spans = append(r.spans, spans[min(reply.Rejected, len(spans)):]...)
	}
	return reply
}

func (reply Reply) response() *coltracepb.ExportTraceServiceResponse {
	if reply.Rejected == 0 && reply.Message == "" {
		return &coltracepb.ExportTraceServiceResponse{}
	}
	return &coltracepb.ExportTraceServiceResponse{
		PartialSuccess: &coltracepb.ExportTracePartialSuccess{RejectedSpans: int64(reply.Rejected), ErrorMessage: reply.Message},
	}
}
