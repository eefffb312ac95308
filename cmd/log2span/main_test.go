package main

import (
	"bytes"
	"io"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/log2span/log2span/tools/dev/otlptest"
)

const (
	samples      = "../../testdata/samples"
	apiserverLog = samples + "/apiserver-2026-04-28.log"
	etcdLog      = samples + "/etcd-2026-05-12.log"
)

// TestMain keeps the developer's own exporter settings and clusters out of the tests.
func TestMain(m *testing.M) {
	for _, pair := range os.Environ() {
		if name, _, _ := strings.Cut(pair, "="); strings.HasPrefix(name, "OTEL_") || strings.HasPrefix(name, "LOG2SPAN_") {
			_ = os.Unsetenv(name)
		}
	}
	_ = os.Setenv("KUBECONFIG", os.DevNull)
	os.Exit(m.Run())
}

// An outcome is how one run of the program ended.
type outcome struct {
	code           int
	stdout, stderr string
}

// execute runs the program in process. stdin may be nil.
func execute(t *testing.T, stdin io.Reader, args ...string) outcome {
	t.Helper()
	if stdin == nil {
		stdin = strings.NewReader("")
	}
	var stdout, stderr bytes.Buffer
	code := run(t.Context(), args, stdin, &stdout, &lockedWriter{w: &stderr})
	return outcome{code, stdout.String(), stderr.String()}
}

// want checks the exit code, and that stderr holds each of the texts.
func (o outcome) want(t *testing.T, code int, texts ...string) outcome {
	t.Helper()
	if o.code != code {
		t.Fatalf("exit code %d, want %d; stderr:\n%s", o.code, code, o.stderr)
	}
	for _, text := range texts {
		if !strings.Contains(o.stderr, text) {
			t.Errorf("stderr lacks %q:\n%s", text, o.stderr)
		}
	}
	return o
}

func (o outcome) spans(t *testing.T) []otlptest.Span {
	t.Helper()
	return otlptest.ParseJSON(t, []byte(o.stdout))
}

// toStdout runs convert with --output -.
func toStdout(t *testing.T, args ...string) outcome {
	t.Helper()
	return execute(t, nil, append([]string{"convert", "--output", "-"}, args...)...)
}

func readFile(t *testing.T, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

// tempFile returns the path of a new file in a folder of its own.
func tempFile(t *testing.T, name, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestHelpVersionAndCompletion(t *testing.T) {
	for args, want := range map[string]string{
		"--version":                     "log2span ",
		"--help":                        "convert",
		"convert --help":                "--endpoint URL",
		"completion bash":               "__start_log2span",
		"__complete convert --protocol": "--protocol",
	} {
		if got := execute(t, nil, strings.Fields(args)...).want(t, exitOK); !strings.Contains(got.stdout, want) {
			t.Errorf("%s printed %q, want %q in it", args, got.stdout, want)
		}
	}
}

func TestUsageErrors(t *testing.T) {
	const convert = "convert " + etcdLog + " --output - "
	for args, want := range map[string]string{
		"":                                   "no command",
		"convrt":                             "convert",
		"convert --output -":                 "no input",
		convert + "--nope":                   "--nope",
		convert + "--timezone Mars/Olympus":  "+08:00",
		convert + "--since soon":             `--since "soon"`,
		convert + "--since 1h --until 2h":    "must be after",
		convert + "--min-duration -1s":       "negative",
		convert + "--join-wait 0":            "--no-join",
		convert + "--no-join --align-clocks": "--align-clocks",
		convert + "--resource cluster":       "KEY=VALUE",
		convert + "--rate -1":                "negative",
		convert + "--ui localhost:16686":     "--ui",
		convert + "--endpoint http://":       "not both",
		"convert x --endpoint http://":       "--endpoint",
	} {
		if got := execute(t, nil, strings.Fields(args)...).want(t, exitUsage, want, "--help"); got.stdout != "" {
			t.Errorf("%s wrote to stdout: %.100s", args, got.stdout)
		}
	}
}

// A lockedWriter lets the reading and the sending side both write to a buffer, as they can to a file.
type lockedWriter struct {
	mu sync.Mutex
	w  io.Writer
}

func (l *lockedWriter) Write(p []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.w.Write(p)
}
