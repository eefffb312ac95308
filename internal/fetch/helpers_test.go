package fetch

import (
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/log2span/log2span/internal/source"
	"github.com/log2span/log2span/tools/dev/fakecluster"
)

// TestMain keeps the developer's own clusters, proxies and journal out of reach.
func TestMain(m *testing.M) {
	empty, err := os.MkdirTemp("", "log2span-home-")
	if err != nil {
		panic(err)
	}
	defer func() { _ = os.RemoveAll(empty) }()
	for name, value := range map[string]string{"HOME": empty, "KUBECONFIG": filepath.Join(empty, "none"), "PATH": empty} {
		_ = os.Setenv(name, value)
	}
	m.Run()
}

var logStart = time.Date(2026, 3, 4, 10, 0, 0, 0, time.UTC)

// criLines returns the lines from one number up to another, ten to a second. Each two in a row are the same, stamp and all.
func criLines(from, to int) (text string) {
	for n := from; n < to; n++ {
		at := logStart.Add(time.Duration(n/2) * 200 * time.Millisecond)
		text += fmt.Sprintf("%s stderr F line %d\n", at.Format("2006-01-02T15:04:05.000000000Z07:00"), n/2)
	}
	return text
}

// asPodLog returns lines as pods/log gives them.
func asPodLog(cri string) string { return strings.ReplaceAll(cri, " stderr F ", " ") }

func write(t *testing.T, path, text string) {
	t.Helper()
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(text), 0o700)); err != nil {
		t.Error(err)
	}
}

type cluster struct {
	*fakecluster.Server
	t   *testing.T
	cfg Config
}

// newCluster has, on each node, an etcd that has restarted and rotated its log, an apiserver with an audit log, and a pod of no interest.
func newCluster(t *testing.T, nodes ...string) *cluster {
	c := &cluster{Server: fakecluster.Start(t.TempDir()), t: t, cfg: Config{Kubeconfig: filepath.Join(t.TempDir(), "config"), Timeout: time.Minute}}
	t.Cleanup(c.Close)
	write(t, c.cfg.Kubeconfig, c.Kubeconfig())
	for _, node := range nodes {
		write(t, c.file(node, "etcd", "0.log"), criLines(0, 10))
		write(t, c.file(node, "etcd", "1.log.20260304-100002"), criLines(10, 20))
		write(t, c.file(node, "etcd", "1.log"), criLines(20, 100))
		write(t, c.file(node, "kube-apiserver", "0.log"), criLines(0, 10))
		write(t, c.file(node, "coredns", "0.log"), criLines(0, 10))
		write(t, filepath.Join(c.Root, node, "var/log/kubernetes/audit/audit.log"), "{}\n")
	}
	return c
}

func (c *cluster) file(node, container, name string) string {
	return filepath.Join(fakecluster.PodFolder(c.Root, node, "kube-system", container), name)
}

func (c *cluster) fetch() *Logs {
	c.t.Helper()
	logs, err := Cluster(c.t.Context(), c.cfg)
	if err != nil {
		c.t.Fatal(err)
	}
	return logs
}

func (c *cluster) count(part string) (n int) {
	for _, request := range c.Requests() {
		if strings.Contains(request, part) {
			n++
		}
	}
	return n
}

// podPath returns where a container's file is among the fetched ones.
func podPath(node, container, name string) string {
	_, path, _ := strings.Cut(filepath.ToSlash(fakecluster.PodFolder("", node, "kube-system", container)), "/var/log/")
	return path + "/" + name
}

// filesOf returns what newCluster's nodes give through nodes/proxy.
func filesOf(nodes ...string) map[string]string {
	files := map[string]string{}
	for _, node := range nodes {
		files[podPath(node, "etcd", "0.log")] = criLines(0, 10)
		files[podPath(node, "etcd", "1.log.20260304-100002")] = criLines(10, 20)
		files[podPath(node, "etcd", "1.log")] = criLines(20, 100)
		files[podPath(node, "kube-apiserver", "0.log")] = criLines(0, 10)
		files["audit_logs/kube-apiserver/"+node+"-audit.log"] = "{}\n"
	}
	return files
}

// podLogsOf returns what they give through pods/log.
func podLogsOf(nodes ...string) map[string]string {
	files := map[string]string{}
	for path, text := range filesOf(nodes...) {
		if strings.HasPrefix(path, "pods/") && strings.HasSuffix(path, ".log") {
			files[path] = asPodLog(text)
		}
	}
	return files
}

func wantFiles(t *testing.T, logs *Logs, want map[string]string) {
	t.Helper()
	got := map[string]string{}
	for _, f := range logs.Files {
		text, err := io.ReadAll(io.NewSectionReader(f.Data, 0, f.Data.Size()))
		if _, twice := got[f.Path]; err != nil || twice {
			t.Fatalf("%s is unreadable, or there twice: %v", f.Path, err)
		}
		got[f.Path] = string(text)
	}
	delete(got, source.NotesFile)
	if paths := slices.Sorted(maps.Keys(got)); !slices.Equal(paths, slices.Sorted(maps.Keys(want))) {
		t.Fatalf("got the files\n%s\nwant\n%s\nwith the notes %q", strings.Join(paths, "\n"), strings.Join(slices.Sorted(maps.Keys(want)), "\n"), logs.Missing)
	}
	for path := range want {
		if got[path] != want[path] {
			t.Errorf("%s holds\n%s\nwant\n%s", path, got[path], want[path])
		}
	}
}

// wantNotes checks that there is one note for each text, and that it holds it.
func wantNotes(t *testing.T, notes []string, want ...string) {
	t.Helper()
	if !slices.EqualFunc(notes, want, strings.Contains) {
		t.Errorf("got the notes %q, want ones with %q", notes, want)
	}
}

// cutAfter answers with no more than so many bytes, and reports whether that was all.
func cutAfter(limit int, w http.ResponseWriter, r *http.Request, next http.Handler) (whole bool) {
	answer := httptest.NewRecorder()
	next.ServeHTTP(answer, r)
	w.WriteHeader(answer.Code)
	_, _ = w.Write(answer.Body.Next(limit))
	w.(http.Flusher).Flush()
	return answer.Body.Len() == 0
}
