// Command dist is "make dist": it writes an archive with a static log2span for
// each OS/ARCH argument (by default, every supported one), their checksums and a krew manifest.
// It runs in the root of the checkout. The same source, version and Go release
// give the same bytes.
package main

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

const program = "./cmd/log2span"

var supported = []string{"linux/amd64", "linux/arm64", "darwin/amd64", "darwin/arm64", "windows/amd64", "windows/arm64"}

// completions pairs each shell with the file name that it looks for.
var completions = [][2]string{{"bash", "log2span.bash"}, {"zsh", "_log2span"}, {"fish", "log2span.fish"}, {"powershell", "log2span.ps1"}}

func main() {
	version := flag.String("version", "devel", "version to put in the program and the file names")
	out := flag.String("out", "dist", "`folder` to write to")
	url := flag.String("url", "https://github.com/log2span/log2span/releases/download", "where VERSION/ARCHIVE will be published, for krew")
	flag.Parse()
	platforms := flag.Args()
	if len(platforms) == 0 {
		platforms = supported
	}
	if err := run(*version, *out, *url, platforms); err != nil {
		fmt.Fprintln(os.Stderr, "dist:", err)
		os.Exit(1)
	}
}

func run(version, out, url string, platforms []string) error {
	for _, p := range platforms {
		if !slices.Contains(supported, p) {
			return fmt.Errorf("no platform %q; there are: %s", p, strings.Join(supported, " "))
		}
	}
	common, err := commonFiles()
	if err != nil {
		return err
	}
	if err := os.MkdirAll(out, 0o755); err != nil {
		return err
	}
	var sums bytes.Buffer
	krew := newKrewManifest(version)
	for _, p := range platforms {
		name, archive, err := release(version, p, common)
		if err != nil {
			return fmt.Errorf("%s: %w", p, err)
		}
		if err := os.WriteFile(filepath.Join(out, name), archive, 0o644); err != nil {
			return err
		}
		fmt.Println(filepath.Join(out, name))
		sum := sha256.Sum256(archive)
		fmt.Fprintf(&sums, "%x  %s\n", sum, name)
		krew.add(p, url+"/"+version+"/"+name, sum)
	}
	return errors.Join(os.WriteFile(filepath.Join(out, "SHA256SUMS"), sums.Bytes(), 0o644),
		os.WriteFile(filepath.Join(out, "log2span.yaml"), []byte(krew.String()), 0o644))
}

func commonFiles() ([]file, error) {
	licence, err := os.ReadFile("LICENSE")
	if err != nil {
		return nil, err
	}
	files := []file{{"LICENSE", 0o644, licence}, pluginCompletion}
	for _, c := range completions {
		script, err := goTool(nil, "run", program, "completion", c[0])
		if err != nil {
			return nil, err
		}
		files = append(files, file{"completions/" + c[1], 0o644, script})
	}
	return files, nil
}

func release(version, platform string, common []file) (name string, archive []byte, err error) {
	goos, goarch, _ := strings.Cut(platform, "/")
	env := []string{"GOOS=" + goos, "GOARCH=" + goarch}
	suffix, pack := ".tar.gz", packTar
	if goos == "windows" {
		suffix, pack = ".zip", packZip
	}
	binary, err := build(env, version)
	if err != nil {
		return "", nil, err
	}
	notices, err := thirdPartyNotices(env)
	if err != nil {
		return "", nil, err
	}
	folder := strings.Join([]string{"log2span", version, goos, goarch}, "_")
	archive, err = pack(folder, append([]file{{binaryName(goos), 0o755, binary}, {"THIRD_PARTY_NOTICES", 0o644, notices}}, common...))
	return folder + suffix, archive, err
}

func binaryName(goos string) string {
	if goos == "windows" {
		return "log2span.exe"
	}
	return "log2span"
}

func build(env []string, version string) ([]byte, error) {
	dir, err := os.MkdirTemp("", "log2span-dist-")
	if err != nil {
		return nil, err
	}
	defer func() { _ = os.RemoveAll(dir) }()
	path := filepath.Join(dir, "log2span")
	if _, err := goTool(env, "build", "-trimpath", "-ldflags", "-s -w -X main.version="+version, "-o", path, program); err != nil {
		return nil, err
	}
	return os.ReadFile(path)
}

// goTool runs the go command, without cgo, and returns its standard output.
func goTool(env []string, args ...string) ([]byte, error) {
	cmd := exec.Command("go", args...)
	cmd.Env = slices.Concat(os.Environ(), env, []string{"CGO_ENABLED=0"})
	cmd.Stderr = os.Stderr
	out, err := cmd.Output()
	if err != nil {
		return nil, fmt.Errorf("go %s: %w", strings.Join(args, " "), err)
	}
	return out, nil
}
