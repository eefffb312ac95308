package main

import (
	"errors"
	"os"
	"path/filepath"

	"github.com/log2span/log2span/tools/dev/fakecluster"
)

// fromCluster fetches a node's logs from an apiserver on loopback, in both ways, and compares that with reading the files.
func (b *bench) fromCluster() (err error) {
	w, err := b.generate("sparse, CRI, on a node", shape{bytes: 1000 * mb, noise: 99, apiserver: true, cri: true})
	if err != nil {
		return err
	}
	server := fakecluster.Start(filepath.Join(b.dir, "nodes"))
	defer server.Close()
	defer func() { err = errors.Join(err, os.RemoveAll(server.Root)) }()
	for i, container := range []string{"etcd", "kube-apiserver"} {
		folder := fakecluster.PodFolder(server.Root, "cp1", "kube-system", container)
		if err := errors.Join(os.MkdirAll(folder, 0o700), os.Link(w.paths[i], filepath.Join(folder, "0.log"))); err != nil {
			return err
		}
	}
	kubeconfig := filepath.Join(server.Root, "kubeconfig")
	if err := os.WriteFile(kubeconfig, []byte(server.Kubeconfig()), 0o600); err != nil {
		return err
	}
	flags := []string{"--from-cluster", "--kubeconfig=" + kubeconfig}
	collect := b.command("log2span collect", append([]string{b.binary, "collect", "-o", filepath.Join(server.Root, "logs.tar.zst")}, flags...)...)
	took, err := b.race(b.report("log2span report, the files", w.paths...), b.report("log2span report, nodes/proxy", flags...), collect)
	if err != nil {
		return err
	}
	server.Forbidden = []string{"nodes/proxy"}
	narrow, err := b.race(b.report("log2span report, pods/log", flags...))
	if err != nil {
		return err
	}
	b.note("--from-cluster, nodes/proxy: CPU time against the files", took[1].cpu.Seconds()/took[0].cpu.Seconds())
	b.note("--from-cluster, pods/log: CPU time against the files", narrow[0].cpu.Seconds()/took[0].cpu.Seconds())
	b.atMost("--from-cluster and collect: peak MB", max(took[1].rss, took[2].rss, narrow[0].rss), 100)
	return nil
}
