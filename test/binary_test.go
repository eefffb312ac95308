//go:build integration

// Package test checks the built program against real servers, as a user runs it.
// "make integration" runs these tests, and .ci/run installs what they need.
package test

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"
)

const (
	checkout = ".."
	samples  = checkout + "/testdata/samples"
)

// binDir holds the programs built for this run.
var binDir string

// atExit stops what the tests share.
var atExit []func()

func TestMain(m *testing.M) {
	var err error
	if binDir, err = os.MkdirTemp("", "log2span-test-"); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	defer func() { _ = os.RemoveAll(binDir) }()
	m.Run()
	for _, stop := range atExit {
		stop()
	}
}

// program returns a function that builds the main package in the folder pkg of
// the checkout, the first time it is called, and gives the program's path.
func program(pkg string) func(testing.TB) string {
	build := sync.OnceValues(func() (string, error) {
		cmd := exec.Command("go", "build", "-o", binDir, "./"+pkg)
		cmd.Dir = checkout
		cmd.Env = append(os.Environ(), "CGO_ENABLED=0")
		if out, err := cmd.CombinedOutput(); err != nil {
			return "", fmt.Errorf("build %s: %w\n%s", pkg, err, out)
		}
		return filepath.Join(binDir, exe(filepath.Base(pkg))), nil
	})
	return func(t testing.TB) string {
		t.Helper()
		path, err := build()
		if err != nil {
			t.Fatal(err)
		}
		return path
	}
}

// binary returns the path of a log2span built from this checkout.
var binary = program("cmd/log2span")

func exe(name string) string {
	if runtime.GOOS == "windows" {
		return name + ".exe"
	}
	return name
}

// command is exec.Command, less the OTEL_* variables of whoever runs the tests.
func command(name string, args ...string) *exec.Cmd {
	cmd := exec.Command(name, args...)
	cmd.Env = slices.DeleteFunc(os.Environ(), func(v string) bool { return strings.HasPrefix(v, "OTEL_") })
	return cmd
}

// mustRun runs cmd, and ends the test unless it exits with 0.
func mustRun(t testing.TB, cmd *exec.Cmd) (stdout, stderr []byte) {
	t.Helper()
	var out, errOut bytes.Buffer
	cmd.Stdout, cmd.Stderr = &out, &errOut
	if err := cmd.Run(); err != nil {
		t.Fatalf("%s: %v\n%s", cmd, err, &errOut)
	}
	return out.Bytes(), errOut.Bytes()
}

// log2span runs the built program, which must exit with 0.
func log2span(t testing.TB, args ...string) (stdout, stderr []byte) {
	t.Helper()
	return mustRun(t, command(binary(t), args...))
}

// convert returns the spans that "log2span convert --output -" gives for args.
func convert(t testing.TB, args ...string) []span {
	t.Helper()
	out, _ := log2span(t, append([]string{"convert", "--output", "-"}, args...)...)
	return readSpans(t, out)
}

func readFile(t testing.TB, path string) []byte {
	t.Helper()
	content, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return content
}

func writeFile(t testing.TB, path, content string) {
	t.Helper()
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(content), 0o644)); err != nil {
		t.Fatal(err)
	}
}
