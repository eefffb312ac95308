// Command image is "make image": it writes the image of deploy/Dockerfile as an
// OCI archive, without Docker. The same source, version and Go release give the same bytes.
package main

import (
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

type options struct {
	checkout, version, name, architectures, program, out string
}

func main() {
	var o options
	flag.StringVar(&o.checkout, "checkout", "../..", "the `folder` of the source")
	flag.StringVar(&o.version, "version", "devel", "the version in the program, and a tag beside latest")
	flag.StringVar(&o.name, "name", "localhost/log2span", "the image's name")
	flag.StringVar(&o.architectures, "arch", "amd64,arm64", "the architectures")
	flag.StringVar(&o.program, "program", "", "a `file` to use instead of building log2span, for one architecture")
	flag.StringVar(&o.out, "out", "log2span-image.tar", "the `file` to write")
	flag.Parse()
	log.SetFlags(0)
	if err := run(o); err != nil {
		log.Fatal("image: ", err)
	}
}

func run(o options) (err error) {
	work, err := os.MkdirTemp("", "log2span-image-")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(work)) }()
	var images []platformFiles
	for arch := range strings.SplitSeq(o.architectures, ",") {
		files, err := o.files(arch, work)
		if err != nil {
			return fmt.Errorf("%s: %w", arch, err)
		}
		images = append(images, platformFiles{arch, files})
	}
	return writeArchive(o, images, filepath.Join(work, "layout"))
}

// files returns what the image holds.
func (o options) files(arch, work string) ([]file, error) {
	if o.program == "" {
		o.program = filepath.Join(work, "log2span")
		_, err := goTool(o.checkout, []string{"GOOS=linux", "GOARCH=" + arch},
			"build", "-trimpath", "-buildvcs=false", "-ldflags", "-s -w -X main.version="+o.version, "-o", o.program, "./cmd/log2span")
		if err != nil {
			return nil, err
		}
	}
	program, programErr := os.ReadFile(o.program)
	licence, licenceErr := os.ReadFile(filepath.Join(o.checkout, "LICENSE"))
	roots, rootsErr := goTool(filepath.Join(o.checkout, "tools/image"), nil, "run", "./roots")
	return []file{
		{"LICENSE", 0o644, licence},
		{"etc/", 0o755, nil},
		{"etc/ssl/", 0o755, nil},
		{"etc/ssl/certs/", 0o755, nil},
		{"etc/ssl/certs/ca-certificates.crt", 0o644, roots},
		{"log2span", 0o755, program},
		{"tmp/", 0o1777, nil},
	}, errors.Join(programErr, licenceErr, rootsErr)
}

func goTool(dir string, env []string, args ...string) ([]byte, error) {
	cmd := exec.Command("go", args...)
	cmd.Dir, cmd.Env, cmd.Stderr = dir, append(append(os.Environ(), "CGO_ENABLED=0"), env...), os.Stderr
	return cmd.Output()
}
