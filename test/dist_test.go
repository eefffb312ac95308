//go:build integration && unix

package test

import (
	"crypto/sha256"
	"debug/buildinfo"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"
)

var dist = program("tools/dev/dist")

// Only this machine's archive is made: the others could not be run here.
func TestDistArchiveWorksOutsideTheCheckout(t *testing.T) {
	const version = "v1.2.3-test"
	dir := t.TempDir()
	cmd := command(dist(t), "-version", version, "-out", dir, runtime.GOOS+"/"+runtime.GOARCH)
	cmd.Dir = checkout
	mustRun(t, cmd)

	name := "log2span_" + version + "_" + runtime.GOOS + "_" + runtime.GOARCH
	archive := filepath.Join(dir, name+".tar.gz")
	sums := string(readFile(t, filepath.Join(dir, "SHA256SUMS")))
	if want := fmt.Sprintf("%x  %s.tar.gz\n", sha256.Sum256(readFile(t, archive)), name); sums != want {
		t.Errorf("SHA256SUMS holds %q, want %q", sums, want)
	}

	mustRun(t, command("tar", "-xzf", archive, "-C", dir))
	for file, want := range map[string]string{
		"LICENSE":                   "Apache License",
		"THIRD_PARTY_NOTICES":       "google.golang.org/grpc",
		"completions/log2span.bash": "complete ",
		"completions/_log2span":     "#compdef log2span",
		"completions/log2span.fish": "complete -c log2span",
		"completions/log2span.ps1":  "Register-ArgumentCompleter",
	} {
		if !strings.Contains(string(readFile(t, filepath.Join(dir, name, file))), want) {
			t.Errorf("%s lacks %q", file, want)
		}
	}

	unpacked := filepath.Join(dir, name, "log2span")
	if info, err := buildinfo.ReadFile(unpacked); err != nil || !strings.Contains(info.String(), "CGO_ENABLED=0") {
		t.Errorf("the program is not static: %v\n%s", err, info)
	}
	if out, _ := mustRun(t, command(unpacked, "--version")); !strings.Contains(string(out), version) {
		t.Errorf("--version prints %q, want %s", out, version)
	}
	logs, err := filepath.Abs(samples)
	if err != nil {
		t.Fatal(err)
	}
	cmd = command(unpacked, "convert", logs, "--output", "-")
	cmd.Dir = dir
	out, _ := mustRun(t, cmd)
	sameSpans(t, readSpans(t, out), convert(t, samples))

	checkKrewManifest(t, dir, version, archive)
	checkPlugin(t, filepath.Join(dir, name))
}

func checkKrewManifest(t *testing.T, dir, version, archive string) {
	var manifest struct {
		Metadata struct{ Name string }
		Spec     struct {
			Version   string
			Platforms []struct {
				Selector         struct{ MatchLabels struct{ OS, Arch string } }
				URI, SHA256, Bin string
			}
		}
	}
	err := yaml.Unmarshal(readFile(t, filepath.Join(dir, "log2span.yaml")), &manifest)
	if err != nil || manifest.Metadata.Name != "log2span" || manifest.Spec.Version != version || len(manifest.Spec.Platforms) != 1 {
		t.Fatalf("the krew manifest is %+v: %v", manifest, err)
	}
	p := manifest.Spec.Platforms[0]
	if p.Selector.MatchLabels.OS != runtime.GOOS || p.Selector.MatchLabels.Arch != runtime.GOARCH || p.Bin != "log2span" ||
		!strings.HasSuffix(p.URI, "/"+filepath.Base(archive)) || p.SHA256 != fmt.Sprintf("%x", sha256.Sum256(readFile(t, archive))) {
		t.Errorf("the krew manifest has the platform %+v", p)
	}
}

// checkPlugin has a real kubectl run the program of an unpacked archive, and complete its flags.
func checkPlugin(t *testing.T, unpacked string) {
	folder := filepath.Join(unpacked, "completions")
	if err := os.Symlink(filepath.Join(unpacked, "log2span"), filepath.Join(folder, "kubectl-log2span")); err != nil {
		t.Fatal(err)
	}
	for args, want := range map[string]string{
		"log2span report --help":             "kubectl log2span report PATH",
		"__complete log2span report --from-": "--from-cluster",
	} {
		cmd := command("kubectl", strings.Fields(args)...)
		cmd.Env = append(cmd.Env, "PATH="+folder+":"+os.Getenv("PATH"), "HOME="+t.TempDir(), "KUBECONFIG="+os.DevNull)
		if out, _ := mustRun(t, cmd); !strings.Contains(string(out), want) {
			t.Errorf("kubectl %s prints %q, want %q in it", args, out, want)
		}
	}
}
