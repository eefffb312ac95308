package converter_test

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"io"
	"os"
	"slices"
	"testing"

	"github.com/log2span/log2span/converter"
	"github.com/log2span/log2span/internal/tally"
)

func TestABriefTallyHasAllThatTheRulesNeed(t *testing.T) {
	packed, err := os.ReadFile("../testdata/ha/k8s-1.34-default/cp-1/audit.log.gz")
	if err != nil {
		t.Fatal(err)
	}
	unpacked, err := gzip.NewReader(bytes.NewReader(packed))
	if err != nil {
		t.Fatal(err)
	}
	log, err := io.ReadAll(unpacked)
	if err != nil {
		t.Fatal(err)
	}
	// Clients whose user agent names no program are told apart by their addresses.
	for i, agent := range []string{``, ``, `"userAgent":"/v0.0.0",`, `"userAgent":"/v0.0.0",`, `"userAgent":"a \"b\"/1",`} {
		log = fmt.Appendf(log, `{"kind":"Event","apiVersion":"audit.k8s.io/v1","level":"Request","auditID":"id-%[1]d","stage":"ResponseComplete",`+
			`"requestURI":"/api/v1/namespaces/shop/configmaps","verb":"create","user":{"username":"ana"},"sourceIPs":["10.0.0.%[1]d"],%[2]s`+
			`"objectRef":{"resource":"configmaps"},"responseStatus":{"metadata":{},"code":201},"requestObject":{"data":{"a":"b","userAgent":"c/1"}},`+
			`"requestReceivedTimestamp":"2026-03-04T10:00:01.100000Z","stageTimestamp":"2026-03-04T10:00:01.102000Z"}`+"\n", i, agent)
	}
	count := func(brief bool) (requests []string, named int) {
		counter := tally.NewCounter(nil, func(r *tally.Request) {
			requests = append(requests, fmt.Sprint(r.Line, r.Class, r.At, r.Code, r.Took()))
			if r.User != "" {
				named++
			}
		})
		for trace, err := range converter.Read(bytes.NewReader(log), converter.Config{Events: true, Tally: true, BriefTally: brief}) {
			if err == nil && trace.Tally != "" {
				counter.Add(trace)
			}
		}
		slices.Sort(requests)
		return requests, named
	}
	want, named := count(false)
	got, namedBriefly := count(true)
	if !slices.Equal(got, want) {
		t.Errorf("the %d requests of a brief tally differ from the %d of a full one", len(got), len(want))
	}
	if 2*namedBriefly >= named {
		t.Errorf("%d requests of a brief tally have a user, and %d of a full one", namedBriefly, named)
	}
}
