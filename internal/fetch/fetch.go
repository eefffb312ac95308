// Package fetch gets a control plane's logs, through its apiserver or from the
// node that it runs on, and lays them out as the files of an archive:
//
//	pods/NAMESPACE_POD_UID/CONTAINER/0.log      as the kubelet keeps them
//	audit_logs/kube-apiserver/NODE-audit.log    as a must-gather does
//	journal/NODE.log
//	log2span-collect.log                        what is missing, and why
//
// The commands read those files and "collect" packs them, so the two cannot
// differ. This is the only package that may import client-go.
package fetch

import (
	"archive/tar"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/klauspost/compress/zstd"

	"github.com/log2span/log2span/internal/source"
	"github.com/log2span/log2span/internal/text"
	"github.com/log2span/log2span/internal/text/progress"
)

// DefaultTimeout is the usual [Config.Timeout]. Before it gives a log, the apiserver reads the pod
// and the node from etcd, and under a slow disk each read can take over 7 s.
const DefaultTimeout = 20 * time.Second

// NotRedacted is the warning that goes with an archive.
const NotRedacted = "These logs are not redacted: they name users, addresses and objects, and an audit log can hold whole objects."

// Config says where the logs are, and which are wanted.
type Config struct {
	// Kubeconfig and Context mean what they do to kubectl.
	Kubeconfig, Context string
	// Timeout is how long the apiserver may be silent during a request.
	Timeout time.Duration
	// Root is where the node's file system is.
	Root string
	// Since, unless it is zero, spares fetching what was logged before it. Some of that may still come.
	Since time.Time
	// Stderr gets the progress.
	Stderr io.Writer
}

// Logs is what was fetched. Its files are open, and have no name on disk that a crash could leave behind.
type Logs struct {
	source.Fetched
	// Missing says which logs could not be fetched, and Limited which were out of reach. Each is a sentence.
	Missing, Limited []string
}

// A collection gathers Logs from several goroutines.
type collection struct {
	mu    sync.Mutex
	logs  Logs
	bytes atomic.Int64
}

func (c *collection) add(path string, data *io.SectionReader) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if data != nil && data.Size() > 0 {
		c.logs.Files = append(c.logs.Files, source.FetchedFile{Path: path, Data: data})
	}
}

// fail notes that a log of a node is missing, in whole or in part.
func (c *collection) fail(node, log string, err error) {
	if _, down := errors.AsType[nodeDown](err); down {
		c.note(&c.logs.Missing, "Logs of %s are missing: %v.", node, err)
	} else {
		c.note(&c.logs.Missing, "On %s, %s could not be read in full: %v.", node, log, err)
	}
}

func (c *collection) limit(format string, args ...any) { c.note(&c.logs.Limited, format, args...) }

func (c *collection) note(notes *[]string, format string, args ...any) {
	c.mu.Lock()
	defer c.mu.Unlock()
	*notes = append(*notes, text.Safe(oneLine(fmt.Sprintf(format, args...))))
}

func oneLine(s string) string { return strings.Join(strings.Fields(s), " ") }

// showProgress keeps a count of bytes on a terminal until stop is called.
func (c *collection) showProgress(stderr io.Writer) (stop func()) {
	return progress.New(stderr).Watch(func() progress.Status { return progress.Status{Done: c.bytes.Load()} })
}

// finish returns the logs in an order that does not depend on timing. If there are none, the
// error is the first failure or, with no failure, the message ifEmpty.
func (c *collection) finish(ctx context.Context, name, ifEmpty string) (*Logs, error) {
	logs := &c.logs
	logs.Name = name
	logs.Missing = slices.Compact(slices.Sorted(slices.Values(logs.Missing)))
	logs.Limited = slices.Compact(slices.Sorted(slices.Values(logs.Limited)))
	switch {
	case ctx.Err() != nil:
		return nil, ctx.Err()
	case len(logs.Files) == 0 && len(logs.Missing) > 0:
		return nil, errors.New("no log could be read. " + logs.Missing[0])
	case len(logs.Files) == 0:
		return nil, errors.New(ifEmpty)
	}
	slices.SortFunc(logs.Files, func(a, b source.FetchedFile) int { return cmp.Compare(a.Path, b.Path) })
	notes := NotRedacted + "\n"
	for _, note := range logs.Missing {
		notes += source.NoteMissing + note + "\n"
	}
	for _, note := range logs.Limited {
		notes += source.NoteLimited + note + "\n"
	}
	c.add(source.NotesFile, io.NewSectionReader(strings.NewReader(notes), 0, int64(len(notes))))
	return logs, nil
}

// WriteArchive writes the logs as a .tar.zst, whose files unpack for their owner alone.
func (l *Logs) WriteArchive(ctx context.Context, w io.Writer) error {
	packed, err := zstd.NewWriter(w, zstd.WithEncoderConcurrency(2))
	if err != nil {
		return err
	}
	defer packed.Close()
	archive, now := tar.NewWriter(packed), time.Now().Truncate(time.Second)
	for _, file := range slices.Concat(l.Logs()...) {
		size := file.Data.Size()
		if err := archive.WriteHeader(&tar.Header{Name: file.Path, Mode: 0o600, Size: size, ModTime: now}); err != nil {
			return err
		}
		if _, err := io.CopyN(archive, io.NewSectionReader(file.Data, 0, size), size); err != nil {
			return fmt.Errorf("%s: %w", file.Path, err)
		}
		if err := ctx.Err(); err != nil {
			return err
		}
	}
	return errors.Join(archive.Close(), packed.Close())
}
