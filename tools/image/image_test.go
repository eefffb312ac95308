//go:build integration && linux

package main

import (
	"archive/tar"
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/layout"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// contents returns the mode and the hash of each file in a tar file.
func contents(r io.Reader) map[string]string {
	files := map[string]string{}
	for archive := tar.NewReader(r); ; {
		header, err := archive.Next()
		if err == io.EOF {
			return files
		}
		if name := filepath.Clean(must(header, err).Name); name != "." {
			files[name] = fmt.Sprintf("%o %x", header.Mode, sha256.Sum256(must(io.ReadAll(archive))))
		}
	}
}

// byDockerfile runs the Dockerfile's commands on this machine, and returns the files and the settings of its last stage.
func byDockerfile(t *testing.T, arch string) (files map[string]string, config v1.Config) {
	dir, last := t.TempDir(), false
	for line := range strings.Lines(strings.ReplaceAll(string(must(os.ReadFile("../../deploy/Dockerfile"))), "\\\n", "")) {
		switch verb, rest, _ := strings.Cut(strings.TrimSpace(line), " "); {
		case verb == "RUN" && !last:
			cmd := exec.Command("sh", "-ec", "umask 022; "+strings.NewReplacer(" /image/", " "+dir+"/", ">/image/", ">"+dir+"/").Replace(rest))
			cmd.Dir, cmd.Env = "../..", append(os.Environ(), "TARGETOS=linux", "TARGETARCH="+arch, "VERSION=1.0")
			if out, err := cmd.CombinedOutput(); err != nil {
				t.Fatalf("%s: %v\n%s", rest, err, out)
			}
		case verb == "FROM":
			last = rest == "scratch"
		case !last, verb == "", verb == "#":
		case verb == "COPY" && rest == "--from=build /image/ /":
			files = contents(bytes.NewReader(must(exec.Command("tar", "-c", "-C", dir, ".").Output())))
		case verb == "USER":
			config.User = rest
		case verb == "ENTRYPOINT" && json.Unmarshal([]byte(rest), &config.Entrypoint) == nil:
		default:
			t.Fatalf("teach this test and the image: %s", line)
		}
	}
	return files, config
}

func TestImageIsTheDockerfilesAndReproducible(t *testing.T) {
	dir := t.TempDir()
	var archives [2][]byte
	for i := range archives {
		o := options{checkout: "../..", version: "1.0", name: "localhost/log2span", architectures: "amd64,arm64", out: dir + "/image.tar"}
		archives[i] = must(os.ReadFile(must(o.out, run(o))))
	}
	if !bytes.Equal(archives[0], archives[1]) {
		t.Error("two builds differ")
	}
	must(exec.Command("tar", "-xf", dir+"/image.tar", "-C", dir).Output())
	top := must(layout.ImageIndexFromPath(dir))
	index := must(top.ImageIndex(must(top.IndexManifest()).Manifests[0].Digest))
	for i, arch := range []string{"amd64", "arm64"} {
		image := must(index.Image(must(index.IndexManifest()).Manifests[i].Digest))
		got, config := contents(mutate.Extract(image)), must(image.ConfigFile())
		want, wantConfig := byDockerfile(t, arch)
		if !maps.Equal(got, want) || fmt.Sprint(config.Config) != fmt.Sprint(wantConfig) || config.Architecture != arch {
			t.Errorf("%s: the image has\n%v\n%+v\nand the Dockerfile\n%v\n%+v", arch, got, config, want, wantConfig)
		}
	}
}
