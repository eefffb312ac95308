package fetch

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/log2span/log2span/converter"
	"github.com/log2span/log2span/internal/kube"
	"github.com/log2span/log2span/internal/source/rotation"
)

const podLogs = "/var/log/pods"

// patterns are where a control plane's logs can be on a node.
var patterns = slices.Concat(kube.LogPatterns, kube.FurtherLogPatterns)

// A disk is a node's files, on this machine or behind nodes/proxy. What is not there gives [fs.ErrNotExist].
type disk interface {
	// list returns the names in a folder. Those of folders end in a slash.
	list(ctx context.Context, folder string) ([]string, error)
	// open returns what a file holds now, or nil if it has not changed since [Config.Since].
	// It can return the start of a file beside an error.
	open(ctx context.Context, file string) (*io.SectionReader, error)
}

// A fileReader takes the logs of one node from its files.
type fileReader struct {
	*collection
	disk disk
	node string

	// listed has the folders that wildcards were matched in, and seen the logs that were found, by their live file.
	listed    map[string][]string
	seen      map[string]bool
	auditLogs int
}

func newFileReader(c *collection, d disk, node string) *fileReader {
	return &fileReader{collection: c, disk: d, node: node, listed: map[string][]string{}, seen: map[string]bool{}}
}

// read takes every log whose live file matches one of the patterns, with its rotations.
func (r *fileReader) read(ctx context.Context, patterns []string) {
	for _, pattern := range patterns {
		for _, folder := range r.folders(ctx, "/", strings.Split(path.Dir(pattern), "/")[1:]) {
			r.readFolder(ctx, folder, path.Base(pattern))
		}
	}
}

// hasLogOf reports whether a file of a container's was found.
func (r *fileReader) hasLogOf(c container) bool {
	for log := range r.seen {
		if s := converter.SourceOfPath(log); s.Pod == c.pod && s.Container == c.name {
			return true
		}
	}
	return false
}

// folders returns those below a folder that match the parts of a pattern. They need not exist.
func (r *fileReader) folders(ctx context.Context, folder string, parts []string) (found []string) {
	const maxDepth = 8
	switch {
	case len(parts) == 0:
		return []string{folder}
	case !strings.Contains(parts[0], "*"):
		return r.folders(ctx, path.Join(folder, parts[0]), parts[1:])
	case parts[0] == "**":
		found = r.folders(ctx, folder, parts[1:])
	}
	if _, known := r.listed[folder]; !known {
		r.listed[folder] = r.list(ctx, folder)
	}
	for _, name := range r.listed[folder] {
		name, isFolder := strings.CutSuffix(name, "/") // a link to one is not marked
		if parts[0] != "**" && matches(parts[0], name) {
			found = append(found, r.folders(ctx, path.Join(folder, name), parts[1:])...)
		} else if parts[0] == "**" && isFolder && strings.Count(folder, "/") < maxDepth {
			found = append(found, r.folders(ctx, path.Join(folder, name), parts)...)
		}
	}
	return found
}

func matches(pattern, name string) bool {
	matched, _ := path.Match(pattern, name) // a malformed pattern matches nothing
	return matched
}

func (r *fileReader) list(ctx context.Context, folder string) []string {
	names, err := r.disk.list(ctx, folder)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		r.fail(r.node, folder, err)
	}
	return names
}

// pieces lists the files in a folder that belong to new logs whose live file matches a pattern.
func (r *fileReader) pieces(ctx context.Context, folder, pattern string) []string {
	return rotation.OldestFirst(slices.DeleteFunc(r.list(ctx, folder), func(name string) bool {
		live := rotation.Of(name).Log
		return !matches(pattern, live) || r.seen[path.Join(folder, live)]
	}))
}

func isLive(name string) bool { return rotation.Of(name).Log == name }

// A piece is the outcome of opening a file.
type piece struct {
	data *io.SectionReader
	err  error
}

// openLive opens the live files of a folder, and returns the names of all pieces as they were
// at that time. A rotation meanwhile would lose lines or give them twice, so then it begins again.
func (r *fileReader) openLive(ctx context.Context, folder, pattern string) (names []string, live map[string]piece) {
	const maxRounds = 4
	names, live = r.pieces(ctx, folder, pattern), map[string]piece{}
	for round := 0; round < maxRounds && len(names) > 0; round++ {
		known := map[rotation.Piece]bool{}
		for _, name := range names {
			known[rotation.Of(name)] = true
			if isLive(name) {
				data, err := r.disk.open(ctx, path.Join(folder, name))
				live[name] = piece{data, err}
			}
		}
		after := r.pieces(ctx, folder, pattern)
		if !slices.ContainsFunc(after, func(name string) bool { return !known[rotation.Of(name)] }) {
			return names, live
		}
		names = after
	}
	for _, name := range names {
		if isLive(name) {
			live[name] = piece{err: errors.New("it is rotated faster than it can be read")}
		}
	}
	return names, live
}

func (r *fileReader) readFolder(ctx context.Context, folder, pattern string) {
	names, live := r.openLive(ctx, folder, pattern)
	numbers := map[string]int{} // of the audit logs
	for _, name := range names {
		p, opened := live[name]
		if !opened {
			p.data, p.err = r.disk.open(ctx, path.Join(folder, name))
		}
		if !opened && errors.Is(p.err, fs.ErrNotExist) { // it may have been compressed since it was listed
			if data, err := r.disk.open(ctx, path.Join(folder, name+".gz")); !errors.Is(err, fs.ErrNotExist) {
				name, p = name+".gz", piece{data, err}
			}
		}
		file, log := path.Join(folder, name), rotation.Of(name).Log
		if p.err != nil {
			r.fail(r.node, file, p.err)
		}
		if opened && p.data != nil {
			p.data = wholeLines(p.data)
		}
		r.seen[path.Join(folder, log)] = true
		if below, ofPod := strings.CutPrefix(file, podLogs); ofPod {
			r.add("pods"+below, p.data)
			continue
		}
		if numbers[log] == 0 {
			r.auditLogs++
			numbers[log] = r.auditLogs
		}
		r.add(r.auditPath(numbers[log], log, name), p.data)
	}
}

// auditPath names a piece of the node's nth audit log so that the name tells the node and keeps the rotation.
func (r *fileReader) auditPath(n int, log, name string) string {
	server := kube.APIServer
	if n > 1 {
		server = fmt.Sprint(server, "-", n)
	}
	suffix := strings.TrimPrefix(name, strings.TrimSuffix(log, path.Ext(log)))
	return path.Join("audit_logs", server, r.node+"-audit"+suffix)
}

// wholeLines leaves out a last line that is still being written.
func wholeLines(data *io.SectionReader) *io.SectionReader {
	tail := make([]byte, min(data.Size(), 64<<10))
	start := data.Size() - int64(len(tail))
	n, _ := data.ReadAt(tail, start) // whoever reads the log meets any error too
	return io.NewSectionReader(data, 0, start+int64(cmp.Or(bytes.LastIndexByte(tail[:n], '\n')+1, len(tail))))
}
