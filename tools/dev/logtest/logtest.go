// Package logtest writes and rotates logs for tests, as a container runtime
// and the kubelet do.
package logtest

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"
)

// A Log is a live file and its rotations. Any failure ends the test.
type Log struct {
	Path string
	// Keep is how many rotated files are kept; 0 keeps all.
	Keep int

	tb      testing.TB
	rotated []string // oldest first, without .gz
	count   int
}

// New creates an empty log and its folders.
func New(tb testing.TB, path string) *Log {
	tb.Helper()
	l := &Log{Path: path, tb: tb}
	l.must(os.MkdirAll(filepath.Dir(path), 0o755))
	l.Write("")
	return l
}

// PodPath returns where the kubelet keeps the log of a static pod on the node cp1.
func PodPath(root, component string, restarts int) string {
	pod := "kube-system_" + component + "-cp1_0123456789abcdef0123456789abcdef"
	return filepath.Join(root, "pods", pod, component, fmt.Sprint(restarts, ".log"))
}

func (l *Log) must(err error) {
	l.tb.Helper()
	if err != nil {
		l.tb.Fatal(err)
	}
}

// Write appends to the live file.
func (l *Log) Write(text string) {
	l.tb.Helper()
	Append(l.tb, l.Path, text)
}

// Append appends to a file, which it creates if need be.
func Append(tb testing.TB, path, text string) {
	tb.Helper()
	f, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o644)
	if err != nil {
		tb.Fatal(err)
	}
	if _, err := f.WriteString(text); err != nil {
		tb.Fatal(err)
	}
	if err := f.Close(); err != nil {
		tb.Fatal(err)
	}
}

// Rotate takes the kubelet's steps: delete the oldest files, compress the last
// rotated one through a .tmp, rename the live file and open a new one. It
// returns the renamed file's path.
func (l *Log) Rotate() string {
	l.tb.Helper()
	for l.Keep > 0 && len(l.rotated) >= l.Keep {
		l.must(os.RemoveAll(l.rotated[0]))
		l.must(os.RemoveAll(l.rotated[0] + ".gz"))
		l.rotated = l.rotated[1:]
	}
	if n := len(l.rotated); n > 0 {
		plain := l.rotated[n-1]
		text, err := os.ReadFile(plain)
		l.must(err)
		l.must(os.WriteFile(plain+".tmp", Gzip(text), 0o644))
		l.must(os.Rename(plain+".tmp", plain+".gz"))
		l.must(os.Remove(plain))
	}
	l.count++
	name := l.Path + time.Date(2026, 1, 1, 0, 0, l.count, 0, time.UTC).Format(".20060102-150405")
	l.must(os.Rename(l.Path, name))
	l.rotated = append(l.rotated, name)
	l.Write("")
	return name
}

// Gzip compresses text.
func Gzip(text []byte) []byte {
	var packed bytes.Buffer
	w := gzip.NewWriter(&packed)
	_, _ = w.Write(text) // a Buffer cannot fail
	_ = w.Close()
	return packed.Bytes()
}

// CRI returns a line, given without its newline, as a runtime writes it: in
// fragments of at most size bytes.
func CRI(at time.Time, line string, size int) (records []string) {
	stamp := at.UTC().Format(time.RFC3339Nano)
	for ; len(line) > size; line = line[size:] {
		records = append(records, stamp+" stderr P "+line[:size]+"\n")
	}
	return append(records, stamp+" stderr F "+line+"\n")
}

// EtcdTrace returns the line of a read of 150 ms that has that number and ends at that time.
func EtcdTrace(number int, end time.Time) string {
	const took, layout = 150 * time.Millisecond, "2006-01-02T15:04:05.000000Z"
	from, to := end.Add(-took).UTC().Format(layout), end.UTC().Format(layout)
	return fmt.Sprintf(`{"level":"info","ts":%q,"caller":"traceutil/trace.go:171","msg":"trace[%d] range",`+
		`"detail":"{range_begin:/registry/pods/default/p%d; range_end:; response_count:1; response_revision:7; }",`+
		`"duration":"150ms","start":%q,"end":%q,"steps":["trace[%d] 'range keys from bolt db'  (duration: 149.9ms)"],"step_count":1}`+"\n",
		to, number, number, from, to, number)
}
