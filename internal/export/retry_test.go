package export

import (
	"math/rand/v2"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"google.golang.org/grpc/codes"

	"github.com/log2span/log2span/tools/dev/otlptest"
)

func distinctSpans(r *otlptest.Receiver) int {
	ids := map[string]bool{}
	for _, s := range r.Spans() {
		ids[s.ID()] = true
	}
	return len(ids)
}

func TestOnlyBadDataIsFinal(t *testing.T) {
	eachProtocol(t, func(t *testing.T, protocol string) {
		for _, reply := range []otlptest.Reply{
			{Code: codes.Internal, Status: http.StatusInternalServerError},
			{Code: codes.Unknown, Status: http.StatusRequestTimeout},
			{Code: codes.ResourceExhausted, Status: http.StatusInsufficientStorage},
			{Code: codes.FailedPrecondition, Status: http.StatusConflict},
		} {
			r := otlptest.Start(t, otlptest.Config{Protocol: protocol, Script: firstThen(2, reply)})
			e := open(t, Flags{Endpoint: r.URL, Protocol: protocol}, Options{})
			mustSend(t, e, new(builder).reads(3))
			wantEachOnce(t, r, e, 3*spansPerRead)
		}
	})
}

func TestTooLargeIsSplit(t *testing.T) {
	eachProtocol(t, func(t *testing.T, protocol string) {
		for _, most := range []int{100, 1} { // the second is less than a trace
			r := otlptest.Start(t, otlptest.Config{Protocol: protocol, Judge: func(seen otlptest.Request, _ []otlptest.Span) otlptest.Reply {
				if seen.Spans > most {
					return otlptest.Reply{Code: codes.ResourceExhausted, Status: http.StatusRequestEntityTooLarge, Message: "grpc: received message larger than max"}
				}
				return otlptest.Reply{}
			}})
			e := open(t, Flags{Endpoint: r.URL, Protocol: protocol}, Options{})
			mustSend(t, e, new(builder).reads(60))
			wantEachOnce(t, r, e, 60*spansPerRead)
		}
	})
}

func TestATraceThatAlwaysFailsIsGivenUpAlone(t *testing.T) {
	eachProtocol(t, func(t *testing.T, protocol string) {
		traces := new(builder).reads(8)
		bad := traces[5].ID.String()
		r := otlptest.Start(t, otlptest.Config{Protocol: protocol, Judge: func(_ otlptest.Request, spans []otlptest.Span) otlptest.Reply {
			if slices.ContainsFunc(spans, func(s otlptest.Span) bool { return s.Trace() == bad }) {
				return otlptest.Reply{Code: codes.Internal, Message: "cannot index"}
			}
			return otlptest.Reply{}
		}})
		var lost []string
		e := open(t, Flags{Endpoint: r.URL, Protocol: protocol}, Options{Forever: true, Patience: time.Second, Report: func(ev Event) {
			if ev.Rejected > 0 {
				lost = append(lost, ev.Err.Error())
			}
		}})
		mustSend(t, e, traces)
		if stats := e.Stats(); distinctSpans(r) != 7*spansPerRead || stats.Delivered != 7*spansPerRead || stats.Rejected != spansPerRead {
			t.Errorf("%d spans arrived; %+v", distinctSpans(r), stats)
		}
		if len(lost) != 1 || !strings.Contains(lost[0], bad) || !strings.Contains(lost[0], "cannot index") {
			t.Errorf("it said %q", lost)
		}
	})
}

func TestAReceiverThatOftenFailsLosesNothing(t *testing.T) {
	t.Parallel()
	random := rand.New(rand.NewPCG(1, 1))
	r := otlptest.Start(t, otlptest.Config{Script: func(int) otlptest.Reply {
		if random.IntN(5) < 3 {
			return otlptest.Reply{Code: codes.Internal}
		}
		return otlptest.Reply{}
	}})
	e := open(t, Flags{Endpoint: r.URL}, Options{Forever: true, Patience: time.Millisecond})
	e.limit = spansPerRead // a request for each read
	mustSend(t, e, new(builder).reads(12))
	if stats := e.Stats(); distinctSpans(r) != 12*spansPerRead || stats.Rejected != 0 {
		t.Errorf("%d spans arrived; %+v", distinctSpans(r), stats)
	}
}

func TestRetryAfterIsHonouredUpToAMinute(t *testing.T) {
	s := &sender{forever: true}
	for asked, want := range map[time.Duration]time.Duration{30 * time.Second: 30 * time.Second, 24 * time.Hour: time.Minute} {
		if got, err := s.pause(&retry{backoff: firstBackoff}, outcome{verdict: throttled, wait: asked}); got != want || err != nil {
			t.Errorf("asked for %v: waits %v, error %v", asked, got, err)
		}
	}
}

func TestDNSEndpoint(t *testing.T) {
	r := otlptest.Start(t, otlptest.Config{})
	insecure := true
	e := open(t, Flags{Endpoint: strings.Replace(r.URL, "http://", "dns:///", 1), Insecure: &insecure, Timeout: NoTimeout}, Options{})
	mustSend(t, e, new(builder).reads(1))
	wantEachOnce(t, r, e, spansPerRead)
}
