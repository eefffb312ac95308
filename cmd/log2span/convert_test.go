package main

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/log2span/log2span/tools/dev/otlptest"
)

func byID(t *testing.T, spans []otlptest.Span) map[string]otlptest.Span {
	t.Helper()
	index := make(map[string]otlptest.Span)
	for _, s := range spans {
		if _, seen := index[s.ID()]; seen || strings.Trim(s.ID(), "0") == "" || strings.Trim(s.Trace(), "0") == "" {
			t.Errorf("span %s of trace %s has a zero or repeated ID", s.ID(), s.Trace())
		}
		index[s.ID()] = s
	}
	return index
}

func countKind(spans []otlptest.Span, kind string) int {
	n := 0
	for _, s := range spans {
		if s.Attr("log2span.kind") == kind {
			n++
		}
	}
	return n
}

func TestSamples(t *testing.T) {
	first := toStdout(t, samples, "--ui", "http://jaeger.test/").want(t, exitOK)
	spans := first.spans(t)

	logs, err := filepath.Glob(samples + "/*.log")
	if err != nil || len(logs) != 5 {
		t.Fatal(logs, err)
	}
	steps := 0
	for _, log := range logs {
		text := readFile(t, log)
		steps += strings.Count(text, ` ---"`) + strings.Count(text, "(duration: ")
	}
	for kind, want := range map[string]int{"trace": 186, "nested": 48, "step": steps} {
		if got := countKind(spans, kind); got != want {
			t.Errorf("%d spans of kind %s, want %d", got, kind, want)
		}
	}

	index, slowest := byID(t, spans), spans[0]
	length := func(s otlptest.Span) uint64 { return s.GetEndTimeUnixNano() - s.GetStartTimeUnixNano() }
	for _, s := range spans {
		if s.Parent() == "" {
			if length(s) > length(slowest) {
				slowest = s
			}
		} else if p, ok := index[s.Parent()]; !ok || p.Trace() != s.Trace() ||
			s.GetStartTimeUnixNano() < p.GetStartTimeUnixNano() || s.GetEndTimeUnixNano() > p.GetEndTimeUnixNano() {
			t.Errorf("%s %q is not inside its parent", s.ID(), s.GetName())
		}
	}
	first.want(t, exitOK, fmt.Sprintf("(%d spans) from 5 files", len(spans)), "186 trace, 48 nested", "2026-03-31 ", " to 2026-10-26 ",
		"http://jaeger.test/trace/"+slowest.Trace(), "http://jaeger.test/search?service=etcd&lookback=custom&start=")

	if toStdout(t, samples).stdout != first.stdout {
		t.Error("a second run wrote other bytes")
	}
}

func TestStdinGivesTheSameBytes(t *testing.T) {
	piped := execute(t, strings.NewReader(readFile(t, etcdLog)), "convert", "-", "-o", "-").want(t, exitOK)
	if piped.stdout == "" || piped.stdout != toStdout(t, etcdLog).stdout {
		t.Error("stdin and the file give different output")
	}
}

func TestBadInputIsNamedAndTheRestConverted(t *testing.T) {
	const cutBlock = `I0304 10:00:02.000460       1 trace.go:236] Trace[42]: "Get" url:/api/v1/nodes/a (04-Mar-2026 10:00:01.100) (total time: 900ms):
Trace[42]: ---"About to write a response" 899ms (10:00:01.999)
`
	const brokenJSON = `{"level":"info","ts":"2026-03-04T10:00:01.35003Z","caller":"traceutil/trace.go:171","msg":"trace[42] range","detail":"{range_be` + "\n"
	good := countKind(toStdout(t, etcdLog).spans(t), "trace")
	for _, c := range []struct {
		path, message        string
		code, strict, traces int
	}{
		{tempFile(t, "cut.log", cutBlock), "cut.log:1: ", exitOK, exitFailure, 1},
		{tempFile(t, "broken.log", brokenJSON), "broken.log:1: ", exitOK, exitFailure, 0},
		{tempFile(t, "core", "\x7fELF"+strings.Repeat("\x00\x01\x02\x00\x00\xff\x90", 999)), "core: ", exitOK, exitOK, 0},
		{tempFile(t, "empty.log", ""), "empty.log: ", exitOK, exitOK, 0},
		{filepath.Join(t.TempDir(), "missing.log"), "missing.log: ", exitFailure, exitFailure, 0},
	} {
		t.Run(filepath.Base(c.path), func(t *testing.T) {
			spans := toStdout(t, c.path, etcdLog).want(t, c.code, c.message).spans(t)
			if got := countKind(spans, "trace"); got != good+c.traces {
				t.Errorf("%d traces, want %d", got, good+c.traces)
			}
			toStdout(t, c.path, etcdLog, "--strict").want(t, c.strict)
		})
	}
}

func TestTimezoneAndFilters(t *testing.T) {
	all := toStdout(t, apiserverLog).want(t, exitOK, "UTC").spans(t)
	index := byID(t, all)
	for _, s := range toStdout(t, apiserverLog, "--timezone", "+08:00").want(t, exitOK).spans(t) {
		if got := time.Duration(index[s.ID()].GetStartTimeUnixNano() - s.GetStartTimeUnixNano()); got != 8*time.Hour || s.Attr("log2span.zone_assumed") != "" {
			t.Fatalf("%q moved by %v", s.GetName(), got)
		}
	}

	roots := slices.DeleteFunc(all, func(s otlptest.Span) bool { return s.Parent() != "" })
	middle := roots[len(roots)/2].GetStartTimeUnixNano() + 1
	at := time.Unix(0, int64(middle)).UTC().Format(time.RFC3339Nano)
	for _, c := range []struct {
		flag, value string
		keep        func(start, end uint64) bool
	}{
		{"--since", at, func(_, end uint64) bool { return end >= middle }},
		{"--until", at, func(start, _ uint64) bool { return start <= middle }},
		{"--min-duration", "1s", func(start, end uint64) bool { return end-start >= 1e9 }},
	} {
		got := byID(t, toStdout(t, apiserverLog, c.flag, c.value).want(t, exitOK, "outside the filters").spans(t))
		for _, s := range roots {
			if _, kept := got[s.ID()]; kept != c.keep(s.GetStartTimeUnixNano(), s.GetEndTimeUnixNano()) {
				t.Errorf("%s %s: %s kept: %t", c.flag, c.value, s.ID(), kept)
			}
		}
	}
}

func TestResourceAndOrigin(t *testing.T) {
	t.Setenv("OTEL_SERVICE_NAME", "one")
	t.Setenv("OTEL_RESOURCE_ATTRIBUTES", "service.name=one,env=a%20b,k8s.cluster.name=old")
	services := map[string]bool{}
	for _, s := range toStdout(t, etcdLog, apiserverLog, "--resource", "k8s.cluster.name=new", "--file-line").want(t, exitOK, "ignored").spans(t) {
		services[s.Attr("service.name")] = true
		if s.Attr("env") != "a b" || s.Attr("k8s.cluster.name") != "new" {
			t.Fatalf("resource %v", s.Resource)
		}
		if s.Parent() == "" && (!strings.HasSuffix(s.Attr("log.file.path"), ".log") || s.Attr("log2span.line") == "") {
			t.Fatalf("no origin in %v", s.Span)
		}
	}
	if len(services) != 2 || !services["etcd"] || !services["kube-apiserver"] {
		t.Errorf("services: %v", services)
	}
}

func TestShiftToNow(t *testing.T) {
	logged := byID(t, toStdout(t, apiserverLog).spans(t))
	for _, path := range []string{apiserverLog, "-"} {
		before := time.Now()
		got := execute(t, strings.NewReader(readFile(t, apiserverLog)), "convert", path, "-o", "-", "--shift-to-now").want(t, exitOK, "shifted to")
		spans := got.spans(t)
		if len(spans) != len(logged) {
			t.Fatalf("%d spans, want %d", len(spans), len(logged))
		}
		shift := spans[0].GetStartTimeUnixNano() - logged[spans[0].ID()].GetStartTimeUnixNano()
		var latest uint64
		for _, s := range spans {
			was := logged[s.ID()]
			original, err := time.Parse(time.RFC3339Nano, s.Attr("log2span.original_start"))
			if err != nil || uint64(original.UnixNano()) != was.GetStartTimeUnixNano() || s.Trace() == was.Trace() ||
				s.GetStartTimeUnixNano() != was.GetStartTimeUnixNano()+shift || s.GetEndTimeUnixNano() != was.GetEndTimeUnixNano()+shift {
				t.Fatalf("%v\nwas %v", s.Span, was.Span)
			}
			latest = max(latest, s.GetEndTimeUnixNano())
		}
		if end := time.Unix(0, int64(latest)); end.After(time.Now()) || end.Before(before.Add(-time.Second)) {
			t.Errorf("the last span ends at %v", end)
		}
		if id := regexp.MustCompile(`[0-9a-f]{32}`).FindString(got.stderr); !strings.Contains(got.stdout, `"traceId":"`+id+`"`) {
			t.Errorf("the summary names the trace %q, which was not exported", id)
		}
	}
}

func TestRedactLeavesNoName(t *testing.T) {
	// The names are taken from the logs' text, not from what the program parsed.
	patterns := regexp.MustCompile(`(?:/namespaces/[\w.-]+/\w+/|/registry/(?:leases|pods|events|secrets|configmaps)/[\w.-]+/|/minions/|/nodes/|serviceaccount:)([\w.:-]{6,})` +
		`|/namespaces/([\w-]{6,})|(\d+\.\d+\.\d+\.\d+)`)
	plain := toStdout(t, samples, "--file-line")
	redacted := toStdout(t, samples, "--file-line", "--redact").want(t, exitOK)
	names := map[string]bool{"testdata": true}
	logs, _ := filepath.Glob(samples + "/*.log")
	for _, log := range logs {
		for _, m := range patterns.FindAllStringSubmatch(readFile(t, log), -1) {
			names[m[1]+m[2]+m[3]] = true
		}
	}
	// A lease may be named after a program that every cluster has.
	for _, program := range []string{"kube-scheduler", "kube-controller-manager"} {
		delete(names, program)
	}
	hidden := 0
	for name := range names {
		if strings.Contains(redacted.stdout, name) {
			t.Errorf("the output holds %q", name)
		} else if strings.Contains(plain.stdout, name) {
			hidden++
		}
	}
	if hidden < 10 {
		t.Errorf("only %d names were there to hide", hidden)
	}

	was := byID(t, plain.spans(t))
	for _, s := range redacted.spans(t) {
		if w := was[s.ID()]; s.GetName() != w.GetName() || s.Attr("resource") != w.Attr("resource") || s.GetStartTimeUnixNano() != w.GetStartTimeUnixNano() {
			t.Errorf("%q became %q", w.GetName(), s.GetName())
		}
	}
	t.Setenv("LOG2SPAN_REDACT_KEY", "secret")
	if toStdout(t, samples, "--file-line", "--redact").stdout == redacted.stdout {
		t.Error("the key changes nothing")
	}
}

func TestOutputFile(t *testing.T) {
	text := readFile(t, etcdLog)
	log := tempFile(t, "etcd.log", text)
	dir := filepath.Dir(log)
	stdin, err := os.Open(log)
	if err != nil {
		t.Fatal(err)
	}
	defer stdin.Close()
	for _, input := range []string{log, dir, filepath.Join(dir, "*.log"), "-"} {
		execute(t, stdin, "convert", input, "--output", log).want(t, exitUsage, "is also an input")
	}
	if readFile(t, log) != text {
		t.Fatal("the input was overwritten")
	}

	out, want := filepath.Join(dir, "spans.jsonl"), toStdout(t, log).stdout
	for range 2 { // the second run finds the first one's output among its input
		execute(t, nil, "convert", dir, "--output", out, "--strict").want(t, exitOK, "written to "+out)
		if readFile(t, out) != want {
			t.Error("the file differs from stdout")
		}
	}
	execute(t, nil, "convert", dir, "--output", out).want(t, exitOK, "from 1 file", "skipped    nothing")
	execute(t, nil, "convert", filepath.Join(dir, "typo.log"), "--output", out).want(t, exitFailure)
	if readFile(t, out) != want {
		t.Error("a failed run destroyed the earlier output")
	}
	execute(t, nil, "convert", tempFile(t, "empty.log", ""), "--output", out).want(t, exitOK, "0 traces")
	if readFile(t, out) != "" {
		t.Error("a run with no traces left stale spans")
	}
	execute(t, nil, "convert", log, "--output", filepath.Join(dir, "no", "such")).want(t, exitFailure, "cannot write")
}

type closedPipe struct{}

func (closedPipe) Write([]byte) (int, error) {
	return 0, &os.PathError{Op: "write", Path: "stdout", Err: syscall.EPIPE}
}

func TestClosedPipeEndsQuietly(t *testing.T) {
	var stderr bytes.Buffer
	code := run(t.Context(), []string{"convert", etcdLog, "-o", "-"}, nil, closedPipe{}, &lockedWriter{w: &stderr})
	if code != exitFailure || stderr.Len() > 0 {
		t.Errorf("exit code %d, stderr:\n%s", code, &stderr)
	}
}
