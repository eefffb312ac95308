package fetch

import (
	"context"
	"errors"
	"fmt"
	"html"
	"io"
	"io/fs"
	"net/http"
	"os"
	"regexp"
	"strings"
	"time"

	"github.com/log2span/log2span/internal/batch/spool"
)

// servedFolder is what a kubelet serves at /logs/, with Go's file server.
const servedFolder = "/var/log/"

// A proxyDisk is a node's files as nodes/proxy shows them.
type proxyDisk struct {
	client *client
	node   string
	since  time.Time
}

func (d proxyDisk) get(ctx context.Context, name string, into download) error {
	below, served := strings.CutPrefix(name, servedFolder)
	if !served {
		return fs.ErrNotExist
	}
	return d.client.get(ctx, "/api/v1/nodes/"+d.node+"/proxy/logs/"+below, into)
}

// listedName matches the text of a link in the file server's listing. The apiserver may rewrite its target.
var listedName = regexp.MustCompile(`<a href="[^"]*">([^</]+/?)</a>`)

func (d proxyDisk) list(ctx context.Context, folder string) (names []string, err error) {
	var page answer
	if err := d.get(ctx, folder+"/", &page); err != nil {
		return nil, err
	}
	for _, link := range listedName.FindAllSubmatch(page.text, -1) {
		if name := html.UnescapeString(string(link[1])); !strings.HasPrefix(name, ".") && !strings.Contains(strings.TrimSuffix(name, "/"), "/") {
			names = append(names, name)
		}
	}
	return names, nil
}

func (d proxyDisk) open(ctx context.Context, name string) (*io.SectionReader, error) {
	file := &fileDownload{since: d.since}
	err := d.get(ctx, name, file)
	return file.data(), err
}

// A fileDownload resumes at the byte where it was cut.
type fileDownload struct {
	tempFile
	since time.Time
}

func (f *fileDownload) prepare(r *http.Request) {
	if f.written > 0 {
		r.Header.Set("Range", fmt.Sprintf("bytes=%d-", f.written))
	} else if !f.since.IsZero() {
		r.Header.Set("If-Modified-Since", f.since.Add(-time.Second).UTC().Format(http.TimeFormat))
	}
}

func (f *fileDownload) read(status int, body io.Reader) error {
	switch status {
	case http.StatusNotModified, http.StatusRequestedRangeNotSatisfiable: // it is old, or has no more
		return nil
	case http.StatusOK: // from its start, whatever was asked for
		f.written = 0
	}
	_, err := io.Copy(f, body)
	return err
}

// A tempFile is created by its first write.
type tempFile struct {
	file    *os.File
	written int64
}

func (t *tempFile) Write(p []byte) (n int, err error) {
	if t.file == nil {
		t.file, err = spool.CreateUnlinked()
	}
	if err == nil {
		n, err = t.file.WriteAt(p, t.written)
		t.written += int64(n)
	}
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = finalError{fmt.Errorf("cannot keep it in %s: %w; set %s to a folder with free space, or give --since", os.TempDir(), pathErr.Err, spool.TempVariable)}
	}
	return n, err
}

func (t *tempFile) size() int64 { return t.written }

// data returns what was written, or nil.
func (t *tempFile) data() *io.SectionReader {
	if t.written == 0 {
		return nil
	}
	return io.NewSectionReader(t.file, 0, t.written)
}
