package export

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"mime"
	"net/http"
	"strconv"
	"strings"
	"time"

	"go.opentelemetry.io/otel/exporters/otlp/otlptrace/otlptracehttp"
	coltracepb "go.opentelemetry.io/proto/otlp/collector/trace/v1"
	statuspb "google.golang.org/genproto/googleapis/rpc/status"
	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"
)

const (
	maxResponse = 4 << 20 // the specification's advice
	notOTLP     = "not an OTLP answer"
)

func httpTransport(t *Target) transport {
	base := &http.Transport{
		Proxy:               http.ProxyFromEnvironment,
		TLSClientConfig:     t.tls.Clone(),
		TLSHandshakeTimeout: DefaultTimeout,
		ForceAttemptHTTP2:   true,
		HTTP2:               &http.HTTP2Config{SendPingTimeout: time.Minute},
		MaxIdleConnsPerHost: inFlight,
		IdleConnTimeout:     90 * time.Second,
	}
	compression := otlptracehttp.NoCompression
	if t.gzip {
		compression = otlptracehttp.GzipCompression
	}
	// Every setting is given, since the client would take a missing one from the environment.
	client := otlptracehttp.NewClient(
		otlptracehttp.WithHTTPClient(&http.Client{
			Transport: httpInterceptor{base},
			// A redirect would take the headers elsewhere, and most turn the
			// POST into a GET that succeeds and delivers nothing.
			CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
		}),
		otlptracehttp.WithEndpointURL(t.url()),
		otlptracehttp.WithTLSClientConfig(nil),
		otlptracehttp.WithEncoding(otlptracehttp.EncodingProtobuf),
		otlptracehttp.WithHeaders(t.headers),
		otlptracehttp.WithCompression(compression),
		otlptracehttp.WithRetry(otlptracehttp.RetryConfig{Enabled: false}),
	)
	return transport{client: client, disconnect: base.CloseIdleConnections}
}

// An httpInterceptor records how each exchange ended.
type httpInterceptor struct{ base *http.Transport }

func (h httpInterceptor) RoundTrip(req *http.Request) (*http.Response, error) {
	resp, err := h.base.RoundTrip(req)
	var body []byte
	if err == nil {
		body, err = io.ReadAll(io.LimitReader(resp.Body, maxResponse))
		_ = resp.Body.Close() // it was only read
	}
	if err != nil {
		record(req.Context(), connectionFailure(err.Error()))
		return nil, err
	}
	record(req.Context(), httpOutcome(resp, body))
	resp.Body = io.NopCloser(bytes.NewReader(body))
	return resp, nil
}

func httpOutcome(resp *http.Response, body []byte) outcome {
	mediaType, _, _ := mime.ParseMediaType(resp.Header.Get("Content-Type"))
	code := resp.StatusCode
	if code/100 == 2 {
		var response coltracepb.ExportTraceServiceResponse
		// A web UI, Jaeger's among them, answers any path with its page.
		if mediaType == "text/html" && len(body) > 0 || strings.HasPrefix(mediaType, "application/grpc") {
			return outcome{verdict: misdirected, message: fmt.Sprintf("HTTP %d with %s, %s", code, mediaType, notOTLP)}
		}
		decodeBody(mediaType, body, &response)
		return acceptance(&response)
	}

	out := outcome{verdict: transient, message: fmt.Sprintf("HTTP %d %s", code, http.StatusText(code))}
	var detail statuspb.Status
	decodeBody(mediaType, body, &detail)
	if detail.GetMessage() != "" {
		out.message += ": " + detail.GetMessage()
	} else if mediaType != "application/x-protobuf" && len(body) > 0 {
		out.message += ": " + strings.Join(strings.Fields(string(body)), " ")
	}
	if code/100 == 3 || (code/100 == 4 && connectionFailure(out.message).verdict == misdirected) {
		out.verdict = misdirected
		return out
	}
	switch code {
	case http.StatusBadRequest, http.StatusUnprocessableEntity:
		out.verdict = refused
	case http.StatusRequestEntityTooLarge:
		out.verdict = tooLarge
	case http.StatusUnauthorized, http.StatusForbidden, http.StatusNotFound, http.StatusMethodNotAllowed,
		http.StatusProxyAuthRequired, http.StatusUnsupportedMediaType, http.StatusNotImplemented:
		out.verdict = misdirected
	default:
		out.wait = retryAfter(resp.Header.Get("Retry-After"))
		if out.wait > 0 || code == http.StatusTooManyRequests {
			out.verdict = throttled
		}
	}
	return out
}

// decodeBody fills m if it can. The status code alone decides success, so a
// body that cannot be read only leaves m empty.
func decodeBody(mediaType string, body []byte, m proto.Message) {
	var err error
	switch mediaType {
	case "application/x-protobuf":
		err = proto.Unmarshal(body, m)
	case "application/json":
		err = protojson.UnmarshalOptions{DiscardUnknown: true}.Unmarshal(body, m)
	}
	if err != nil {
		proto.Reset(m)
	}
}

// retryAfter reads seconds or a date.
func retryAfter(value string) time.Duration {
	if seconds, err := strconv.ParseUint(value, 10, 32); err == nil || errors.Is(err, strconv.ErrRange) {
		return time.Duration(seconds) * time.Second
	}
	if date, err := http.ParseTime(value); err == nil {
		return time.Until(date)
	}
	return 0
}
