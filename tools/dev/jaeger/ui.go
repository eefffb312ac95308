package jaeger

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"path"
	"path/filepath"
	"strings"
	"time"

	"github.com/log2span/log2span/tools/dev/child"
)

// UIRelease is the makers' build of the web UI for the Jaeger pinned in tools/jaeger.
const UIRelease = "https://github.com/jaegertracing/jaeger-ui/releases/download/v1.75.0/assets.tar.gz"

const (
	uiInRelease = "packages/jaeger-ui/build/"
	uiTimeout   = 2 * time.Minute
)

// CheckUI fails if dir does not hold a web UI.
func CheckUI(dir string) error {
	if _, err := os.Stat(filepath.Join(dir, "index.html")); err != nil {
		return fmt.Errorf("%s is not the folder of a Jaeger UI: %w", dir, err)
	}
	return nil
}

// FetchUI returns a folder under cache with the web UI of the release archive
// at url. It downloads the archive only the first time, and tells notes then.
func FetchUI(ctx context.Context, url, cache string, notes io.Writer) (string, error) {
	dir := filepath.Join(cache, "jaeger-ui-"+fingerprint([]byte(url)))
	if CheckUI(dir) == nil {
		return dir, nil
	}
	fmt.Fprintln(notes, "This Jaeger was built without its web UI. Downloading that from", url)
	ctx, cancel := context.WithTimeout(ctx, uiTimeout)
	defer cancel()
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return "", err
	}
	archive, err := child.Fetch(http.DefaultClient, req)
	if err != nil {
		return "", err
	}

	if err := os.MkdirAll(cache, 0o755); err != nil {
		return "", err
	}
	partial, err := os.MkdirTemp(cache, "partial-")
	if err != nil {
		return "", err
	}
	defer func() { _ = os.RemoveAll(partial) }()
	if err := unpackUI(archive, partial); err != nil {
		return "", fmt.Errorf("unpack the download: %w", err)
	}
	if CheckUI(partial) != nil {
		return "", fmt.Errorf("the download holds no %sindex.html", uiInRelease)
	}
	if err := os.RemoveAll(dir); err != nil { // what is left of a damaged copy
		return "", err
	}
	return dir, os.Rename(partial, dir)
}

func unpackUI(archive []byte, dir string) error {
	root, err := os.OpenRoot(dir) // no entry can be written outside it
	if err != nil {
		return err
	}
	defer root.Close()
	unzipped, err := gzip.NewReader(bytes.NewReader(archive))
	if err != nil {
		return err
	}
	entries := tar.NewReader(unzipped)
	for {
		h, err := entries.Next()
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return err
		}
		name, inUI := strings.CutPrefix(path.Clean(h.Name), uiInRelease)
		if !inUI || h.Typeflag != tar.TypeReg {
			continue
		}
		content, err := io.ReadAll(entries)
		if err != nil {
			return err
		}
		if err := root.MkdirAll(path.Dir(name), 0o755); err != nil {
			return err
		}
		if err := root.WriteFile(name, content, 0o644); err != nil {
			return err
		}
	}
}
