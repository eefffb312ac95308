//go:build integration

package test

import (
	"regexp"
	"slices"
	"testing"
	"time"

	"github.com/log2span/log2span/tools/dev/jaeger"
)

const jaegerWarnings = "@jaeger@warnings"

var onlyLengthened = regexp.MustCompile(`^{"values":\[{"stringValue":"Negative duration detected[^"]*"}\]}$`)

// startJaeger runs an empty Jaeger until the test ends.
func startJaeger(t testing.TB) *jaeger.Server {
	t.Helper()
	server, err := jaeger.Start(t.Context(), jaeger.Config{Dir: t.TempDir()})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(server.Stop)
	return server
}

// spansInJaeger reads the given traces through the query API. It undoes the one
// change that Jaeger makes to a valid span: a span of no length, such as an
// election's, is given 1 ns and a warning about a negative duration.
func spansInJaeger(t testing.TB, server *jaeger.Server, ids ...string) (spans []span) {
	t.Helper()
	for _, id := range ids {
		trace, err := server.Trace(t.Context(), id)
		if err != nil {
			t.Fatal(err)
		}
		spans = append(spans, readSpans(t, trace)...)
	}
	for i, s := range spans {
		if s.End == s.Start+1 && onlyLengthened.MatchString(s.Attributes[jaegerWarnings]) {
			spans[i].End = s.Start
			delete(s.Attributes, jaegerWarnings)
		}
	}
	return spans
}

// Attributes are compared too, so any other warning that Jaeger adds (a
// missing parent, a child outside its parent, a repeated ID) fails the test.
func TestJaegerGivesBackTheSamples(t *testing.T) {
	want := convert(t, samples)
	kinds := map[string]int{}
	for _, s := range want {
		kinds[s.Attributes["log2span.kind"]]++
	}
	if kinds["trace"] != 186 || kinds["nested"] != 48 {
		t.Fatalf("the samples gave %v, want 186 of kind trace and 48 nested", kinds)
	}
	if !slices.ContainsFunc(want, func(s span) bool { return s.Start%1000 != 0 || s.End%1000 != 0 }) {
		t.Fatal("no time has nanoseconds, so their loss would go unseen")
	}

	for _, protocol := range []string{"grpc", "http/protobuf"} {
		t.Run(protocol, func(t *testing.T) {
			server := startJaeger(t)
			endpoint := server.OTLPHTTP
			if protocol == "grpc" {
				endpoint = server.OTLPGRPC
			}
			send := func() { log2span(t, "convert", samples, "--endpoint", endpoint, "--protocol", protocol) }

			send()
			sameSpans(t, spansInJaeger(t, server, traceIDs(want)...), want)

			send() // a replay must add nothing that a user can see
			sameSpans(t, spansInJaeger(t, server, traceIDs(want)...), want)
			if found := searchJaeger(t, server, 2*len(want)); !slices.Equal(found, traceIDs(want)) {
				t.Errorf("search finds %d traces, want the %d that were sent", len(found), len(traceIDs(want)))
			}
		})
	}
}

// searchJaeger returns the IDs of up to limit traces of each service, of any age.
func searchJaeger(t testing.TB, server *jaeger.Server, limit int) []string {
	t.Helper()
	services, err := server.Services(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	var spans []span
	for _, service := range services {
		found, err := server.Search(t.Context(), service, time.Unix(1, 0), time.Now().AddDate(10, 0, 0), limit)
		if err != nil {
			t.Fatal(err)
		}
		spans = append(spans, readSpans(t, found)...)
	}
	return traceIDs(spans)
}

func TestJaegerShowsBothServicesInOneTrace(t *testing.T) {
	const paired = "../testdata/paired"
	want, server := convert(t, paired), startJaeger(t)
	log2span(t, "convert", paired, "--endpoint", server.OTLPGRPC)
	got := spansInJaeger(t, server, traceIDs(want)...)
	sameSpans(t, got, want)

	services, joined := map[string]string{}, 0
	for _, s := range got {
		services[s.TraceID+s.SpanID] = s.Resource["service.name"]
	}
	for _, s := range got {
		if s.Resource["service.name"] == "etcd" && services[s.TraceID+s.ParentSpanID] == "kube-apiserver" {
			joined++
			if s.Attributes["log2span.join"] == "" {
				t.Errorf("%s has an apiserver parent and no evidence", s.SpanID)
			}
		}
	}
	if joined < 100 {
		t.Errorf("%d etcd spans have an apiserver parent", joined)
	}
}

func TestJaegerFindsTheVictimsOfACause(t *testing.T) {
	// The two recordings have different faults, so the search must leave some requests out.
	logs := []string{"../testdata/faults/slow-fdatasync", "../testdata/faults/slow-webhook"}
	server := startJaeger(t)
	var victims []span
	for _, folder := range logs {
		log2span(t, "convert", folder, "--endpoint", server.OTLPGRPC)
		victims = append(victims, slices.DeleteFunc(convert(t, folder), func(s span) bool {
			return s.Attributes["log2span.cause"] != "wal-sync" || s.Resource["service.name"] != "kube-apiserver"
		})...)
	}
	found, err := server.SearchTag(t.Context(), "kube-apiserver", "log2span.cause", "wal-sync")
	if slices.Sort(found); err != nil || len(found) < 10 || !slices.Equal(found, traceIDs(victims)) {
		t.Errorf("the search finds %d traces, want the %d that have the cause (%v)", len(found), len(victims), err)
	}
}
