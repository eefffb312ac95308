package fetch

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"sigs.k8s.io/yaml"

	"github.com/log2span/log2span/converter"
	"github.com/log2span/log2span/internal/batch/spool"
	"github.com/log2span/log2span/internal/follow/journal"
	"github.com/log2span/log2span/internal/kube"
)

// manifests are where kubeadm and RKE2 define the apiserver. They tell of its audit log even while it is down.
var manifests = []string{
	"/etc/kubernetes/manifests/kube-apiserver.yaml",
	"/var/lib/rancher/rke2/agent/pod-manifests/kube-apiserver.yaml",
}

// Node gets the control plane's logs from the files and the journal of the node at cfg.Root.
func Node(ctx context.Context, cfg Config) (*Logs, error) {
	c, d := new(collection), localDisk{cfg.Root, cfg.Since}
	r := newFileReader(c, d, d.nodeName())
	r.read(ctx, patterns)
	for _, manifest := range manifests {
		var p pod
		text, _ := os.ReadFile(filepath.Join(cfg.Root, manifest)) // most nodes lack one or both
		if yaml.Unmarshal(text, &p) == nil && p.auditLog() != "" {
			r.read(ctx, []string{p.auditLog()})
		}
	}
	entries, err := readJournal(ctx, cfg)
	if err != nil && !errors.Is(err, exec.ErrNotFound) {
		c.limit("The journal of %s could not be read: %v.", r.node, err)
	}
	c.add("journal/"+r.node+".log", entries)

	nothing := "found no log of a control plane in this node's files or journal"
	if !cfg.Since.IsZero() {
		nothing += " since that time"
	}
	if err != nil {
		nothing += " (" + oneLine(err.Error()) + ")"
	}
	return c.finish(ctx, "node", nothing+": run it as root on a control-plane node, or name the logs")
}

// readJournal returns the entries of the units that can run a control plane or its etcd.
func readJournal(ctx context.Context, cfg Config) (*io.SectionReader, error) {
	args := journal.Args(append(slices.Sorted(maps.Values(kube.UnitOf)), kube.DatastoreUnits...))
	if !cfg.Since.IsZero() {
		args = slices.Insert(args, 0, fmt.Sprint("--since=@", cfg.Since.Unix()))
	}
	if cfg.Root != "/" {
		args = slices.Insert(args, 0, "--root="+cfg.Root)
	}
	file, err := spool.CreateUnlinked()
	if err != nil {
		return nil, err
	}
	cmd, said := exec.CommandContext(ctx, "journalctl", args...), new(bytes.Buffer)
	cmd.Stdout, cmd.Stderr = file, said
	if err = cmd.Run(); err != nil && said.Len() > 0 {
		err = fmt.Errorf("journalctl: %.300s", bytes.TrimRight(said.Bytes(), ".\n"))
	}
	size, seekErr := file.Seek(0, io.SeekEnd)
	return io.NewSectionReader(file, 0, size), errors.Join(err, seekErr)
}

// A localDisk copies nothing: a file that is open can still be read after its rotation.
type localDisk struct {
	root  string
	since time.Time
}

// nodeName returns the name that the static pods show, or else the host's.
func (d localDisk) nodeName() string {
	logs, _ := fs.Glob(os.DirFS(filepath.Join(d.root, podLogs)), "*/*/*.log") // the pattern is well formed
	for _, log := range logs {
		if node := converter.SourceOfPath("pods/" + log).Host; node != "" && !strings.HasPrefix(node, "operator-") {
			return node
		}
	}
	host, _ := os.Hostname() // the name only labels files
	return strings.ToLower(host)
}

func (d localDisk) list(_ context.Context, folder string) (names []string, err error) {
	entries, err := os.ReadDir(filepath.Join(d.root, folder))
	for _, e := range entries {
		if e.IsDir() {
			names = append(names, e.Name()+"/")
		} else if e.Type().IsRegular() || e.Type()&fs.ModeSymlink != 0 {
			names = append(names, e.Name())
		}
	}
	return names, explainLocal(err)
}

func (d localDisk) open(_ context.Context, name string) (*io.SectionReader, error) {
	file, err := os.Open(filepath.Join(d.root, name))
	if err != nil {
		return nil, explainLocal(err)
	}
	info, err := file.Stat()
	if err != nil || info.ModTime().Before(d.since) {
		return nil, errors.Join(err, file.Close())
	}
	return io.NewSectionReader(file, 0, info.Size()), nil
}

func explainLocal(err error) error {
	if errors.Is(err, fs.ErrPermission) {
		return errors.New("permission denied; run it as root")
	}
	return err
}
