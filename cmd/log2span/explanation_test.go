package main

import (
	"cmp"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/log2span/log2span/tools/dev/otlptest"
)

// explainedSpans returns the spans that have a cause, by their trace ID.
func explainedSpans(t *testing.T, args ...string) map[string]otlptest.Span {
	t.Helper()
	roots := map[string]otlptest.Span{}
	for _, s := range toStdout(t, args...).want(t, exitOK).spans(t) {
		if s.Attr("log2span.cause") == "" {
			continue
		}
		if roots[s.Trace()] = s; s.Parent() != "" || !strings.HasSuffix(s.Attr("log2span.explanation"), ".") {
			t.Errorf("%s has a cause, but is no root or has no sentence: %v", s.GetName(), s.GetAttributes())
		}
	}
	return roots
}

var shownCause = regexp.MustCompile(`(?s)\n  why +([^\n]*) \(([\w-]+)(, inferred)?\)\n.*?\n  trace +(\w+)`)

func TestSpansShowAndTheReportGiveOneCause(t *testing.T) {
	t.Setenv("COLUMNS", "400")
	folders, _ := filepath.Glob(faults + "*/injected.json")
	for _, folder := range folders {
		logs := filepath.Dir(folder) + "/*.log.gz"
		t.Run(filepath.Base(filepath.Dir(folder)), func(t *testing.T) {
			roots, r := explainedSpans(t, logs), reportOf(t, logs)
			shown := shownCause.FindAllStringSubmatch(execute(t, nil, "show", logs, "--top", "9999").want(t, exitOK).stdout, -1)
			if len(shown) < len(roots) || len(roots) == 0 && r.Requests > 0 {
				t.Fatalf("%d spans have a cause, show explains %d, and the report has %d requests", len(roots), len(shown), r.Requests)
			}
			for _, m := range shown {
				s := roots[m[4]]
				if m[1] != s.Attr("log2span.explanation") || m[2] != s.Attr("log2span.cause") || (m[3] != "") != (s.Attr("log2span.cause.inferred") == "true") {
					t.Errorf("show has %q, and the span %v", m[1:], s.GetAttributes())
				}
			}
			for _, e := range r.Findings[0].Evidence {
				if s, isRequest := roots[e.TraceID]; isRequest && s.Attr("log2span.cause") != r.Findings[0].Cause {
					t.Errorf("the evidence of %s has the cause %s", r.Findings[0].Cause, s.Attr("log2span.cause"))
				}
			}
		})
	}
}

func TestSpansNameTheCulprit(t *testing.T) {
	for _, c := range []struct{ fault, flag, cause, subject, inferred string }{
		{"slow-fdatasync", "", "wal-sync", "etcd-1", ""},
		{"slow-fdatasync", "--no-join", "wal-sync", "etcd-1", ""},
		{"slow-webhook", "", "webhook", "policy.example.com", ""},
		{"frozen-etcd", "", "frozen-etcd", "etcd-1", "true"},
	} {
		roots, right := explainedSpans(t, faults+c.fault+"/*.log.gz", cmp.Or(c.flag, "--no-join=false")), 0
		for _, s := range roots {
			if s.Attr("log2span.cause") == c.cause && s.Attr("log2span.cause.subject") == c.subject && s.Attr("log2span.cause.inferred") == c.inferred {
				right++
			}
		}
		if 2*right <= len(roots) {
			t.Errorf("%+v: only %d of %d requests", c, right, len(roots))
		}
	}
}

func TestRedactCoversExplanations(t *testing.T) {
	for fault, name := range map[string]string{"slow-webhook": "policy.example.com", "slow-fdatasync": "etcd-1", "large-list": "secret-scanner"} {
		logs := faults + fault + "/*.log.gz"
		plain, hidden := explainedSpans(t, logs), explainedSpans(t, logs, "--redact")
		for id, s := range plain {
			h := hidden[id]
			if h.Attr("log2span.cause") != s.Attr("log2span.cause") || strings.Contains(h.Attr("log2span.cause.subject")+h.Attr("log2span.explanation"), name) {
				t.Errorf("%s: %v", fault, h.GetAttributes())
			}
		}
		if len(plain) == 0 {
			t.Errorf("%s has no explanation", fault)
		}
	}
}

func TestShowCitesItsEvidence(t *testing.T) {
	t.Setenv("COLUMNS", "400")
	out := execute(t, nil, "show", faults+"slow-fdatasync/*.log.gz", "--top", "1").want(t, exitOK).stdout
	if !regexp.MustCompile(`\n  why +.* a slow WAL sync on etcd-1\. \(wal-sync\)\n  evidence +\S+/etcd.log.gz:\d+: .*fdatasync.* 1\.2\ds`).MatchString(out) {
		t.Error(out)
	}
}

func TestShowFindsAFastRequest(t *testing.T) {
	id := regexp.MustCompile(`"auditID": ?"([\w-]+)"`).FindStringSubmatch(readFile(t, incidents+"fast-audit/audit.log"))[1]
	if got := shown(t, incidents+"fast-audit", "--trace", id); len(got) != 1 {
		t.Errorf("got %q", got)
	}
}

func TestASentenceNamesAllThatHaveItsTime(t *testing.T) {
	s := explainedSpans(t, "../../testdata/ha/k8s-1.30-v3/cp-*")
	for id, root := range s {
		if strings.HasPrefix(id, "0797db494bdc") {
			const want = "Of its 2.36s, 1.83s went to a slow webhook named policy.example.com and defaults.example.com."
			if got := root.Attr("log2span.explanation"); got != want {
				t.Errorf("got %q, want %q", got, want)
			}
			return
		}
	}
	t.Error("the request that both webhooks held up has no explanation")
}
