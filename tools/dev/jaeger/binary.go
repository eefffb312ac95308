package jaeger

import (
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
)

const mainPackage = "github.com/jaegertracing/jaeger/cmd/jaeger"

// Binary returns the jaeger on PATH, or else the one that the Go module in the
// folder tools pins. That one is built once for each pin and kept under cache.
// Progress goes to notes.
func Binary(ctx context.Context, tools, cache string, notes io.Writer) (string, error) {
	if path, err := exec.LookPath("jaeger"); err == nil {
		return path, nil
	}
	pins, err := os.ReadFile(filepath.Join(tools, "go.mod"))
	if err != nil {
		return "", err
	}
	path, err := filepath.Abs(filepath.Join(cache, "jaeger-"+fingerprint(pins)))
	if err != nil {
		return "", err
	}
	if runtime.GOOS == "windows" {
		path += ".exe"
	}
	if _, err := os.Stat(path); err == nil {
		return path, nil
	}

	fmt.Fprintln(notes, "There is no jaeger on PATH, so it is built from source. This happens once and takes\n"+
		"minutes (up to ten on two cores). A Jaeger v2 release binary on PATH spares the wait.")
	partial := path + ".partial" // an interrupted build must not pass for a finished one
	build := exec.CommandContext(ctx, "go", "build", "-o", partial, mainPackage)
	build.Dir = tools
	build.Env = append(os.Environ(), "CGO_ENABLED=0", "GOWORK=off")
	build.Stderr = notes
	if err := build.Run(); err != nil {
		return "", fmt.Errorf("build Jaeger in %s: %w", tools, err)
	}
	return path, os.Rename(partial, path)
}

// fingerprint names a cache entry after what it was made from.
func fingerprint(source []byte) string {
	sum := sha256.Sum256(source)
	return fmt.Sprintf("%x", sum[:6])
}
