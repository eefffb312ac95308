package main

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func TestFacets(t *testing.T) {
	const nodes = "../../testdata/ha/k8s-1.34-default/cp-*"
	count := func(args ...string) int { return len(toStdout(t, append(args, nodes)...).want(t, exitOK).spans(t)) }
	all := count()
	for flag, name := range map[string]string{"service": "etcd", "member": "CP-2", "client": "deployer", "resource-type": "pods"} {
		kept, rest := count("--"+flag, name), count("--exclude", flag+"="+name)
		if kept == 0 || rest == 0 || kept+rest != all || count("--exclude", name) != rest {
			t.Errorf("--%s %s keeps %d of %d spans, and --exclude %d", flag, name, kept, all, rest)
		}
	}
	for _, s := range toStdout(t, nodes, "--client=deployer,web", "--resource-type=pods").spans(t) {
		if s.Attr("log2span.kind") == "api" && (s.Attr("resource") != "pods" || !strings.HasPrefix(s.Attr("user_agent.original"), "deployer/")) {
			t.Errorf("it keeps %v", s)
		}
	}
	if r := reportOf(t, faults+"defrag/*.log.gz", "--member", "etcd-1"); r.Requests == 0 {
		t.Error("a member is not found by the name in its log")
	}
	toStdout(t, nodes, "--exclude", "colour=red").want(t, exitUsage, "--exclude")
}

func TestTimeOfDayIsOnTheLogsDay(t *testing.T) {
	dated := toStdout(t, apiserverLog, "--since", "2026-04-28 06:54", "--until", "2026-04-28 06:54:30").want(t, exitOK)
	got := toStdout(t, apiserverLog, "--since", "6:54", "--until", "06:54:30").want(t, exitOK, "on 2026-04-28")
	if got.stdout != dated.stdout || got.stdout == "" || got.stdout == toStdout(t, apiserverLog).stdout {
		t.Errorf("%d bytes, want %d", len(got.stdout), len(dated.stdout))
	}
	toStdout(t, apiserverLog, "--since", "25:00").want(t, exitUsage, "--since")
}

func TestBaseline(t *testing.T) {
	args := []string{"report", faults + "defrag/*.log.gz", "--baseline", faults + "slow-webhook/*.log.gz"}
	type change struct {
		Kind, Name string
		Count      struct{ Before, After int }
	}
	var r struct{ Baseline struct{ Changes []change } }
	if err := json.Unmarshal([]byte(execute(t, nil, append(args, "--json")...).want(t, exitOK).stdout), &r); err != nil {
		t.Fatal(err)
	}
	for name, grew := range map[string]bool{"defragmentation": true, "webhook": false} {
		i := slices.IndexFunc(r.Baseline.Changes, func(c change) bool { return c.Kind == "cause" && c.Name == name })
		if i < 0 || (r.Baseline.Changes[i].Count.Before == 0) != grew || (r.Baseline.Changes[i].Count.After == 0) == grew {
			t.Errorf("%s: %+v", name, r.Baseline.Changes)
		}
	}
	if text := execute(t, nil, args...).stdout; !strings.Contains(text, "cause webhook") {
		t.Error(text)
	}
	execute(t, nil, "report", etcdLog, "--baseline", t.TempDir()).want(t, exitFailure, "--baseline has no log")
}

func TestMarkdownKeepsLogTextAsText(t *testing.T) {
	log := block(`"Create" url:/api/v1/pods`, 900, `["Call validating webhook" webhook:<img>[a](http://b)|@c(www.d.com)WWW.e.com 899ms (10:00:10.101)]`)
	out := execute(t, strings.NewReader(log), "report", "--markdown", "-", faults+"leader-killed/*.log.gz").want(t, exitOK).stdout
	for _, raw := range []string{"<img>", "[a]", "http://", "@c", "&#64;c", "www.", "WWW.", ")|"} {
		if strings.Contains(out, raw) {
			t.Errorf("%s is not escaped", raw)
		}
	}
	for _, want := range []string{"# etcd changed leader", "## Timeline", "becomes leader", "&lt;img&gt;", "- [ ] "} {
		if !strings.Contains(out, want) {
			t.Errorf("it lacks %q:\n%s", want, out)
		}
	}
}

func TestMarkdownHasNoAbsolutePath(t *testing.T) {
	log := tempFile(t, "apiserver.log", block(`"Create" url:/api/v1/pods`, 900, `["Call validating webhook" webhook:gate 899ms (10:00:10.101)]`))
	out := execute(t, nil, "report", "--markdown", log).want(t, exitOK).stdout
	if strings.Contains(out, filepath.ToSlash(os.TempDir())+"/") || !strings.Contains(out, "At apiserver.log:1") {
		t.Errorf("the log is %s:\n%s", log, out)
	}
}

func TestRedactedReportTellsTheSameStory(t *testing.T) {
	logs := faults + "follower-restart/*.log.gz"
	out := execute(t, nil, "report", logs, "--redact", "--json").stdout
	for _, name := range []string{"etcd-1", "127.0.0.1", "follower-restart"} {
		if strings.Contains(out, name) {
			t.Errorf("%s is left in", name)
		}
	}
	if plain, redacted := reportOf(t, logs), reportOf(t, logs, "--redact"); redacted.Findings[0].Cause != "member-down" || len(plain.Timeline) != len(redacted.Timeline) {
		t.Errorf("%+v", redacted)
	}
}

func TestEventsAreOnTheRequestsThatTheyOverlap(t *testing.T) {
	var names []string
	for _, s := range toStdout(t, faults+"follower-restart/*.log.gz").spans(t) {
		for _, e := range s.GetEvents() {
			names = append(names, e.GetName())
			if e.GetTimeUnixNano() < s.GetStartTimeUnixNano() || e.GetTimeUnixNano() > s.GetEndTimeUnixNano() {
				t.Errorf("%v is outside its span", e)
			}
		}
	}
	for _, want := range []string{"member-unreachable", "member-started", "etcd-unreachable"} {
		if !slices.Contains(names, want) {
			t.Errorf("no %s in %q", want, names)
		}
	}
}
