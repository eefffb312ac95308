package main

import (
	"compress/gzip"
	"errors"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/log2span/log2span/tools/dev/fakecluster"
)

// startCluster serves the recording of three nodes, under names that do not look like nodes', and points KUBECONFIG at it.
func startCluster(t *testing.T) *fakecluster.Server {
	server := fakecluster.Start(t.TempDir())
	t.Cleanup(server.Close)
	for recorded, node := range map[string]string{"cp-1": "ash", "cp-2": "birch", "cp-3": "cedar"} {
		for log, to := range map[string]string{
			"etcd":      fakecluster.PodFolder(server.Root, node, "kube-system", "etcd") + "/0.log",
			"apiserver": fakecluster.PodFolder(server.Root, node, "kube-system", "kube-apiserver") + "/0.log",
			"audit":     filepath.Join(server.Root, node, "var/log/kubernetes/audit.log"),
		} {
			if node != "cedar" || log == "etcd" {
				unpackLog(t, "../../testdata/ha/k8s-1.34-default/"+recorded+"/"+log+".log.gz", to, log != "audit")
			}
		}
	}
	t.Setenv("KUBECONFIG", tempFile(t, "config", server.Kubeconfig()))
	t.Setenv("HOME", t.TempDir())
	return server
}

func unpackLog(t *testing.T, from, to string, asCRI bool) {
	unzipped, err := gzip.NewReader(strings.NewReader(readFile(t, from)))
	if err != nil {
		t.Fatal(err)
	}
	text, err := io.ReadAll(unzipped)
	var out []byte
	for line := range strings.Lines(string(text)) {
		if asCRI {
			out = append(out, "2026-12-26T12:00:00.000000000Z stderr F "...)
		}
		out = append(out, line...)
	}
	if err := errors.Join(err, os.MkdirAll(filepath.Dir(to), 0o700), os.WriteFile(to, out, 0o600)); err != nil {
		t.Fatal(err)
	}
}

// shapes returns the IDs, parent and times of each span.
func shapes(t *testing.T, o outcome) (lines []string) {
	for _, s := range o.spans(t) {
		start, end := time.Unix(0, int64(s.GetStartTimeUnixNano())), time.Unix(0, int64(s.GetEndTimeUnixNano()))
		lines = append(lines, strings.Join([]string{s.Trace(), s.ID(), s.Parent(), start.String(), end.String()}, " "))
	}
	if len(lines) == 0 {
		t.Fatalf("no span: %s", o.stderr)
	}
	return slices.Sorted(slices.Values(lines))
}

func TestFromClusterAndFromNodeGiveTheSpansOfTheFiles(t *testing.T) {
	server := startCluster(t)
	t.Setenv("PATH", t.TempDir()) // no journal
	ash := filepath.Join(server.Root, "ash")
	got := toStdout(t, "--from-cluster").want(t, exitOK, "ash, birch and cedar")
	if want := toStdout(t, server.Root, "--cluster", "one"); !slices.Equal(shapes(t, got), shapes(t, want)) {
		t.Errorf("--from-cluster gives\n%s\nand the files\n%s", got.stderr, want.stderr)
	}
	for _, s := range got.spans(t) {
		if !slices.Contains([]string{"ash", "birch", "cedar"}, s.Attr("host.name")) || s.Attr("k8s.cluster.name") != "" {
			t.Fatalf("a span has the resource %v", s.Resource)
		}
	}
	if !slices.Equal(shapes(t, toStdout(t, "--from-node", "--root", ash).want(t, exitOK)), shapes(t, toStdout(t, ash))) {
		t.Error("--from-node gives other spans")
	}
}

func TestEveryCommandGivesTheSameFromAnArchive(t *testing.T) {
	server := startCluster(t)
	server.Intercept = func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		if strings.Contains(r.URL.Path, "cedar") {
			fakecluster.Refuse(w, http.StatusNotFound, `nodes "cedar" not found`)
		} else {
			next.ServeHTTP(w, r)
		}
	}
	archive := tempFile(t, "logs.tar.zst", "an earlier one")
	if err := os.Chmod(archive, 0o644); err != nil {
		t.Fatal(err)
	}
	execute(t, nil, "collect", "-o", archive).want(t, exitFailure, "not redacted", "On cedar, the log of etcd could not be read", "lacks some logs")
	if info, err := os.Stat(archive); err != nil || info.Mode().Perm() != 0o600 && runtime.GOOS != "windows" {
		t.Errorf("the archive is %v: %v", info, err)
	}
	for _, command := range []string{"convert --output -", "report --json", "show --top 1", "top --by server,client --json"} {
		t.Setenv("COLUMNS", "1000")
		direct := execute(t, nil, append(strings.Fields(command), "--from-cluster")...).want(t, exitFailure, "On cedar")
		saved := execute(t, nil, append(strings.Fields(command), archive)...).want(t, exitFailure, "On cedar")
		if direct.stdout == "" || direct.stdout != strings.ReplaceAll(saved.stdout, archive+"!", "cluster!") {
			t.Errorf("%s gives\n%.3000s\nbut from the archive\n%.3000s", command, direct.stdout, saved.stdout)
		}
	}
	if report := execute(t, nil, "report", archive).stdout; !strings.Contains(report, `nodes "cedar" not found`) {
		t.Errorf("the report does not say what is missing:\n%s", report)
	}
	if report := execute(t, nil, "report", "--redact", "--json", archive).stdout; strings.Contains(report, "cedar") || !strings.Contains(report, "Not every log") {
		t.Errorf("the redacted report names the node, or hides that it is missing:\n%s", report)
	}

	saved := readFile(t, archive)
	server.Forbidden = []string{"pods"}
	execute(t, nil, "collect", "-o", archive).want(t, exitFailure, "403")
	if left, _ := os.ReadDir(filepath.Dir(archive)); len(left) != 1 || readFile(t, archive) != saved {
		t.Errorf("a failure left %v, or changed the earlier archive", left)
	}
	if got := toStdout(t, "--from-cluster").want(t, exitFailure, "403"); strings.Count(got.stderr, "\n") != 1 {
		t.Errorf("want one line, got %s", got.stderr)
	}
}

func TestFromClusterFetchesOnceAndPassesSinceOn(t *testing.T) {
	server := startCluster(t)
	server.Forbidden = []string{"nodes/proxy"}
	report := execute(t, nil, "report", "--from-cluster", "--since", "2026-12-01T00:01:05Z", "--baseline", etcdLog).want(t, exitOK)
	if !strings.Contains(report.stdout, "nodes/proxy") {
		t.Errorf("the report does not say what it lacks:\n%s", report.stdout)
	}
	requests := server.Requests()
	if n := strings.Count(strings.Join(requests, " "), "sinceTime=2026-12-01T00%3A00%3A00Z"); n != 5 {
		t.Errorf("%d of these ask for that time, less the join's wait: %q", n, requests)
	}
	execute(t, nil, "show", "--from-cluster", "--trace", "00000000").want(t, exitFailure, "no trace matches") // which reads twice
	if again := len(server.Requests()) - len(requests); again != len(requests) {
		t.Errorf("show made %d requests, and report %d", again, len(requests))
	}
}

func TestATimeOfDayOnALiveClusterIsTheLatest(t *testing.T) {
	now := time.Date(2026, 3, 4, 10, 0, 0, 0, time.UTC)
	for text, ago := range map[string]time.Duration{"09:30": 30 * time.Minute, "10:30": 23*time.Hour + 30*time.Minute} {
		f := inputFlags{since: text, from: fetchFlags{fromCluster: true}}
		if err := f.readPeriod(now); err != nil || now.Sub(f.period.since) != ago {
			t.Errorf("%s is %v: %v", text, f.period.since, err)
		}
	}
}

func TestUsageErrorsOfFetching(t *testing.T) {
	for args, want := range map[string]string{
		"report":                                      "--from-cluster",
		"report --from-cluster --from-node":           "not both",
		"report --from-cluster x.log":                 "in place of paths",
		"report --context prod x.log":                 "need --from-cluster",
		"report --from-cluster --root /host":          "needs --from-node",
		"report --from-cluster --request-timeout 0s":  "above 0",
		"report --from-cluster --top 0":               "--top",
		"collect":                                     ".tar.zst",
		"collect -o logs.tar.gz":                      ".tar.zst",
		"collect -o logs.tar.zst --since the-weekend": "--since",
	} {
		execute(t, nil, strings.Fields(args)...).want(t, exitUsage, want)
	}
}

func TestAsAKubectlPlugin(t *testing.T) {
	startCluster(t)
	program := os.Args[0]
	defer func() { os.Args[0] = program }()
	os.Args[0] = "/usr/local/bin/kubectl-log2span"
	execute(t, nil, "report").want(t, exitUsage, "'kubectl log2span report --help'")
	if got := execute(t, nil, "__complete", "report", "--context", "").stdout; !strings.HasPrefix(got, "fake\n") {
		t.Errorf("--context completes to %q", got)
	}
}

func TestOnlyTheCommandDependsOnClientGo(t *testing.T) {
	for _, module := range []string{"../..", "../../connector/log2spanconnector"} {
		list := exec.Command("go", "list", "-f", `{{.ImportPath}}{{range .Deps}} {{.}}{{end}}`, "./...")
		list.Dir = module
		out, err := list.Output()
		if err != nil {
			t.Fatal(err)
		}
		for line := range strings.Lines(string(out)) {
			name, _, _ := strings.Cut(line, " ")
			allowed := strings.HasSuffix(name, "/cmd/log2span") || strings.HasSuffix(name, "/internal/fetch")
			if strings.Contains(line, " k8s.io/client-go/rest") != allowed || strings.Contains(line, " k8s.io/client-go/kubernetes") {
				t.Errorf("%s: only the command may use client-go, and no clientset", name)
			}
		}
	}
}
