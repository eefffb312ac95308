//go:build integration && unix

package test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/log2span/log2span/tools/dev/otlptest"
)

const module = "github.com/log2span/log2span"

// publish commits the files of the checkout, as they are now, to a repository
// of its own with the tag v0.9.0, and returns its URL.
func publish(t *testing.T) string {
	t.Helper()
	repo := t.TempDir()
	files, _ := mustRun(t, command("git", "-C", checkout, "ls-files", "-z", "--cached", "--others", "--exclude-standard"))
	for name := range strings.SplitSeq(strings.TrimSuffix(string(files), "\x00"), "\x00") {
		if content, err := os.ReadFile(filepath.Join(checkout, name)); err == nil {
			writeFile(t, filepath.Join(repo, name), string(content))
		} else if !os.IsNotExist(err) { // deleted, but not yet in a commit
			t.Fatal(err)
		}
	}
	for _, args := range []string{"init -q", "add -A", "commit -q -m test", "tag v0.9.0"} {
		cmd := command("git", strings.Fields("-c user.name=test -c user.email=test@example.com "+args)...)
		cmd.Dir, cmd.Env = repo, append(cmd.Env, "GIT_CONFIG_GLOBAL="+os.DevNull)
		mustRun(t, cmd)
	}
	return "file://" + repo
}

// A newcomer has a go command that finds the module at a git URL, and a module
// cache without it.
type newcomer struct {
	t   *testing.T
	env []string
}

func newNewcomer(t *testing.T, url string) newcomer {
	setting := func(name string) string {
		out, _ := mustRun(t, command("go", "env", name))
		return strings.TrimSpace(string(out))
	}
	return newcomer{t, []string{
		"CGO_ENABLED=0", "GOWORK=off", "GOPRIVATE=" + module,
		// A version made up here must not stay in the real cache, which serves the dependencies.
		"GOMODCACHE=" + t.TempDir(), "GOFLAGS=" + setting("GOFLAGS") + " -modcacherw -trimpath",
		"GOPROXY=file://" + setting("GOMODCACHE") + "/cache/download," + setting("GOPROXY"),
		"GOSUMDB=off", // that cache has verified them, and the test needs no other server
		"GIT_ALLOW_PROTOCOL=file", "GIT_CONFIG_COUNT=1",
		"GIT_CONFIG_KEY_0=url." + url + ".insteadOf", "GIT_CONFIG_VALUE_0=https://" + module,
	}}
}

func (n newcomer) run(dir, name string, args ...string) []byte {
	n.t.Helper()
	cmd := command(name, args...)
	cmd.Dir, cmd.Env = dir, append(append(cmd.Env, n.env...), "GOBIN="+dir)
	out, _ := mustRun(n.t, cmd)
	return out
}

func TestUseFromOutsideTheCheckout(t *testing.T) {
	url := publish(t)
	env := newNewcomer(t, url).env
	sample, err := filepath.Abs(samples + "/apiserver-2026-04-28.log")
	if err != nil {
		t.Fatal(err)
	}
	converts := func(user newcomer, program string) {
		user.t.Helper()
		sameSpans(user.t, readSpans(user.t, user.run(user.t.TempDir(), program, "convert", sample, "--output", "-")), convert(user.t, sample))
	}

	// With a version, go install refuses a module that has a replace.
	t.Run("go install from a git URL", func(t *testing.T) {
		user, dir := newcomer{t, env}, t.TempDir()
		user.run(dir, "go", "install", module+"/cmd/log2span@v0.9.0")
		if version := user.run(dir, "./log2span", "--version"); !strings.Contains(string(version), "v0.9.0") {
			t.Errorf("--version prints %q, want v0.9.0", version)
		}
		converts(user, filepath.Join(dir, "log2span"))
	})

	t.Run("go install from a clone", func(t *testing.T) {
		user, dir := newcomer{t, env}, t.TempDir()
		user.run(dir, "git", "clone", "-q", url, "clone")
		user.run(dir, "go", "install", "-C", "clone", "./cmd/log2span")
		if err := os.RemoveAll(filepath.Join(dir, "clone")); err != nil {
			t.Fatal(err)
		}
		converts(user, filepath.Join(dir, "log2span"))
	})

	t.Run("a program of another module", func(t *testing.T) {
		user, dir := newcomer{t, env}, t.TempDir()
		writeFile(t, filepath.Join(dir, "main.go"), string(readFile(t, "testdata/library/main.go")))
		writeFile(t, filepath.Join(dir, "go.mod"), "module example.com/own\n\ngo 1.26.0\n\nrequire "+module+" v0.9.0\n")
		user.run(dir, "go", "build", "-mod=mod", "-o", "own", ".")
		testdata := filepath.Dir(filepath.Dir(sample))
		user.run(dir, "tar", "-czf", "logs.tgz", "-C", testdata, "faults/follower-restart")
		for _, logs := range []string{filepath.Dir(sample), filepath.Join(dir, "logs.tgz"), filepath.Join(testdata, "ha/k8s-1.30-v3")} {
			backend := otlptest.Start(t, otlptest.Config{})
			user.run(dir, "./own", logs, backend.URL)
			want, _ := log2span(t, "convert", logs, "--output", "-")
			otlptest.Same(t, backend.Spans(), otlptest.ParseJSON(t, want))
		}
	})
}
