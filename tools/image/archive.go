package main

import (
	"archive/tar"
	"bytes"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/layout"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/tarball"
	"github.com/google/go-containerregistry/pkg/v1/types"
)

// A file whose name ends in a slash is a folder.
type file struct {
	name    string
	mode    int64
	content []byte
}

type platformFiles struct {
	arch  string
	files []file
}

// pack returns a tar file with no times and no owners.
func pack(files []file) ([]byte, error) {
	var packed bytes.Buffer
	w := tar.NewWriter(&packed)
	for _, f := range files {
		if err := w.WriteHeader(&tar.Header{Name: f.name, Mode: f.mode, Size: int64(len(f.content))}); err != nil {
			return nil, err
		}
		if _, err := w.Write(f.content); err != nil {
			return nil, err
		}
	}
	err := w.Close()
	return packed.Bytes(), err
}

func (p platformFiles) image() (v1.Image, error) {
	packed, err := pack(p.files)
	if err != nil {
		return nil, err
	}
	open := func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(packed)), nil }
	layer, err := tarball.LayerFromOpener(open, tarball.WithMediaType(types.OCILayer), tarball.WithCompressedCaching)
	if err != nil {
		return nil, err
	}
	base, err := mutate.ConfigFile(mutate.ConfigMediaType(mutate.MediaType(empty.Image, types.OCIManifestSchema1), types.OCIConfigJSON), &v1.ConfigFile{
		OS: "linux", Architecture: p.arch, RootFS: v1.RootFS{Type: "layers"},
		Config: v1.Config{User: "65532:65532", Entrypoint: []string{"/log2span"}},
	})
	if err != nil {
		return nil, err
	}
	return mutate.AppendLayers(base, layer)
}

// writeArchive lays the images out in dir, and packs that.
func writeArchive(o options, images []platformFiles, dir string) error {
	index := mutate.IndexMediaType(empty.Index, types.OCIImageIndex)
	for _, p := range images {
		image, err := p.image()
		if err != nil {
			return err
		}
		index = mutate.AppendManifests(index, mutate.IndexAddendum{Add: image, Descriptor: v1.Descriptor{Platform: &v1.Platform{OS: "linux", Architecture: p.arch}}})
	}
	folder, err := layout.Write(dir, empty.Index)
	if err != nil {
		return err
	}
	for _, tag := range slices.Compact([]string{strings.ReplaceAll(o.version, "+", "_"), "latest"}) {
		names := map[string]string{"io.containerd.image.name": o.name + ":" + tag, "org.opencontainers.image.ref.name": tag}
		if err := folder.AppendIndex(index, layout.WithAnnotations(names)); err != nil {
			return err
		}
	}
	var files []file
	err = fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		content, err := os.ReadFile(filepath.Join(dir, name))
		files = append(files, file{name, 0o644, content})
		return err
	})
	packed, packErr := pack(files)
	if err := errors.Join(err, packErr, os.MkdirAll(filepath.Dir(o.out), 0o755)); err != nil {
		return err
	}
	return os.WriteFile(o.out, packed, 0o644)
}
