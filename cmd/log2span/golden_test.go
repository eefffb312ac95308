package main

import (
	"bytes"
	"compress/gzip"
	"flag"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

var update = flag.Bool("update", false, "rewrite the golden files")

// The goldens pin every output. After a change that is meant, run
// "go test ./cmd/log2span -run Golden -update" and read the diff.
func TestGolden(t *testing.T) {
	t.Chdir("../../testdata")
	t.Setenv("COLUMNS", "120")
	inputs := map[string][]string{"samples": {"samples"}}
	recordings, _ := filepath.Glob("truth/k8s-*")
	for _, dir := range recordings {
		inputs[filepath.Base(dir)] = []string{dir + "/apiserver.log.gz", dir + "/etcd.log.gz"}
	}
	for name, paths := range inputs {
		for file, command := range map[string][]string{
			"spans.jsonl.gz": {"convert", "--output", "-"},
			"report.txt":     {"report"},
			"report.json":    {"report", "--json"},
			"show.txt":       {"show", "--top", "8"},
		} {
			t.Run(name+"/"+file, func(t *testing.T) {
				got := execute(t, nil, append(command, paths...)...).want(t, exitOK).stdout
				// A span to a line keeps a difference readable.
				checkGolden(t, filepath.Join("golden", name, file), strings.ReplaceAll(got, `"status":{}},`, `"status":{}},`+"\n"))
			})
		}
	}
}

func checkGolden(t *testing.T, path, got string) {
	t.Helper()
	if *update {
		writeGolden(t, path, got)
	}
	want := readFile(t, path)
	if strings.HasSuffix(path, ".gz") {
		want = gunzip(t, want)
	}
	gotLines, wantLines := strings.Split(got+"\n(end)", "\n"), strings.Split(want+"\n(end)", "\n")
	for i := range min(len(gotLines), len(wantLines)) {
		if gotLines[i] != wantLines[i] {
			t.Fatalf("%s:%d differs:\n got %s\nwant %s", path, i+1, gotLines[i], wantLines[i])
		}
	}
}

func writeGolden(t *testing.T, path, text string) {
	t.Helper()
	data := []byte(text)
	if strings.HasSuffix(path, ".gz") {
		var packed bytes.Buffer
		w := gzip.NewWriter(&packed)
		_, _ = w.Write(data) // a Buffer cannot fail
		_ = w.Close()
		data = packed.Bytes()
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, data, 0o644); err != nil {
		t.Fatal(err)
	}
}

func gunzip(t *testing.T, packed string) string {
	t.Helper()
	r, err := gzip.NewReader(strings.NewReader(packed))
	if err != nil {
		t.Fatal(err)
	}
	text, err := io.ReadAll(r)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}
