package export

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"google.golang.org/grpc/codes"

	"github.com/log2span/log2span/tools/dev/otlptest"
)

// firstThen answers the first n requests with reply, and accepts the rest.
func firstThen(n int, reply otlptest.Reply) func(int) otlptest.Reply {
	return func(i int) otlptest.Reply {
		if i < n {
			return reply
		}
		return otlptest.Reply{}
	}
}

const always = 1 << 30

func wantEachOnce(t *testing.T, r *otlptest.Receiver, e *Exporter, want int) {
	t.Helper()
	ids := map[string]bool{}
	for _, s := range r.Spans() {
		ids[s.ID()] = true
	}
	if stats := e.Stats(); len(ids) != want || len(r.Spans()) != want || stats.Delivered != int64(want) || stats.Added != int64(want) {
		t.Errorf("got %d spans, %d distinct, and %+v; want %d", len(r.Spans()), len(ids), stats, want)
	}
}

func TestNothingIsLost(t *testing.T) {
	eachProtocol(t, func(t *testing.T, protocol string) {
		for name, c := range map[string]struct {
			script   func(int) otlptest.Reply
			failures int64
		}{
			"slow":               {firstThen(always, otlptest.Reply{Delay: 100 * time.Millisecond}), 0},
			"fails and recovers": {firstThen(6, otlptest.Reply{Code: codes.Unavailable}), 6},
			"throttles":          {firstThen(3, otlptest.Reply{Code: codes.ResourceExhausted, RetryAfter: time.Second}), 3},
			"only warns":         {firstThen(always, otlptest.Reply{Message: "deprecated"}), 0},
		} {
			t.Run(name, func(t *testing.T) {
				t.Parallel()
				const reads = 3000 // more batches than may be in flight
				r := otlptest.Start(t, otlptest.Config{Protocol: protocol, Script: c.script})
				e := open(t, Flags{Endpoint: r.URL, Protocol: protocol}, Options{})
				mustSend(t, e, new(builder).reads(reads))
				wantEachOnce(t, r, e, reads*spansPerRead)
				if got := e.Stats().Failures; got != c.failures {
					t.Errorf("%d failures, want %d", got, c.failures)
				}
			})
		}
	})
}

func TestThrottleIsHonouredBeyondPatience(t *testing.T) {
	eachProtocol(t, func(t *testing.T, protocol string) {
		const pause = 2 * time.Second
		r := otlptest.Start(t, otlptest.Config{Protocol: protocol, Script: firstThen(1, otlptest.Reply{Code: codes.Unavailable, RetryAfter: pause})})
		e := open(t, Flags{Endpoint: r.URL, Protocol: protocol}, Options{Patience: pause - time.Millisecond})
		mustSend(t, e, new(builder).reads(1))
		if got := r.Requests(); len(got) != 2 || got[1].At.Sub(got[0].At) < pause {
			t.Errorf("requests: %+v", got)
		}
	})
}

func TestUnansweredRequestIsSentAgain(t *testing.T) {
	eachProtocol(t, func(t *testing.T, protocol string) {
		r := otlptest.Start(t, otlptest.Config{Protocol: protocol, Script: firstThen(1, otlptest.Reply{Delay: time.Hour})})
		e := open(t, Flags{Endpoint: r.URL, Protocol: protocol, Timeout: time.Second}, Options{})
		mustSend(t, e, new(builder).reads(1))
		wantEachOnce(t, r, e, spansPerRead)
	})
}

func TestReceiverThatAnswersInTurnIsNotTimedOut(t *testing.T) {
	t.Parallel()
	r := otlptest.Start(t, otlptest.Config{Script: func(n int) otlptest.Reply {
		return otlptest.Reply{Delay: time.Duration(n+1) * 600 * time.Millisecond}
	}})
	e := open(t, Flags{Endpoint: r.URL, Timeout: 2 * time.Second}, Options{})
	e.limit = spansPerRead // a request for each read
	mustSend(t, e, new(builder).reads(inFlight))
	if got := len(r.Requests()); got != inFlight {
		t.Errorf("%d requests, want %d", got, inFlight)
	}
}

func TestGreetingTimeoutIsNotTakenForAHangUp(t *testing.T) {
	const cause = "error reading server preface: read tcp 127.0.0.1:1->127.0.0.1:2: use of closed network connection"
	wantError(t, new(Target).explain("", cause, transient), "firewall")
}

func TestRejectionsAreCountedAndNotResent(t *testing.T) {
	eachProtocol(t, func(t *testing.T, protocol string) {
		for _, c := range []struct {
			reply    otlptest.Reply
			rejected int
		}{
			{otlptest.Reply{Rejected: 2}, 2},
			{otlptest.Reply{Rejected: 99}, spansPerRead},
			{otlptest.Reply{Code: codes.InvalidArgument}, spansPerRead},
		} {
			c.reply.Message = "too old\x1b[2J"
			r := otlptest.Start(t, otlptest.Config{Protocol: protocol, Script: firstThen(1, c.reply)})
			var events []Event
			e := open(t, Flags{Endpoint: r.URL, Protocol: protocol}, Options{Report: func(ev Event) { events = append(events, ev) }})
			var b builder
			mustSend(t, e, b.reads(1))
			mustSend(t, e, b.reads(1))
			if stats := e.Stats(); len(r.Requests()) != 2 || stats.Rejected != int64(c.rejected) || stats.Delivered != int64(len(r.Spans())) {
				t.Errorf("%+v: %d requests, %d spans kept, %+v", c.reply, len(r.Requests()), len(r.Spans()), stats)
			}
			if len(events) != 1 || events[0].Rejected != c.rejected {
				t.Fatalf("%+v: events %+v", c.reply, events)
			}
			wantError(t, events[0].Err, fmt.Sprintf("rejected %d of 3 spans", c.rejected), `too old\x1b[2J`)
		}
	})
}

func TestGivingUp(t *testing.T) {
	eachProtocol(t, func(t *testing.T, protocol string) {
		try := func(t *testing.T, f Flags, advice ...string) {
			t.Helper()
			f.Protocol = protocol
			e := open(t, f, Options{Patience: 2 * time.Second})
			err := sendAll(t, e, new(builder).reads(1))
			wantError(t, err, advice...)
			if err == nil || strings.Contains(err.Error(), "s3cret") || e.Stats().Delivered != 0 {
				t.Fatalf("%v, %+v", err, e.Stats())
			}
			<-e.Done()
		}
		run := func(name string, test func(t *testing.T)) {
			t.Run(name, func(t *testing.T) { t.Parallel(); test(t) })
		}
		start := func(t *testing.T, cfg otlptest.Config) *otlptest.Receiver {
			cfg.Protocol = protocol
			return otlptest.Start(t, cfg)
		}
		certs := otlptest.NewCerts(t)

		run("dies midway", func(t *testing.T) {
			r := start(t, otlptest.Config{})
			e := open(t, Flags{Endpoint: r.URL, Protocol: protocol}, Options{Patience: 2 * time.Second})
			var b builder
			mustSend(t, e, b.reads(1))
			r.Stop()
			wantError(t, sendAll(t, e, b.reads(2)), "after trying for", "Check that a receiver listens there")
			if stats := e.Stats(); stats.Added != 3*spansPerRead || stats.Delivered != spansPerRead {
				t.Errorf("%+v", stats)
			}
		})
		run("never answers", func(t *testing.T) {
			try(t, Flags{Endpoint: start(t, otlptest.Config{Script: firstThen(always, otlptest.Reply{Delay: time.Hour})}).URL}, "no answer", "--timeout")
		})
		run("accepts and says nothing", func(t *testing.T) {
			listener, err := net.Listen("tcp", "127.0.0.1:0")
			if err != nil {
				t.Fatal(err)
			}
			defer listener.Close()
			try(t, Flags{Endpoint: "http://" + listener.Addr().String()}, "no answer")
		})
		run("asks for an hour", func(t *testing.T) {
			script := firstThen(always, otlptest.Reply{Code: codes.ResourceExhausted, RetryAfter: time.Hour})
			try(t, Flags{Endpoint: start(t, otlptest.Config{Script: script}).URL}, "asks to wait another 1h", "--rate")
		})
		run("other protocol", func(t *testing.T) {
			other := map[string]string{GRPC: HTTP, HTTP: GRPC}[protocol]
			try(t, Flags{Endpoint: otlptest.Start(t, otlptest.Config{Protocol: other}).URL}, "--protocol "+other)
		})
		run("web page", func(t *testing.T) {
			page := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "<!doctype html><p>Jaeger") }))
			defer page.Close()
			try(t, Flags{Endpoint: page.URL}, "is usually on port")
		})
		run("redirect", func(t *testing.T) {
			r := start(t, otlptest.Config{})
			moved := httptest.NewServer(http.RedirectHandler(r.URL, http.StatusTemporaryRedirect))
			defer moved.Close()
			try(t, Flags{Endpoint: moved.URL}, "cannot send")
		})
		run("TLS to plain text", func(t *testing.T) {
			try(t, Flags{Endpoint: strings.Replace(start(t, otlptest.Config{}).URL, "http:", "https:", 1)}, "try --endpoint http://")
		})
		run("plain text to TLS", func(t *testing.T) {
			try(t, Flags{Endpoint: strings.Replace(start(t, otlptest.Config{TLS: certs.Server}).URL, "https:", "http:", 1)}, "TLS", "https://")
		})
		run("unknown authority", func(t *testing.T) {
			try(t, Flags{Endpoint: start(t, otlptest.Config{TLS: certs.Server}).URL}, "--ca-cert")
		})
		run("no client certificate", func(t *testing.T) {
			try(t, Flags{Endpoint: start(t, otlptest.Config{TLS: certs.Mutual}).URL, CACert: certs.CertFile}, "--client-cert")
		})
		run("bad token", func(t *testing.T) {
			r := start(t, otlptest.Config{Script: firstThen(always, otlptest.Reply{Code: codes.Unauthenticated, Message: "s3cret has expired"})})
			try(t, Flags{Endpoint: r.URL, Headers: []string{"Authorization=Bearer s3cret"}}, "[hidden] has expired", "--header")
			if n := len(r.Requests()); n != 1 {
				t.Errorf("%d requests", n)
			}
		})
	})
}

func TestForever(t *testing.T) {
	eachProtocol(t, func(t *testing.T, protocol string) {
		r := otlptest.Start(t, otlptest.Config{Protocol: protocol, Script: firstThen(1, otlptest.Reply{Code: codes.Unauthenticated})})
		r.Stop()
		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()
		var failures atomic.Int64
		e := open(t, Flags{Endpoint: r.URL, Protocol: protocol}, Options{Forever: true, Patience: time.Nanosecond, Report: func(ev Event) {
			if ev.Wait > 0 && failures.Add(1) == 2*inFlight {
				cancel()
			}
		}})

		// Back pressure holds Add until the context ends.
		var b builder
		added := 0
		for err := error(nil); !errors.Is(err, context.Canceled); added += spansPerRead {
			if err = e.Add(ctx, b.read()); err != nil && ctx.Err() == nil || added > (inFlight+1)*batchSpans {
				t.Fatalf("after %d spans: %v", added, err)
			}
		}
		if err := e.Flush(ctx); !errors.Is(err, context.Canceled) {
			t.Fatalf("Flush with the receiver down: %v", err)
		}

		r.Restart()
		mustSend(t, e, nil)
		if stats := e.Stats(); distinctSpans(r) != added || stats.Delivered != int64(added) || stats.Failures < failures.Load() {
			t.Errorf("%d of %d spans arrived, and %d failures were reported; %+v", distinctSpans(r), added, failures.Load(), stats)
		}
	})
}

func TestRate(t *testing.T) {
	t.Parallel()
	r := otlptest.Start(t, otlptest.Config{})
	e := open(t, Flags{Endpoint: r.URL}, Options{Rate: 100})
	began := time.Now()
	mustSend(t, e, new(builder).reads(20))
	wantEachOnce(t, r, e, 60)
	if took := time.Since(began); took < 500*time.Millisecond || len(r.Requests()) != 6 {
		t.Errorf("60 spans at 100 a second took %v and %d requests", took, len(r.Requests()))
	}
}
