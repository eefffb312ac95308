package main

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"strings"
	"testing"
	"time"

	"google.golang.org/grpc/codes"

	"github.com/log2span/log2span/tools/dev/otlptest"
)

func sendSamples(t *testing.T, r *otlptest.Receiver, args ...string) outcome {
	t.Helper()
	return execute(t, nil, append(append([]string{"convert", samples}, r.Flags()...), args...)...)
}

func TestReceiverFaults(t *testing.T) {
	want := toStdout(t, samples).spans(t)
	for _, protocol := range otlptest.Protocols {
		start := func(t *testing.T, replies ...otlptest.Reply) *otlptest.Receiver {
			t.Parallel()
			return otlptest.Start(t, otlptest.Config{Protocol: protocol, Script: func(n int) otlptest.Reply { return replies[min(n, len(replies)-1)] }})
		}
		t.Run(protocol+" fails, throttles, then is slow", func(t *testing.T) {
			r := start(t, otlptest.Reply{Code: codes.Unavailable}, otlptest.Reply{Code: codes.ResourceExhausted, RetryAfter: time.Second},
				otlptest.Reply{Delay: 200 * time.Millisecond})
			sendSamples(t, r).want(t, exitOK, "will retry", fmt.Sprintf("%d spans delivered to %s", len(want), r.URL))
			otlptest.Same(t, r.Spans(), want)
		})
		t.Run(protocol+" rejects part", func(t *testing.T) {
			r := start(t, otlptest.Reply{Rejected: 7, Message: "too old"}, otlptest.Reply{})
			sendSamples(t, r).want(t, exitFailure, "too old", fmt.Sprintf("7 of %d spans not delivered", len(want)))
			if got := len(byID(t, r.Spans())); got != len(want)-7 {
				t.Errorf("the receiver kept %d spans", got)
			}
		})
		t.Run(protocol+" stays down", func(t *testing.T) {
			r := start(t, otlptest.Reply{Code: codes.Unavailable})
			got := sendSamples(t, r, "--retry-for", "500ms", "--ui", "http://jaeger.test").
				want(t, exitFailure, "cannot send to "+r.URL, fmt.Sprintf("%d of %[1]d spans not delivered", len(want)))
			if strings.Contains(got.stderr, "jaeger.test") {
				t.Error("the summary links to traces that were not delivered")
			}
		})
	}
}

func TestVariablesAndTheFlagsThatOverrideThem(t *testing.T) {
	certs := otlptest.NewCerts(t)
	for _, protocol := range otlptest.Protocols {
		secure := otlptest.Start(t, otlptest.Config{Protocol: protocol, TLS: certs.Mutual})
		for suffix, value := range map[string]string{
			"ENDPOINT": secure.URL, "PROTOCOL": protocol, "HEADERS": "authorization=Bearer%20s3cret,tenant=a", "COMPRESSION": "gzip",
			"CERTIFICATE": certs.CertFile, "TRACES_CLIENT_CERTIFICATE": certs.CertFile, "CLIENT_KEY": certs.KeyFile,
		} {
			t.Setenv("OTEL_EXPORTER_OTLP_"+suffix, value)
		}
		if got := execute(t, nil, "convert", etcdLog).want(t, exitOK); strings.Contains(got.stderr, "s3cret") {
			t.Errorf("a header was printed:\n%s", got.stderr)
		}
		if req := secure.Requests()[0]; req.Header.Get("Authorization") != "Bearer s3cret" || !req.Gzip {
			t.Errorf("%s: %+v", protocol, req)
		}

		for _, other := range otlptest.Protocols {
			plain := otlptest.Start(t, otlptest.Config{Protocol: other})
			sendSamples(t, plain, "--header", "Tenant=b", "--compression", "none").want(t, exitOK)
			if req := plain.Requests()[0]; req.Header.Get("Tenant") != "b" || req.Header.Get("Authorization") == "" || req.Gzip {
				t.Errorf("%s over %s: %+v", other, protocol, req)
			}
		}
		toStdout(t, etcdLog).want(t, exitOK)
		if len(secure.Requests()) != 1 {
			t.Error("--output did not override the endpoint's variable")
		}
	}
}

// openPipe gives a log and then stays open, like "kubectl logs -f".
func openPipe(t *testing.T, log string) io.Reader {
	r, w := io.Pipe()
	t.Cleanup(func() { _ = w.Close() })
	return io.MultiReader(strings.NewReader(readFile(t, log)), r)
}

func TestInterruptOnALivePipe(t *testing.T) {
	t.Parallel()
	ctx, interrupt := context.WithCancel(t.Context())
	defer interrupt()
	r := otlptest.Start(t, otlptest.Config{Script: func(int) otlptest.Reply {
		interrupt() // a request came although the pipe is open
		return otlptest.Reply{}
	}})
	var stderr bytes.Buffer
	code := run(ctx, append([]string{"convert", "-"}, r.Flags()...), openPipe(t, etcdLog), io.Discard, &lockedWriter{w: &stderr})
	outcome{code: code, stderr: stderr.String()}.want(t, exitFailure, "interrupted", fmt.Sprintf(" %d spans delivered", len(r.Spans())))
}

func TestDeadEndpointEndsALivePipe(t *testing.T) {
	t.Parallel()
	r := otlptest.Start(t, otlptest.Config{Script: func(int) otlptest.Reply { return otlptest.Reply{Code: codes.PermissionDenied} }})
	execute(t, openPipe(t, etcdLog), append([]string{"convert", "-"}, r.Flags()...)...).want(t, exitFailure, "--header", "not delivered")
}
