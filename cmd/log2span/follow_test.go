package main

import (
	"bytes"
	"context"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/log2span/log2span/internal/follow/state"
	"github.com/log2span/log2span/tools/dev/logtest"
	"github.com/log2span/log2span/tools/dev/otlptest"
)

// followOnce runs follow with the signal already sent, so that it only drains the logs.
func followOnce(t *testing.T, args ...string) outcome {
	t.Helper()
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	var stdout, stderr bytes.Buffer
	code := run(ctx, append([]string{"follow"}, args...), strings.NewReader(""), &stdout, &lockedWriter{w: &stderr})
	return outcome{code, stdout.String(), stderr.String()}
}

func TestFollowGivesWhatConvertGives(t *testing.T) {
	t.Setenv("LOG2SPAN_REDACT_KEY", "shared")
	for _, flags := range [][]string{nil, {"--redact", "--timezone=+08:00", "--min-duration=600ms", "--resource=k8s.cluster.name=a"}} {
		receiver := otlptest.Start(t, otlptest.Config{})
		converted := execute(t, nil, append([]string{"convert", samples, "-o", "-"}, flags...)...).want(t, exitOK)
		args := append(append(receiver.Flags(), samples, "--state", t.TempDir()), flags...)
		followOnce(t, args...).want(t, exitOK, "following ", "spans delivered")
		followOnce(t, args...).want(t, exitOK, "resuming ", "stopped: 0 spans")
		otlptest.Same(t, receiver.Spans(), otlptest.ParseJSON(t, []byte(converted.stdout)))
	}
}

func TestFollowAppendsToItsOutput(t *testing.T) {
	dir := t.TempDir()
	output := filepath.Join(dir, "spans.jsonl")
	for name, from := range map[string]string{"a.log": etcdLog, "b.log": apiserverLog} {
		text, err := os.ReadFile(from)
		if err != nil {
			t.Fatal(err)
		}
		logtest.Append(t, filepath.Join(dir, name), string(text))
		followOnce(t, filepath.Join(dir, "*.log"), "--state", filepath.Join(dir, "state"), "-o", output).want(t, exitOK, "written to")
	}
	got, err := os.ReadFile(output)
	if err != nil {
		t.Fatal(err)
	}
	converted := execute(t, nil, "convert", etcdLog, apiserverLog, "-o", "-").want(t, exitOK)
	otlptest.Same(t, otlptest.ParseJSON(t, got), otlptest.ParseJSON(t, []byte(converted.stdout)))
}

func TestFollowRefusals(t *testing.T) {
	dir, locked := t.TempDir(), t.TempDir()
	store, err := state.Open(locked)
	if err != nil {
		t.Fatal(err)
	}
	defer store.Close()
	taken, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer taken.Close()
	for _, c := range []struct {
		code int
		text string
		args []string
	}{
		{exitUsage, "no input", []string{"--state", dir}},
		{exitUsage, "--state is required", []string{etcdLog}},
		{exitUsage, "convert -", []string{"-", "--state", dir}},
		{exitUsage, "not a valid pattern", []string{"a[", "--state", dir}},
		{exitUsage, "want start or end", []string{etcdLog, "--state", dir, "--from", "now"}},
		{exitUsage, "--listen", []string{etcdLog, "--state", dir, "--listen", "9464"}},
		{exitUsage, "among the logs", []string{filepath.Join(dir, "*"), "--state", dir, "-o", filepath.Join(dir, "out")}},
		{exitFailure, "--listen", []string{etcdLog, "--state", dir, "--listen", taken.Addr().String()}},
		{exitFailure, "is locked", []string{etcdLog, "--state", locked}},
		{exitFailure, "state folder", []string{etcdLog, "--state", etcdLog}},
	} {
		followOnce(t, append([]string{"-o", "-"}, c.args...)...).want(t, c.code, c.text)
	}
}
