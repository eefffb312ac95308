package diagnose

import (
	"strconv"
	"strings"
	"testing"
)

func TestExplain(t *testing.T) {
	wrappers := map[string]func(string) string{
		"bare":    func(s string) string { return s },
		"CRI":     func(s string) string { return "2024-01-01T00:00:00.1Z stderr F " + s },
		"Docker":  func(s string) string { return `{"log":` + strconv.Quote(s) + `}` },
		"CSV":     func(s string) string { return `1,"` + strings.ReplaceAll(s, `"`, `""`) + `"` },
		"UTF-16":  func(s string) string { return "\xff\xfe" + strings.Join(strings.Split(s, ""), "\x00") },
		"compose": func(s string) string { return "etcd-1  | " + s },
	}
	for line, want := range map[string]string{
		`{"kind":"Event","apiVersion":"audit.k8s.io/v1","level":"Metadata","auditID":"1"}`:        auditUntimed,
		`{"auditID":"1","stage":"ResponseComplete","stageTimestamp":"2024-01-01T00:00:00Z"}`:      audit,
		`E0101 00:00:00.000001       1 wrap.go:53] "Timeout or abort while handling" auditID="1"`: kubernetes,
		`I0101 00:00:00.000001       1 wrap.go:47] GET /api: (1ms) 200 [demo 10.0.0.7:1]`:         verbose,
		`I0101 00:00:00.000001       1 panic.go:47] "HTTP" verb="GET" URI="/api" latency="1ms"`:   verbose,
		`2020-05-01 10:00:00.123456 I | etcdserver/api: enabled capabilities`:                     capnslog,
		`{"level":"info","ts":"2024-01-01T00:00:00Z","caller":"mvcc/index.go:214"}`:               etcd,
		"2024-01-01T00:00:00.000Z\tinfo\tembed/etcd.go:127\tconfiguring":                          etcd,
		`I0101 00:00:00.000001       1 controller.go:615] quota admission added`:                  kubernetes,
		`{"ts":1704067200000.123,"caller":"app/options.go:228","msg":"x","v":0}`:                  kubernetes,
		`I0101 00:00:00.000001       1 server.go:147] Version: v1.31.0`:                           kubernetesNew,
		`I0101 00:00:00.000001       1 server.go:147] Version: v1.30.9`:                           kubernetesOld,
		`Trace[12]: [1.2s] [1.2s] END`:                                                            fragments,
		`{"resourceSpans":[]}`:                                                                    otlp,
		`GET /index.html 200`:                                                                     Other,
	} {
		for name, wrap := range wrappers {
			if got := Explain([]byte(wrap(line))); got != want {
				t.Errorf("%s in %s: %s\nwant: %s", line, name, got, want)
			}
		}
	}
	if got := Explain([]byte("\xef\xbb\xbf\r\n")); got != Empty {
		t.Errorf("a blank line: %s", got)
	}
}
