package jaeger

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"errors"
	"io"
	"io/fs"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func release(t *testing.T, names ...string) []byte {
	t.Helper()
	var out bytes.Buffer
	zipped := gzip.NewWriter(&out)
	w := tar.NewWriter(zipped)
	for _, name := range names {
		headerErr := w.WriteHeader(&tar.Header{Name: name, Mode: 0o644, Size: int64(len(name))})
		_, err := w.Write([]byte(name))
		if err := errors.Join(headerErr, err); err != nil {
			t.Fatal(err)
		}
	}
	if err := errors.Join(w.Close(), zipped.Close()); err != nil {
		t.Fatal(err)
	}
	return out.Bytes()
}

func serve(t *testing.T, status int, body []byte) *httptest.Server {
	s := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.WriteHeader(status)
		_, _ = w.Write(body)
	}))
	t.Cleanup(s.Close)
	return s
}

func filesUnder(t *testing.T, dir string) (names []string) {
	t.Helper()
	err := fs.WalkDir(os.DirFS(dir), ".", func(name string, d fs.DirEntry, err error) error {
		if err == nil && !d.IsDir() {
			names = append(names, name)
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return names
}

func TestFetchUIUnpacksOnlyTheUIAndOnlyOnce(t *testing.T) {
	server := serve(t, http.StatusOK, release(t,
		"./"+uiInRelease+"index.html", uiInRelease+"static/app.js", "README.md", uiInRelease+"../../../../outside"))
	parent := t.TempDir()
	cache := filepath.Join(parent, "cache")
	dir, err := FetchUI(t.Context(), server.URL, cache, io.Discard)
	if err != nil {
		t.Fatal(err)
	}
	ui := "cache/" + filepath.Base(dir)
	if got, want := filesUnder(t, parent), []string{ui + "/index.html", ui + "/static/app.js"}; !slices.Equal(got, want) {
		t.Errorf("unpacked %q, want %q", got, want)
	}

	server.Close()
	var notes strings.Builder
	if again, err := FetchUI(t.Context(), server.URL, cache, &notes); again != dir || err != nil || notes.Len() > 0 {
		t.Errorf("second fetch: %q, %v, said %q; want the first folder, silently", again, err, &notes)
	}
}

func TestFetchUIKeepsNothingOfABadDownload(t *testing.T) {
	whole := release(t, uiInRelease+"index.html", uiInRelease+"static/app.js")
	for name, tc := range map[string]struct {
		status int
		body   []byte
		want   string
	}{
		"missing":        {http.StatusNotFound, nil, "404"},
		"not an archive": {http.StatusOK, []byte("<html>Sign in to this network</html>"), "unpack"},
		"cut short":      {http.StatusOK, whole[:len(whole)-30], "unpack"},
		"other layout":   {http.StatusOK, release(t, "build/index.html"), "holds no"},
	} {
		t.Run(name, func(t *testing.T) {
			cache := t.TempDir()
			_, err := FetchUI(t.Context(), serve(t, tc.status, tc.body).URL, cache, io.Discard)
			if err == nil || !strings.Contains(err.Error(), tc.want) {
				t.Errorf("got %v, want an error with %q", err, tc.want)
			}
			if left := filesUnder(t, cache); len(left) > 0 {
				t.Errorf("left %q in the cache", left)
			}
		})
	}
}

func TestUIReleaseMatchesThePinnedJaeger(t *testing.T) {
	pins, err := os.ReadFile("../../../tools/jaeger/go.mod")
	if err != nil {
		t.Fatal(err)
	}
	if want := "github.com/jaegertracing/jaeger " + path.Base(path.Dir(UIRelease)); !bytes.Contains(pins, []byte(want)) {
		t.Errorf("tools/jaeger/go.mod does not pin %q: change UIRelease with it", want)
	}
}

func TestStartNamesABusyPort(t *testing.T) {
	busy, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer busy.Close()
	addr := busy.Addr().String()
	if _, err := Start(t.Context(), Config{Dir: t.TempDir(), QueryAddr: addr}); err == nil || !strings.Contains(err.Error(), addr) {
		t.Errorf("got %v, want an error that names %s", err, addr)
	}
}
