package otlptest

import (
	"cmp"
	"compress/gzip"
	"crypto/tls"
	"io"
	"log"
	"math"
	"net"
	"net/http"
	"strconv"
	"time"

	coltracepb "go.opentelemetry.io/proto/otlp/collector/trace/v1"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"
)

func (r *Receiver) serveHTTP(listener net.Listener) (stop func()) {
	if r.cfg.TLS != nil {
		listener = tls.NewListener(listener, r.cfg.TLS)
	}
	server := &http.Server{
		Handler:           http.HandlerFunc(r.handle),
		ReadHeaderTimeout: time.Minute,
		ErrorLog:          log.New(io.Discard, "", 0), // tests fail handshakes on purpose
	}
	go func() { _ = server.Serve(listener) }() // it ends with Close
	return func() {
		_ = server.Close()
		_ = listener.Close() // in case Serve has not begun
	}
}

func (r *Receiver) handle(w http.ResponseWriter, req *http.Request) {
	if req.Method != http.MethodPost || req.Header.Get("Content-Type") != "application/x-protobuf" {
		http.Error(w, "want a POST of protobuf", http.StatusUnsupportedMediaType)
		return
	}
	seen := Request{Header: req.Header, Path: req.URL.Path, Gzip: req.Header.Get("Content-Encoding") == "gzip"}
	spans, err := readRequest(w, req.Body, seen.Gzip)
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}

	reply := r.receive(req.Context(), seen, spans)
	var answer proto.Message = reply.response()
	if reply.Code != codes.OK {
		answer = status.New(reply.Code, reply.Message).Proto()
	}
	body, err := proto.Marshal(answer)
	if err != nil {
		http.Error(w, err.Error(), http.StatusInternalServerError)
		return
	}
	if reply.RetryAfter > 0 {
		w.Header().Set("Retry-After", strconv.Itoa(int(math.Ceil(reply.RetryAfter.Seconds()))))
	}
	w.Header().Set("Content-Type", "application/x-protobuf")
	w.WriteHeader(cmp.Or(reply.Status, reply.httpStatus()))
	_, _ = w.Write(body) // the client may have gone
}

func readRequest(w http.ResponseWriter, body io.ReadCloser, zipped bool) (*coltracepb.ExportTraceServiceRequest, error) {
	if zipped {
		unzipped, err := gzip.NewReader(body)
		if err != nil {
			return nil, err
		}
		body = unzipped
	}
	raw, err := io.ReadAll(http.MaxBytesReader(w, body, maxRequest))
	if err != nil {
		return nil, err
	}
	req := new(coltracepb.ExportTraceServiceRequest)
	return req, proto.Unmarshal(raw, req)
}

// httpStatus returns a status that a client must treat as it treats the code.
func (reply Reply) httpStatus() int {
	switch reply.Code {
	case codes.OK:
		return http.StatusOK
	case codes.Canceled, codes.DeadlineExceeded, codes.Aborted, codes.OutOfRange, codes.Unavailable, codes.DataLoss:
		return http.StatusServiceUnavailable
	case codes.ResourceExhausted:
		if reply.RetryAfter > 0 {
			return http.StatusTooManyRequests
		}
		return http.StatusRequestEntityTooLarge
	case codes.InvalidArgument:
		return http.StatusBadRequest
	case codes.Unauthenticated:
		return http.StatusUnauthorized
	case codes.PermissionDenied:
		return http.StatusForbidden
	case codes.Unimplemented:
		return http.StatusNotFound
	default:
		return http.StatusInternalServerError
	}
}
