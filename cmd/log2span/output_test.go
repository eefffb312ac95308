package main

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/log2span/log2span/tools/dev/logtest"
)

func TestNoOutputReplacesAnInput(t *testing.T) {
	t.Chdir(t.TempDir())
	log := logtest.New(t, "logs/a/etcd.log")
	text := logtest.EtcdTrace(1, time.Unix(1_800_000_000, 0))
	log.Write(text)
	rotated := log.Rotate()
	log.Write(text)
	for _, err := range []error{
		os.Mkdir("links", 0o755), os.Symlink("../logs/a/etcd.log", "links/etcd.log"), os.Symlink("logs/a", "folder"), os.Link(log.Path, "hard"),
	} {
		if err != nil {
			t.Fatal(err)
		}
	}
	commands := [][]string{{"convert", "--output"}, {"report", "--html"}, {"follow", "--state", "state", "--output"}}
	for _, command := range commands {
		for _, input := range []string{"logs/a/{etcd,apiserver}.log", "logs/**/*.log", "links", "folder", "logs"} {
			for _, output := range []string{log.Path, "links/etcd.log", "folder/etcd.log", "hard"} {
				execute(t, nil, append(command, output, input)...).want(t, exitUsage, filepath.Base(output))
			}
		}
		execute(t, nil, append(command, rotated, "logs")...).want(t, exitUsage)
	}
	if readFile(t, log.Path) != text || readFile(t, rotated) != text {
		t.Error("an input was changed")
	}
}

func TestUTF16WithoutAMarkIsNamed(t *testing.T) {
	path := filepath.Join(t.TempDir(), "etcd.log")
	for _, c := range logtest.EtcdTrace(1, time.Unix(1_800_000_000, 0)) {
		logtest.Append(t, path, string(c)+"\x00")
	}
	toStdout(t, path).want(t, exitFailure, "full of NUL bytes, so likely UTF-16")
}
