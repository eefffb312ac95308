package main

import (
	"cmp"
	"encoding/json"
	"fmt"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/log2span/log2span/tools/dev/otlptest"
)

// A recording has three etcd members and two apiservers with audit logs, and ground truth.
type recording struct {
	dir   string
	nodes []string
}

func eachRecording(t *testing.T, test func(*testing.T, recording)) {
	dirs, _ := filepath.Glob("../../testdata/ha/k8s-*")
	if len(dirs) == 0 {
		t.Fatal("the recordings are missing")
	}
	for _, dir := range dirs {
		nodes, _ := filepath.Glob(dir + "/cp-*")
		t.Run(filepath.Base(dir), func(t *testing.T) { test(t, recording{dir, nodes}) })
	}
}

// jsonLines decodes each line of the gzipped files that match a pattern.
func jsonLines[T any](t *testing.T, pattern string) (values []T) {
	t.Helper()
	paths, _ := filepath.Glob(pattern)
	for _, path := range paths {
		for line := range strings.Lines(gunzip(t, readFile(t, path))) {
			var v T
			if err := json.Unmarshal([]byte(line), &v); err != nil {
				t.Fatal(err)
			}
			values = append(values, v)
		}
	}
	return values
}

type auditEvent struct {
	AuditID, Stage                           string
	RequestReceivedTimestamp, StageTimestamp time.Time
}

func TestEverySlowAuditedRequestIsOneSpan(t *testing.T) {
	eachRecording(t, func(t *testing.T, r recording) {
		byID := map[string][]otlptest.Span{}
		spans := toStdout(t, r.nodes...).want(t, exitOK).spans(t)
		for _, s := range spans {
			if s.Attr("log2span.kind") == "api" {
				byID[s.Attr("audit-id")] = append(byID[s.Attr("audit-id")], s)
			}
		}
		slow := 0
		for _, e := range jsonLines[auditEvent](t, r.dir+"/cp-*/audit.log.gz") {
			start, end := uint64(e.RequestReceivedTimestamp.UnixNano()), uint64(e.StageTimestamp.UnixNano())
			if e.Stage != "ResponseComplete" || time.Duration(end-start) < 500*time.Millisecond {
				continue
			}
			slow++
			got := byID[e.AuditID]
			if len(got) != 1 || got[0].GetStartTimeUnixNano() != start || got[0].GetEndTimeUnixNano() != end ||
				got[0].Trace() != strings.ReplaceAll(e.AuditID, "-", "") {
				t.Errorf("%+v gave %v", e, got)
			}
		}
		if slow == 0 {
			t.Error("no request is slow")
		}
		for _, s := range spans {
			request := byID[s.Attr("audit-id")]
			if s.Attr("log2span.kind") == "trace" && s.Attr("url.path") != "" && (len(request) != 1 || s.Parent() != request[0].ID()) {
				t.Errorf("the block of %s is not under its request", s.Attr("audit-id"))
			}
		}
	})
}

func TestEtcdIsJoinedToAuditedRequests(t *testing.T) {
	type truth struct {
		Source, ID string
		CausedBy   *string `json:"caused_by"`
	}
	eachRecording(t, func(t *testing.T, r recording) {
		audited := map[string]bool{}
		for _, e := range jsonLines[auditEvent](t, r.dir+"/cp-*/audit.log.gz") {
			audited[e.AuditID] = true
		}
		auditLogs, _ := filepath.Glob(r.dir + "/cp-*/audit.log.gz")
		etcdLogs, _ := filepath.Glob(r.dir + "/cp-*/etcd.log.gz")
		for name, paths := range map[string][]string{"every log": r.nodes, "no blocks": append(auditLogs, etcdLogs...)} {
			parents := map[string]string{} // trace IDs, by the number of the etcd trace
			for _, s := range toStdout(t, paths...).want(t, exitOK).spans(t) {
				if s.Attr("log2span.join") != "" {
					parents[s.Attr("log2span.id")] = s.Trace()
				}
			}
			var right, wanted int
			var wrong, missed []string
			for _, want := range jsonLines[truth](t, r.dir+"/truth.jsonl.gz") {
				cause, parent := *cmp.Or(want.CausedBy, new(string)), parents[want.ID]
				if want.Source != "etcd" || cause == "unknown" {
					continue
				}
				if audited[cause] {
					wanted++
				}
				switch {
				case parent != "" && parent == strings.ReplaceAll(cause, "-", ""):
					right++
				case parent != "":
					wrong = append(wrong, want.ID)
				case audited[cause]:
					missed = append(missed, want.ID)
				}
			}
			result := fmt.Sprintf("%s: %d right of %d wanted; wrong %v; missed %v", name, right, wanted, wrong, missed)
			t.Log(result)
			if 100*right < 99*(right+len(wrong)) || 100*right < 85*wanted {
				t.Errorf("want a precision of 99%% and a recall of 85%%")
			}
		}
	})
}

func TestTheLogsOfAllNodesInOnePipe(t *testing.T) {
	const folder = "../../testdata/ha/k8s-1.34-default"
	paths, _ := filepath.Glob(folder + "/cp-*/*.gz")
	var all strings.Builder
	for _, path := range paths {
		all.WriteString(readFile(t, path)) // gzip files can be joined as they are
	}
	apart, joined := reportOf(t, paths...), reportOf(t, tempFile(t, "all.log.gz", all.String()))
	if len(joined.Coverage) != len(apart.Coverage) || joined.Findings[0].Title != apart.Findings[0].Title {
		t.Errorf("together they gave %+v\n%s\nand apart %+v\n%s", joined.Coverage, joined.Findings[0].Title, apart.Coverage, apart.Findings[0].Title)
	}
}
