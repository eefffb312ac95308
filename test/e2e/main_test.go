//go:build e2e && linux

// Package e2e runs what deploy/ holds on a real node: containerd, a kubelet and
// kubeadm's static pods, or journald. It needs root, and runs each test in
// namespaces of its own, which have no network. "make e2e" runs it.
package e2e

import (
	"bytes"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"
)

const (
	checkout = "../.."
	// builtVariable is set only inside the namespaces.
	builtVariable = "LOG2SPAN_E2E_BUILT"
)

// built is the folder of the programs and images of this run.
var built = os.Getenv(builtVariable)

func TestMain(m *testing.M) {
	if built == "" {
		var err error
		if built, err = os.MkdirTemp("", "log2span-e2e-"); err != nil {
			panic(err)
		}
		defer func() { _ = os.RemoveAll(built) }()
	}
	m.Run()
}

const buildScript = `
export CGO_ENABLED=0
arch=$(go env GOARCH)
mkdir "$1/source"
git archive "${RELEASE:?run make e2e}" | tar -x -C "$1/source"
go -C "$1/source" build -trimpath -o "$1/released" ./cmd/log2span
go build -trimpath -o "$1/log2span" ./cmd/log2span
go build -o "$1/pause" ./test/e2e/testdata/pause
go -C tools/etcd build -o "$1/etcd" go.etcd.io/etcd/server/v3
go -C tools/image run . -arch "$arch" -out "$1/log2span.tar"
for name in released pause; do
	go -C tools/image run . -arch "$arch" -name "localhost/$name" -program "$1/$name" -out "$1/$name.tar"
done`

var build = sync.OnceValues(func() ([]byte, error) {
	cmd := exec.Command("bash", "-euo", "pipefail", "-c", buildScript, "build", built)
	cmd.Dir = checkout
	return cmd.CombinedOutput()
})

// isolated runs the test again in new namespaces, and calls body there.
func isolated(t *testing.T, body func()) {
	if os.Getenv(builtVariable) != "" {
		body()
		return
	}
	if said, err := build(); err != nil {
		t.Fatalf("%v\n%s", err, said)
	}
	unshare := func(command ...string) ([]byte, error) {
		cmd := exec.Command("unshare", append([]string{"--mount", "--net", "--uts", "--ipc", "--pid", "--cgroup",
			"--fork", "--kill-child", "--mount-proc", "bash", "testdata/isolate.sh"}, command...)...)
		cmd.Env = append(slices.DeleteFunc(os.Environ(), func(v string) bool {
			return strings.HasPrefix(v, "OTEL_") || strings.Contains(strings.ToLower(v), "_proxy=")
		}), builtVariable+"="+built, "KUBECONFIG=/etc/kubernetes/super-admin.conf", "HOME=/run", "TMPDIR=/run")
		return cmd.CombinedOutput()
	}
	said, err := unshare(os.Args[0], "-test.v", "-test.timeout=12m", "-test.run=^"+t.Name()+"$")
	t.Logf("%s", said)
	said, cleanupErr := unshare("find", "/sys/fs/cgroup", "-depth", "-type", "d", "-path", "*/k8s.io*", "-delete")
	if err := errors.Join(err, cleanupErr); err != nil {
		t.Fatalf("%v\n%s", err, said)
	}
}

func try(name string, args ...string) (string, error) {
	cmd, said := exec.Command(name, args...), new(bytes.Buffer)
	cmd.Stderr = said
	out, err := cmd.Output()
	if err != nil {
		err = errors.Join(err, errors.New(cmd.String()+"\n"+said.String()))
	}
	return strings.TrimSpace(string(out)), err
}

// run returns the output of a command, which must succeed.
func run(t *testing.T, name string, args ...string) string {
	t.Helper()
	out, err := try(name, args...)
	if err != nil {
		t.Fatalf("%v%s", err, out)
	}
	return out
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func readFile(t *testing.T, path string) string {
	t.Helper()
	content, err := os.ReadFile(path)
	must(t, err)
	return string(content)
}

func writeFile(t *testing.T, path, content string) {
	t.Helper()
	must(t, errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(content), 0o644)))
}

// eventually waits until check returns nil.
func eventually(t *testing.T, what string, check func() error) {
	t.Helper()
	began := time.Now()
	for err := check(); err != nil; err = check() {
		if time.Since(began) > 2*time.Minute {
			t.Fatalf("gave up waiting until %s: %v", what, err)
		}
		time.Sleep(500 * time.Millisecond)
	}
	t.Logf("%s after %.0f s", what, time.Since(began).Seconds())
}
