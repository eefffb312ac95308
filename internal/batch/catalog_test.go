package batch

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/log2span/log2span/converter/tree"
)

// auditOfBlock is the audit event of apiBlock(n), on a clock that is that far behind the block's.
func auditOfBlock(behind time.Duration) func(int) string {
	return func(n int) string {
		const layout = "2006-01-02T15:04:05.000000Z"
		start, end := at(n).Add(208*time.Millisecond-behind), at(n).Add(993*time.Millisecond-behind)
		return fmt.Sprintf(`{"kind":"Event","apiVersion":"audit.k8s.io/v1","level":"Metadata","auditID":"00000000-0000-4000-8000-%012[1]d",`+
			`"stage":"ResponseComplete","requestURI":"/api/v1/namespaces/shop/pods/p%[1]d","verb":"get","user":{"username":"alice"},`+
			`"sourceIPs":["10.0.0.1"],"userAgent":"kubectl","responseStatus":{"metadata":{},"code":200},`+
			`"requestReceivedTimestamp":%[2]q,"stageTimestamp":%[3]q}`+"\n", n, start.Format(layout), end.Format(layout))
	}
}

func TestALogTakesItsZoneFromItsAuditLog(t *testing.T) {
	const requests = 300
	own, audit := logOf(apiBlock, 0, requests, 1), logOf(auditOfBlock(2*time.Hour), 0, requests, 1)
	both := logOf(func(n int) string { return apiBlock(n) + auditOfBlock(2*time.Hour)(n) }, 0, requests, 1)
	inFolder(t, "own.log", own, "audit.log", audit, "both.log", both, "newest-first.log", logOf(apiBlock, requests-1, -1, -1),
		"all.tgz", tarGz("own.log", own, "audit.log", audit))
	given := paths("own.log", "audit.log")
	given.Location = time.FixedZone("", 2*60*60)
	want := convert(t, defaultBudget, given)
	if len(want.traces) != requests {
		t.Fatalf("%d requests with the zone given", len(want.traces))
	}
	for _, b := range []budget{defaultBudget, tight} {
		configs := []Config{paths("own.log", "audit.log"), paths("all.tgz"), piped(own, "audit.log"), piped(audit, "newest-first.log")}
		if b == defaultBudget { // the parser holds more blocks back than the tight one looks ahead
			configs = append(configs, paths("both.log"))
		}
		for _, cfg := range configs {
			cfg.Location = nil
			got := convert(t, b, cfg)
			if !slices.Equal(got.shape(), want.shape()) || !strings.Contains(got.stderr, "so +02:00 was taken from") || got.ZoneAssumed {
				t.Errorf("%v, with %d feeds: %d requests, and it says %q", cfg.Paths, b.feeds, len(got.traces), got.stderr)
			}
		}
	}
}

func TestALogTakesTheZoneThatEtcdPrints(t *testing.T) {
	inFolder(t, "api.log", apiBlock(0), "etcd.log", strings.ReplaceAll(etcdLine(5), `Z"`, `+02:00"`))
	got := convert(t, defaultBudget, Config{Paths: []string{"."}})
	if len(got.traces) != 2 || got.traces[0].Root.End.UTC().Truncate(time.Second) != at(0).Add(-2*time.Hour) {
		t.Errorf("got %v", got.shape())
	}
}

func TestRequestsForEventsGoWithTheirEtcd(t *testing.T) {
	events := strings.NewReplacer("pods", "events").Replace
	inFolder(t, "apiserver.log", logOf(apiBlock, 0, 5, 1)+events(logOf(apiBlock, 5, 10, 1)),
		"etcd.log", logOf(etcdLine, 0, 5, 1), "etcd-events.log", events(logOf(etcdLine, 5, 10, 1)))
	got := convert(t, defaultBudget, paths("."))
	if got.Clusters[""].Joined != 5 || got.Clusters["etcd-events"].Joined != 5 {
		t.Errorf("joined: %+v", got.Clusters)
	}
}

func TestTheStreamsOfAnExportAreProcesses(t *testing.T) {
	inFolder(t, "export.json", logOf(func(n int) string {
		return fmt.Sprintf(`{"logStreamName":"kube-apiserver-audit-%032d","timestamp":%d,"message":%q}`+"\n", n%3, at(n).UnixMilli(), auditOfBlock(0)(n))
	}, 0, 9, 1))
	for _, redact := range []bool{false, true} {
		cfg := paths("export.json")
		cfg.Redact = redact
		processes := map[tree.Process]bool{}
		for _, trace := range convert(t, defaultBudget, cfg).traces {
			processes[trace.Process()] = true
		}
		if len(processes) != 3 || strings.Contains(fmt.Sprint(processes), "export") == redact {
			t.Errorf("redacted %v: %v", redact, processes)
		}
	}
}
