package envelope_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/log2span/log2span/converter"
	"github.com/log2span/log2span/converter/tree"
	"github.com/log2span/log2span/tools/dev/converttest"
)

// exportedFields are an audit event, flattened.
var exportedFields = [][2]string{
	{"auditID", "a1"}, {"stage", "ResponseComplete"}, {"verb", "get"}, {"requestURI", "/api/v1/namespaces/shop/pods/web-0"},
	{"user.username", "ana"}, {"sourceIPs", "10.0.0.7"}, {"userAgent", "demo/1"},
	{"objectRef.namespace", "shop"}, {"responseObject.spec.nodeName", "worker-1"},
	{"responseStatus.code", "504"}, {"responseStatus.message", "timed out"},
	{"requestReceivedTimestamp", "2026-03-04T10:00:00.000000Z"}, {"stageTimestamp", "2026-03-04T10:00:01.000000Z"},
	{"annotations.apiserver.latency.k8s.io/total", "1s"}, {"annotations.apiserver.latency.k8s.io/mutating-webhook", "900ms"},
}

// eachField fills a template with each field's key and value, and joins the results.
func eachField(template, separator string) string {
	var parts []string
	for _, f := range exportedFields {
		flat := strings.NewReplacer(".", "_", "/", "_", "-", "_").Replace(f[0])
		parts = append(parts, strings.NewReplacer(
			"$KEY", f[0], "$UPPER", strings.ToUpper(f[0]), "$LOWER", strings.ToLower(f[0]), "$FLAT", flat, "$VALUE", f[1],
		).Replace(template))
	}
	return strings.Join(parts, separator)
}

func TestAuditEventInAnyExport(t *testing.T) {
	annotated := func(annotations string) string {
		return `{"kind":"Event","apiVersion":"audit.k8s.io/v1","level":"Metadata","auditID":"a1","stage":"ResponseComplete",` +
			`"requestURI":"/api/v1/namespaces/shop/pods/web-0","verb":"get","user":{"username":"ana"},"sourceIPs":["10.0.0.7","10.0.0.1"],` +
			`"userAgent":"demo/1","responseStatus":{"metadata":{},"code":504},"requestReceivedTimestamp":"2026-03-04T10:00:00.000000Z",` +
			`"stageTimestamp":"2026-03-04T10:00:01.000000Z","annotations":{` + annotations + "}}"
	}
	plain := annotated(`"apiserver.latency.k8s.io/mutating-webhook":"900ms","apiserver.latency.k8s.io/total":"1s"`)
	want := converttest.One(t, plain)
	row := eachField("$VALUE", ",")
	names, values := "["+eachField(`"$KEY"`, ",")+"]", "[["+eachField(`"$VALUE"`, ",")+"]]"
	// Past the head of a file, a line is read only if it has a marker.
	filler := strings.Repeat("other text\n", 4000)
	for name, log := range map[string]string{
		"CSV":                      eachField("$KEY", ",") + "\n" + row,
		"CSV, quoted":              eachField(`"$KEY"`, ";") + "\n" + eachField(`"$VALUE"`, ";"),
		"CSV, capitals and spaces": eachField("$UPPER", ", ") + "\n" + eachField(`"$VALUE"`, ", "),
		"CSV, a prefix":            eachField("kubernetes.audit.$KEY.keyword", "\t") + "\n" + eachField("$VALUE", "\t"),
		"CSV, a header twice":      eachField("$KEY", ",") + "\n" + row + "\n" + eachField("$KEY", ","),
		"CSV, no stage":            strings.Replace(eachField("$KEY", ","), "stage,", "x,", 1) + "\n" + row,
		"CSV, a code with a point": eachField("$KEY", ",") + "\n" + strings.Replace(row, "504", "504.0", 1),
		"CSV, Unix times": eachField("$KEY", ",") + "\n" +
			strings.NewReplacer("2026-03-04T10:00:00.000000Z", "1772618400000000", "2026-03-04T10:00:01.000000Z", "1772618401000000").Replace(row),
		"CSV, with the message": "auditID,verb,stage,@message\na1,get,ResponseComplete,\"" + strings.ReplaceAll(plain, `"`, `""`) + `"`,
		"dotted keys":           filler + "{" + eachField(`"log.$KEY":"$VALUE"`, ",") + "}",
		"lower case":            filler + "{" + eachField(`"$LOWER":"$VALUE"`, ",") + "}",
		"underscores":           filler + "{" + eachField(`"audit_$FLAT":"$VALUE"`, ",") + "}",
		"lists":                 `{"hits":[{"fields":{` + eachField(`"k.$KEY":["$VALUE"]`, ",") + "}}]}",
		"fields and values":     `{"results":[[` + eachField(`{"field":"$KEY","value":"$VALUE"}`, ",") + "]]}",
		"columns and rows":      `{"Tables":[{"Columns":[` + eachField(`{"ColumnName":"$KEY"}`, ",\n  ") + `],"Rows":` + values + "}]}",
		"rows and names":        `{"values":` + values + `,"columns":` + names + "}",
		"annotations with _":    annotated(`"apiserver_latency_k8s_io/mutating-webhook":"900ms","apiserver_latency_k8s_io/total":"1s"`),
		"nested annotations":    annotated(`"apiserver":{"latency":{"k8s":{"io/mutating-webhook":"900ms","io/total":"1s"}}}`),
		"a code with a point":   strings.Replace(plain, "504", "504.0", 1),
	} {
		t.Run(name, func(t *testing.T) {
			got := converttest.One(t, log)
			if d := converttest.Difference(converttest.Describe([]*tree.Trace{got}), converttest.Describe([]*tree.Trace{want})); d != "" || got.Source != want.Source {
				t.Errorf("%s\nfrom %+v", d, got.Source)
			}
		})
	}
}

// portalCSV has a request of one second on each date.
func portalCSV(zone string, dates ...string) string {
	log := fmt.Sprintf("AuditId,Stage,Verb,RequestUri,RequestReceivedTime%[1]s,StageReceivedTime%[1]s\n", zone)
	for i, date := range dates {
		log += fmt.Sprintf(`a%d,ResponseComplete,get,/api,"%[2]s, 1:07:15.284 PM","%[2]s, 1:07:16.284 PM"`+"\n", i, date)
	}
	return log
}

func TestExportedTimes(t *testing.T) {
	for name, c := range map[string]struct {
		log      string
		location *time.Location
		want     []string
		problem  string
	}{
		"an earlier date tells": {log: portalCSV(" [UTC]", "13/3/2025", "12/3/2025"), want: []string{"Mar 13 13:07", "Mar 12 13:07"}},
		"a later date tells":    {log: portalCSV(" [UTC]", "3/12/2025", "3/13/2025"), want: []string{"Mar 12 13:07", "Mar 13 13:07"}},
		"no date tells":         {log: portalCSV(" [UTC]", "3/4/2025"), problem: `test.log:2: an audit event was skipped: the date in "3/4/2025, 1:07:15.284 PM" is ambiguous`},
		"no known form":         {log: portalCSV(" [UTC]", "Friday"), problem: `test.log:2: an audit event was skipped: its times are in no known form`},
		"no zone":               {log: portalCSV(" [Local Time]", "3/14/2025"), want: []string{"Mar 14 13:07"}, problem: "UTC was assumed"},
		"the user's zone":       {log: portalCSV(" [Local Time]", "3/14/2025"), location: time.FixedZone("", 3600), want: []string{"Mar 14 12:07"}},
		"the column's zone":     {log: portalCSV(" [UTC]", "3/14/2025"), location: time.FixedZone("", 3600), want: []string{"Mar 14 13:07"}},
	} {
		traces, problems := converttest.Convert(t, c.log, converter.Config{Location: c.location})
		var got []string
		for _, trace := range traces {
			got = append(got, trace.Root.Start.UTC().Format("Jan 2 15:04"))
		}
		if !slices.Equal(got, c.want) || len(problems) != min(1, len(c.problem)) || !strings.Contains(fmt.Sprint(problems), c.problem) {
			t.Errorf("%s: got %q and %v", name, got, problems)
		}
	}
}

func TestEventThatWaitsForItsDateIsPending(t *testing.T) {
	p, log := converter.NewParser(converter.Config{}, func(*tree.Trace) {}), portalCSV(" [UTC]", "3/4/2025")
	if _, err := p.Write([]byte(log)); err != nil || p.Pending() != int64(strings.Index(log, "a0")) {
		t.Errorf("pending from %d, error %v", p.Pending(), err)
	}
}

func TestLargeTableOfAuditEvents(t *testing.T) {
	const count = 2000
	columns := `"columns":[` + eachField(`{"name":"$KEY"}`, ",") + "]"
	var list []string
	for i := range count {
		list = append(list, "  ["+strings.Replace(eachField(`"$VALUE"`, ","), "a1", fmt.Sprint("a", i), 1)+"]")
	}
	rows := "\"rows\":[\n" + strings.Join(list, ",\n") + "]"
	traces, problems := converttest.Convert(t, "{"+columns+","+rows+"}\n", converter.Config{})
	if len(traces) != count || len(problems) > 0 || traces[count-1].Origin.Line != count+1 {
		t.Errorf("%d traces, the last from %+v, and %v", len(traces), traces[len(traces)-1].Origin, problems)
	}
	if traces, problems = converttest.Convert(t, "{"+rows+","+columns+"}\n", converter.Config{}); !strings.Contains(fmt.Sprint(problems), "must come before") {
		t.Errorf("with the columns last: %d traces and %v", len(traces), problems)
	}
}

func TestUnreadableExportIsReported(t *testing.T) {
	for log, want := range map[string]string{
		eachField("$KEY", ",") + "\na1,ResponseComplete":                      "test.log:2: an audit event was skipped: its row has 2 values",
		`{"columns":[` + eachField(`"$KEY"`, ",") + `],"rows":[["a1","x"]]}`:  "its row has 2 values",
		"auditID,stage,verb,requestURI\na1,ResponseComplete,get,/api/v1/pods": "times are missing",
		eachField("$KEY: $VALUE", "\n"):                                       "only JSON, and CSV",
	} {
		if traces, problems := converttest.Convert(t, log+"\n", converter.Config{}); len(traces) > 0 || len(problems) != 1 || !strings.Contains(fmt.Sprint(problems), want) {
			t.Errorf("%s gave %d traces and %v", log, len(traces), problems)
		}
	}
}
