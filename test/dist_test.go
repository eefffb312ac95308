//go:build integration && unix

package test

import (
	"crypto/sha256"
	"debug/buildinfo"
	"fmt"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
)

var dist = program("internal/dev/dist")

// Only this machine's archive is made: the others could not be run here.
func TestDistArchiveWorksOutsideTheCheckout(t *testing.T) {
	const version = "v1.2.3-test"
	dir := t.TempDir()
	cmd := command(dist(t), "-version", version, "-out", dir, runtime.GOOS+"/"+runtime.GOARCH)
	cmd.Dir = checkout
	mustRun(t, cmd)

	name := "log2span_" + version + "_" + runtime.GOOS + "_" + runtime.GOARCH
	archive := filepath.Join(dir, name+".tar.gz")
	sums := string(readFile(t, filepath.Join(dir, "SHA256SUMS")))
	if want := fmt.Sprintf("%x  %s.tar.gz\n", sha256.Sum256(readFile(t, archive)), name); sums != want {
		t.Errorf("SHA256SUMS holds %q, want %q", sums, want)
	}

	mustRun(t, command("tar", "-xzf", archive, "-C", dir))
	for file, want := range map[string]string{
		"LICENSE":                   "Apache License",
		"THIRD_PARTY_NOTICES":       "google.golang.org/grpc",
		"completions/log2span.bash": "complete ",
		"completions/_log2span":     "#compdef log2span",
		"completions/log2span.fish": "complete -c log2span",
		"completions/log2span.ps1":  "Register-ArgumentCompleter",
	} {
		if !strings.Contains(string(readFile(t, filepath.Join(dir, name, file))), want) {
			t.Errorf("%s lacks %q", file, want)
		}
	}

	unpacked := filepath.Join(dir, name, "log2span")
	if info, err := buildinfo.ReadFile(unpacked); err != nil || !strings.Contains(info.String(), "CGO_ENABLED=0") {
		t.Errorf("the program is not static: %v\n%s", err, info)
	}
	if out, _ := mustRun(t, command(unpacked, "--version")); !strings.Contains(string(out), version) {
		t.Errorf("--version prints %q, want %s", out, version)
	}
	logs, err := filepath.Abs(samples)
	if err != nil {
		t.Fatal(err)
	}
	cmd = command(unpacked, "convert", logs, "--output", "-")
	cmd.Dir = dir
	out, _ := mustRun(t, cmd)
	sameSpans(t, readSpans(t, out), convert(t, samples))
}
