package main

import (
	"encoding/json"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/log2span/log2span/internal/diagnosis"
	"github.com/log2span/log2span/internal/text"
)

const faults = "../../testdata/faults/"

// reportJSON is a client's view of the schema, and so does not use the program's types.
type reportJSON struct {
	UnknownErrorLines int `json:"unknown_error_lines"`
	Version, Requests int
	FastFailures      int `json:"fast_failures"`
	Incidents         []struct{ Cause, Subject string }
	Coverage          []struct {
		Service, Name, Version string
		MemberID               string `json:"member_id"`
		Start, End             time.Time
	}
	Timeline []entryJSON
	Symptoms []struct{ Service, Name string }
	Findings []struct {
		Cause, Title, Detail, Next string
		Share                      float64
		Stalls, Requests, Failed   int
		Subjects                   []struct{ Name string }
		Start, End                 time.Time
		Evidence                   []struct {
			File, Text string
			Line       int
			TraceID    string `json:"trace_id"`
		}
	}
}

type entryJSON struct {
	Time                time.Time
	Kind, Subject, Text string
	Term, Count         int
}

func reportOf(t *testing.T, args ...string) (r reportJSON) {
	t.Helper()
	o := execute(t, nil, append([]string{"report", "--json"}, args...)...).want(t, exitOK)
	if err := json.Unmarshal([]byte(o.stdout), &r); err != nil || r.Version != 1 {
		t.Fatalf("version %d, %v", r.Version, err)
	}
	return r
}

// The expectations are model-labelled, from a reading of each log. None has a slow
// fdatasync, and each etcd is the only member, with an election at start-up that delayed nothing.
func TestReportOnSamples(t *testing.T) {
	for _, c := range []struct {
		log, cause string
		minShare   float64
		line       int
		shows      string // at that line of the log, or in its block
	}{
		// Small requests of many clients wait in calls to etcd, and are released in groups.
		{"apiserver-2026-04-28.log", "etcd-wait", 0.9, 374, `"About to write a response" 3904ms`},
		{"etcd-2026-03-31.log", "member-slow", 0.9, 75, "'process raft request'  (duration: 28"},
		// Reads of one key wait up to 514 ms in the index step, and writes up to 299 ms in "compare": longer than for raft.
		{"etcd-2026-05-12.log", "member-slow", 0.9, 66, "'range keys from in-memory index tree'  (duration: 514."},
		{"etcd-2026-09-14.log", "member-slow", 0.9, 56, "linearized reading'  (duration: 39"},
		// Its two compactions overlap no request, and its one read of 2 MB only waited for a read index.
		{"etcd-2026-10-26.log", "member-slow", 0.9, 68, "index tree'  (duration: 5"},
	} {
		t.Run(c.log, func(t *testing.T) {
			path := filepath.Join(samples, c.log)
			r := reportOf(t, path)
			first := r.Findings[0]
			e := first.Evidence[0]
			if first.Cause != c.cause || first.Share < c.minShare || e.File != path || e.Line != c.line {
				t.Fatalf("first finding: %+v", first)
			}
			text, err := os.ReadFile(path)
			if lines := strings.Split(string(text), "\n"); err != nil || !strings.Contains(lines[e.Line-1]+lines[e.Line], c.shows) {
				t.Errorf("line %d lacks %q (%v)", e.Line, c.shows, err)
			}
			if shown := execute(t, nil, "show", path, "--trace", e.TraceID).want(t, exitOK).stdout; !strings.Contains(shown, fmt.Sprint(c.log, ":", c.line)) {
				t.Errorf("the trace ID leads to:\n%s", shown)
			}
			for _, f := range r.Findings {
				if !slices.Contains([]string{"etcd-wait", "member-slow"}, f.Cause) ||
					!strings.Contains(f.Detail, "cannot tell") || !strings.Contains(f.Next, "etcd_disk_") {
					t.Errorf("it claims more than the log shows, or names no metric: %+v", f)
				}
			}
		})
	}
}

func TestReportOnRecordedFaults(t *testing.T) {
	// These say only where the time went.
	modest := []string{"etcd-wait", "raft-wait", "backend-wait", "unexplained"}
	for _, c := range []struct{ fault, cause, title, apiserverOnly, etcdOnly string }{
		{"slow-webhook", "webhook", "policy.example.com", "webhook", ""},
		{"frozen-etcd", "frozen-etcd", "etcd stood still", "etcd-wait", ""},
		{"large-list", "large-read", "secrets by secret-scanner", "slow-list", "large-read"},
		{"slow-fdatasync", "wal-sync", "Slow disk", "etcd-wait", "wal-sync"},
		{"defrag", "defragmentation", "defragmented", "etcd-wait", "defragmentation"},
		{"leader-change", "leader-change", "changed leader", "etcd-wait", "leader-change"},
	} {
		t.Run(c.fault, func(t *testing.T) {
			check := func(want string, args ...string) reportJSON {
				t.Helper()
				r := reportOf(t, args...)
				if want != "" && (len(r.Findings) == 0 || r.Findings[0].Cause != want || r.Findings[0].Share < 0.7) {
					t.Fatalf("%q: want %s first, got %+v", args, want, r.Findings)
				}
				for _, f := range r.Findings {
					if f.Cause != want && (want == "" || !slices.Contains(modest, f.Cause)) {
						t.Errorf("%q: it claims %s", args, f.Cause)
					}
				}
				return r
			}
			dir := faults + c.fault + "/"
			all := dir + "*.log.gz"
			first := check(c.cause, all).Findings[0]
			var injected struct{ From, To time.Time }
			text, err := os.ReadFile(dir + "injected.json")
			if err != nil || json.Unmarshal(text, &injected) != nil {
				t.Fatalf("injected.json: %s %v", text, err)
			}
			if !strings.Contains(first.Title, c.title) || math.Abs(first.Start.Sub(injected.From).Seconds()) > 2 {
				t.Errorf("the fault began at %v; got %+v", injected.From, first)
			}
			if c.fault == "frozen-etcd" && first.Stalls != 1 {
				t.Errorf("%d stalls, want 1", first.Stalls)
			}
			check(c.cause, all, "--no-join")
			check(c.cause, all, "--redact")
			check(c.cause, all, "--min-duration", "1s")
			check(c.cause, all, "--since", injected.From.Format(time.RFC3339))
			check(c.apiserverOnly, dir+"apiserver.log.gz")
			check(c.etcdOnly, dir+"etcd*.log.gz")
		})
	}
}

func TestReportBlamesNoMemberItCannotSee(t *testing.T) {
	for _, f := range reportOf(t, faults+"slow-fdatasync/apiserver.log.gz", faults+"leader-change/etcd-peer1.log.gz").Findings {
		if f.Cause != "etcd-wait" {
			t.Errorf("with one quiet member of three, it claims %s", f.Cause)
		}
	}
}

func TestSchemaIsDocumented(t *testing.T) {
	doc, err := os.ReadFile("../../docs/report.md")
	if err != nil {
		t.Fatal(err)
	}
	out := execute(t, nil, "report", "--json", faults+"*/*.log.gz", "--baseline", apiserverLog).want(t, exitOK).stdout
	for _, m := range regexp.MustCompile(`(?m)^ *"(\w+)": (?:null)?|"(?:cause|kind)": "([\w-]+)"`).FindAllStringSubmatch(out, -1) {
		if name := m[1] + m[2]; !strings.Contains(string(doc), "`"+name+"`") || strings.HasSuffix(m[0], "null") {
			t.Fatalf("%s is null or not in docs/report.md", m[0])
		}
	}
}

// hostileLog has an escape sequence, a bell, a right-to-left override and wide characters in its fields.
const hostileLog = "I0304 10:00:02.000460       1 trace.go:236] Trace[42]: \"Create\" url:/api/v1/namespaces/日本語\u202e/pods," +
	"user-agent:evil\x07\x1b[2J,client:10.0.0.1 (04-Mar-2026 10:00:01.100) (total time: 900ms):\n" +
	"Trace[42]: [\"Call mutating webhook\" configuration:c,webhook:w\x1b]0;x\u009b,resource:pods 890ms (10:00:01.110)\n" +
	"Trace[42]:  ---\"step \\x1b[31m\" 880ms (10:00:01.990)]\n" +
	"Trace[42]: [900.21ms] [900.21ms] END\n"

func TestTextFitsAndIsSafe(t *testing.T) {
	for _, width := range []int{40, 80, 160} {
		t.Setenv("COLUMNS", fmt.Sprint(width))
		for _, args := range [][]string{{"report", "--top", "99"}, {"show", "--top", "999", "--fields"}} {
			out := execute(t, strings.NewReader(hostileLog), append(args, "-", faults+"leader-change/*.log.gz")...).want(t, exitOK).stdout
			if strings.ContainsAny(out, "\x1b\x07\u009b\u202e") || !strings.Contains(out, `evil\a`) {
				t.Errorf("%s does not escape control characters:\n%q", args[0], out)
			}
			for line := range strings.Lines(out) {
				if text.Width(strings.TrimSuffix(line, "\n")) > width {
					t.Errorf("%s: wider than %d: %s", args[0], width, line)
				}
			}
		}
	}
}

func TestReportText(t *testing.T) {
	out := execute(t, nil, "report", apiserverLog).want(t, exitOK).stdout
	words := strings.Join(strings.Fields(out), " ")
	for _, want := range []string{
		"87 slow requests", "1. The apiserver waited for etcd", "06:54:23 12 slow requests",
		"Get leases 32", "Resources leases", "/leases/kube-system", "kube-vip", "not the cluster's percentiles",
	} {
		if !strings.Contains(words, want) {
			t.Errorf("it lacks %q:\n%s", want, out)
		}
	}
}

func TestReportPage(t *testing.T) {
	dir := t.TempDir()
	page, log := filepath.Join(dir, "report.html"), filepath.Join(dir, "api.log")
	if err := os.WriteFile(log, []byte(hostileLog), 0o644); err != nil {
		t.Fatal(err)
	}
	contents := func() string {
		text, err := os.ReadFile(page)
		if err != nil {
			t.Fatal(err)
		}
		return string(text)
	}
	execute(t, nil, "report", log, "--html", log).want(t, exitUsage, "would be overwritten")
	execute(t, nil, "report", dir, "--html", page).want(t, exitOK, "the page is in")
	if !strings.Contains(contents(), "evil") {
		t.Error("the page lacks the client")
	}
	// The earlier page, in the input folder, may be replaced.
	o := execute(t, nil, "report", dir, "--html", page, "--redact").want(t, exitOK)
	redacted := contents()
	if all := redacted + o.stdout; strings.Contains(all, "evil") || strings.Contains(all, "10.0.0.1") || strings.Contains(all, "日本語") {
		t.Error("--redact left a name in")
	}
	if o = execute(t, nil, "report", filepath.Join(dir, "missing"), "--html", page).want(t, exitFailure); o.stdout != "" || contents() != redacted {
		t.Errorf("a run that read nothing replaced the page, or printed %q", o.stdout)
	}
}

func TestReportUsage(t *testing.T) {
	for want, args := range map[string][]string{
		"--top must": {"--top", "0"}, "needs --html": {"--ui", "http://localhost:16686"}, "both go to stdout": {"--json", "--html", "-"},
		"--ui: want a URL": {"--html", "-", "--ui", "javascript:alert(1)"}, "--html is empty": {"--html", ""},
	} {
		execute(t, nil, append([]string{"report", etcdLog}, args...)...).want(t, exitUsage, want)
	}
	if out := execute(t, nil, "report", "-").want(t, exitOK).stdout; !strings.HasPrefix(out, "Health: unknown.") || !strings.Contains(out, "Nothing was read") {
		t.Errorf("an empty log gives:\n%s", out)
	}
}

func TestEveryCauseIsDocumented(t *testing.T) {
	_, tables, _ := strings.Cut(readFile(t, "../../docs/report.md"), "These causes name a culprit")
	tables, _, _ = strings.Cut(tables, "\n## ")
	var listed, want []string
	for i, table := range strings.SplitN(tables, "These causes say only", 2) {
		for _, m := range regexp.MustCompile("(?m)^- `([\\w-]+)`: ").FindAllStringSubmatch(table, -1) {
			listed = append(listed, fmt.Sprint(m[1], " ", i == 0))
		}
	}
	for _, c := range diagnosis.Causes {
		want = append(want, fmt.Sprint(c, " ", c.Culprit))
	}
	slices.Sort(listed)
	if slices.Sort(want); !slices.Equal(listed, want) {
		t.Errorf("docs/report.md lists\n%q, and the rules are\n%q", listed, want)
	}
}

func TestAnotherDayIsNoZone(t *testing.T) {
	const dir = "../../testdata/paired/"
	nextDay := strings.ReplaceAll(gunzip(t, readFile(t, dir+"etcd.log.gz")), "2026-12-25", "2026-12-26")
	o := execute(t, nil, "report", dir+"apiserver.log.gz", tempFile(t, "etcd.log", nextDay)).want(t, exitOK)
	if all := o.stdout + o.stderr; strings.Contains(all, "24:00") || strings.Contains(all, "different time zones") {
		t.Error(all)
	}
}
