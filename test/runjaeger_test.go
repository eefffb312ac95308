//go:build integration && unix

package test

import (
	"bytes"
	"context"
	"errors"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/log2span/log2span/tools/dev/child"
	"github.com/log2span/log2span/tools/dev/jaeger"
)

var runJaeger = program("tools/dev/runjaeger")

// The jaeger on PATH must be a plain Go build, which has no web UI.
func TestMakeJaeger(t *testing.T) {
	release := t.TempDir()
	ui := filepath.Join(release, "packages/jaeger-ui/build")
	writeFile(t, filepath.Join(ui, "index.html"), `<div id="jaeger-ui-root"></div>`)
	mustRun(t, command("tar", "-czf", filepath.Join(release, "assets.tar.gz"), "-C", release, "packages"))
	downloads := httptest.NewServer(http.FileServer(http.Dir(release)))
	defer downloads.Close()
	logs, err := filepath.Abs(samples)
	if err != nil {
		t.Fatal(err)
	}
	want := convert(t, samples)

	for name, tc := range map[string]struct {
		ui, download string
		hasUI        bool
		says         string
	}{
		"UI from a folder":    {ui, "/missing", true, "/trace/"},
		"UI from the release": {"", "/assets.tar.gz", true, "/trace/"},
		"no UI":               {"", "/missing", false, "NO WEB UI"},
	} {
		t.Run(name, func(t *testing.T) {
			cmd := command(runJaeger(t), logs)
			cmd.Env = append(cmd.Env, "JAEGER_UI="+tc.ui, "JAEGER_UI_URL="+downloads.URL+tc.download)
			cmd.Dir = t.TempDir()
			if err := os.Symlink(filepath.Dir(binary(t)), filepath.Join(cmd.Dir, "bin")); err != nil {
				t.Fatal(err)
			}
			output := filepath.Join(cmd.Dir, "output")
			p, err := child.Start(cmd, output)
			if err != nil {
				t.Fatal(err)
			}
			defer p.Stop()
			err = p.WaitReady(t.Context(), 2*time.Minute, func(context.Context) error {
				if !bytes.Contains(readFile(t, output), []byte("Ctrl-C")) {
					return errors.New("it does not wait for Ctrl-C")
				}
				return nil
			})
			if err != nil {
				t.Fatal(err)
			}

			said := string(readFile(t, output))
			url := regexp.MustCompile(`--ui (\S+)`).FindStringSubmatch(said)
			if url == nil || !strings.Contains(said, tc.says) {
				t.Fatalf("the output lacks Jaeger's address or %q:\n%s", tc.says, said)
			}
			server := &jaeger.Server{URL: url[1]}
			sameSpans(t, spansInJaeger(t, server, traceIDs(want)...), want)
			if has, err := server.HasUI(t.Context()); has != tc.hasUI || err != nil {
				t.Errorf("has a UI: %v, %v; want %v", has, err, tc.hasUI)
			}

			p.Stop()
			if !p.EndedCleanly() {
				t.Error(p.Err())
			}
			if err := child.CheckFree(strings.TrimPrefix(server.URL, "http://")); err != nil {
				t.Errorf("Jaeger outlived it: %v", err)
			}
		})
	}
}
