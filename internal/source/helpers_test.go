package source

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"context"
	"hash/crc32"
	"io"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
)

func must[T any](v T, err error) T {
	check(err)
	return v
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

func gz(s string) string {
	var b strings.Builder
	w := gzip.NewWriter(&b)
	must(io.WriteString(w, s))
	check(w.Close())
	return b.String()
}

var zstdEncoder = must(zstd.NewWriter(nil, zstd.WithEncoderConcurrency(1), zstd.WithWindowSize(1<<20)))

func zst(s string) string { return string(zstdEncoder.EncodeAll([]byte(s), nil)) }

func fixture(name string) string { return string(must(os.ReadFile(filepath.Join("testdata", name)))) }

// tarOf and the zips take names and contents in turn.
func tarOf(files ...string) string {
	var b strings.Builder
	w := tar.NewWriter(&b)
	for f := range slices.Chunk(files, 2) {
		check(w.WriteHeader(&tar.Header{Name: f[0], Size: int64(len(f[1])), Mode: 0o600}))
		must(io.WriteString(w, f[1]))
	}
	check(w.Close())
	return b.String()
}

func zipWith(create func(w *zip.Writer, name, data string) (io.Writer, error)) func(...string) string {
	return func(files ...string) string {
		var b strings.Builder
		w := zip.NewWriter(&b)
		for f := range slices.Chunk(files, 2) {
			must(io.WriteString(must(create(w, f[0], f[1])), f[1]))
		}
		check(w.Close())
		return b.String()
	}
}

var (
	zipOf     = zipWith(func(w *zip.Writer, name, _ string) (io.Writer, error) { return w.Create(name) })
	storedZip = zipWith(func(w *zip.Writer, name, _ string) (io.Writer, error) {
		return w.CreateHeader(&zip.FileHeader{Name: name})
	})
	// sizedZip has sizes in its local headers, and no descriptors.
	sizedZip = zipWith(func(w *zip.Writer, name, data string) (io.Writer, error) {
		n := uint64(len(data))
		return w.CreateRaw(&zip.FileHeader{Name: name, CRC32: crc32.ChecksumIEEE([]byte(data)), CompressedSize64: n, UncompressedSize64: n})
	})
)

// noise returns lines that do not compress well.
func noise(seed uint64, size int) string {
	r := rand.New(rand.NewPCG(seed, 0))
	b := make([]byte, size)
	for i := range b {
		b[i] = byte('0' + r.IntN(64))
		if i%80 == 79 {
			b[i] = '\n'
		}
	}
	return string(b)
}

// A recording is a Consumer that keeps everything.
type recording struct {
	logs                        []*recordedLog
	passedOver, failed, notices []string
}

type recordedLog struct {
	LogInfo
	pieces          []string
	text            bytes.Buffer
	closed, dropped bool
}

func (r *recording) Open(info LogInfo) Log {
	r.logs = append(r.logs, &recordedLog{LogInfo: info})
	return r.logs[len(r.logs)-1]
}

func (r *recording) PassOver(name string, why Reason) {
	r.passedOver = append(r.passedOver, filepath.ToSlash(name)+": "+why.Text)
}

func (r *recording) Fail(name string, err error) {
	r.failed = append(r.failed, filepath.ToSlash(name)+": "+err.Error())
}

func (r *recording) Notice(name, text string) { r.notices = append(r.notices, name+": "+text) }

func (l *recordedLog) Piece(name string, r io.Reader) error {
	if l.closed {
		panic("a piece after Close")
	}
	l.pieces = append(l.pieces, name)
	_, err := l.text.ReadFrom(r)
	return err
}

func (l *recordedLog) Close() {
	if l.closed {
		panic("closed twice")
	}
	l.closed = true
}

func (l *recordedLog) Drop() {
	if !l.closed || !l.Member {
		panic("dropped an open log, or one that may have been merged")
	}
	l.dropped = true
}

// texts returns the logs that were kept, by name.
func (r *recording) texts() map[string]string {
	texts := map[string]string{}
	for _, l := range r.logs {
		if !l.closed {
			panic(l.Name + " was not closed")
		}
		if !l.dropped {
			texts[filepath.ToSlash(l.Name)] += l.text.String()
		}
	}
	return texts
}

func (r *recording) expect(t *testing.T, want map[string]string, failures ...string) {
	t.Helper()
	if got := r.texts(); !maps.Equal(got, want) {
		t.Errorf("logs = %.80q\nwant   %.80q", got, want)
	}
	if !slices.EqualFunc(r.failed, failures, strings.HasPrefix) {
		t.Errorf("failures = %q, want %q", r.failed, failures)
	}
}

func readAll(l limits, stdin io.Reader, paths ...string) *recording {
	r := &recording{}
	for _, in := range Plan(context.Background(), paths, stdin, r.Fail) {
		in.readWithin(context.Background(), r, l)
	}
	return r
}

// inFolder makes the files, names and contents in turn, in a new working directory.
func inFolder(t *testing.T, files ...string) {
	t.Chdir(t.TempDir())
	for f := range slices.Chunk(files, 2) {
		check(os.MkdirAll(filepath.Dir(f[0]), 0o700))
		check(os.WriteFile(f[0], []byte(f[1]), 0o600))
	}
}

// readSeekable reads data as it would a file named stdin.
func readSeekable(l limits, data string) *recording {
	in := &Input{Name: Stdin, Size: int64(len(data)), files: []file{{
		name: Stdin, named: true,
		seekable: func() (*io.SectionReader, io.Closer, error) {
			return io.NewSectionReader(strings.NewReader(data), 0, int64(len(data))), io.NopCloser(nil), nil
		},
	}}}
	r := &recording{}
	in.readWithin(context.Background(), r, l)
	return r
}

func readPiped(l limits, data string) *recording { return readAll(l, strings.NewReader(data), "-") }

func bothWays(t *testing.T, l limits, data string, verify func(*testing.T, *recording)) {
	t.Helper()
	t.Run("file", func(t *testing.T) { verify(t, readSeekable(l, data)) })
	t.Run("pipe", func(t *testing.T) { verify(t, readPiped(l, data)) })
}
