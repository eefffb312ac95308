package failure

import (
	"cmp"
	"path/filepath"
	"strings"

	"github.com/log2span/log2span/converter/internal/format"
	"github.com/log2span/log2span/converter/tree"
	"github.com/log2span/log2span/internal/kube"
)

// A writer is what a line's envelopes and its file's name tell of the program that printed it.
type writer struct {
	of *format.Writer
	// name is the program's, the container's or the unit's, or "".
	name string
	// isServer is true for an API server, and isOther for a program that cannot hold one.
	isServer, isOther bool
	isControlPlane    bool
}

func newWriter(w *format.Writer, log string) writer {
	component := format.ComponentOf(w.Source)
	name := strings.TrimSuffix(cmp.Or(component, w.Container, w.Service), ".service")
	if isSidecar(w.Source, component) {
		return writer{of: w, name: w.Container, isOther: true}
	}
	if name == "" {
		component = programOfFile(log)
		name = component
	}
	isServer := strings.HasSuffix(component, "apiserver")
	isControlPlane := isServer || name == "" || isControlPlane(name)
	return writer{
		of: w, name: name, isServer: isServer, isControlPlane: isControlPlane,
		isOther: !isServer && (kube.Component(name) != "" || w.Container != "" && !kube.EmbedsControlPlane(name)),
	}
}

// isSidecar reports whether a container is not that of the control plane, whatever it or its pod is named for.
func isSidecar(from tree.Source, component string) bool {
	switch from.Container {
	case "", component, kube.Etcd, kube.Kine, "k3s":
		return false
	}
	return from.Pod != "" && !strings.HasSuffix(from.Container, "apiserver")
}

// IsAPIServerLog reports whether a log is kube-apiserver's, by its name or by a line that only an API server prints.
func IsAPIServerLog(from tree.Source, name string, hasOwnLine bool) bool {
	w := newWriter(&format.Writer{Source: from}, name)
	return w.name == kube.APIServer || hasOwnLine && !w.isOther && !w.isServer
}

func programOfFile(path string) string {
	base := strings.TrimPrefix(filepath.Base(path), "kube-")
	for _, short := range [...]string{"apiserver", "scheduler", "controller-manager"} {
		if strings.HasPrefix(base, short) {
			return "kube-" + short
		}
	}
	return kube.Component(filepath.Base(path))
}

func isControlPlane(name string) bool {
	return kube.EmbedsControlPlane(name) || name == kube.Etcd || name == kube.Kine ||
		format.HoldsAny(name, "apiserver", kube.Scheduler, "kube-controller-manager", "dqlite", "daemon-etcd") && !strings.Contains(name, "operator")
}

// service returns the program to which a row's event belongs, or "" if the writer cannot have printed that row.
func (r *reader) service(m *meaning) string {
	w := &r.writer
	switch m.program {
	case Systemd:
		if w.of.Service != "systemd" {
			return ""
		}
		if m.event.Kind == kube.DatastoreStopped {
			return kube.Kine
		}
		return w.name
	case Datastore:
		if !w.isControlPlane {
			return ""
		}
		return kube.Kine
	case K3s:
		// Too many programs use logrus for just any error of an unnamed one to count.
		isKnown := w.name != "" || isControlPlane(filepath.Base(r.stream.Name)) || r.isServer
		if !w.isControlPlane || !isKnown && !m.isNamed && m.event.Kind != kube.FatalExit {
			return ""
		}
		if format.HoldsAny(w.name, "dqlite", kube.Kine) {
			return kube.Kine
		}
	case APIServer:
		return r.server(m)
	case EtcdClient: // any client of etcd's prints it
		if w.isServer || r.isServer || w.isOther {
			return r.server(m)
		}
		if !w.isControlPlane || w.name == kube.Etcd {
			return ""
		}
	case ControlPlane:
		if !w.isOther && (m.isServers || r.isServer && w.name == "") {
			return r.server(m)
		}
		if !w.isControlPlane || w.name == kube.Etcd {
			return ""
		}
	case Controller:
		if name, ok := strings.CutPrefix(m.event.Subject, "kube-system/"); ok && !w.isOther && kube.Component(name) == name {
			return name // it holds the lease of its own name
		}
	case GoRuntime, CommandLine:
		// Beside etcd, only etcdctl prints a command's error.
		name := cmp.Or(w.name, r.stream.LastProgram)
		if !w.isControlPlane || !isControlPlane(name) || m.program == CommandLine && !strings.HasSuffix(name, "apiserver") {
			return ""
		}
		return name
	case Etcd:
	}
	return cmp.Or(w.name, kube.UnknownService)
}

// server returns the API server that printed a line, or "".
func (r *reader) server(m *meaning) string {
	w := &r.writer
	isKnown := w.name == kube.APIServer || r.isServer
	switch e := &m.event; {
	case w.isOther:
		return ""
	case (e.Kind == kube.APIServerServing || e.Kind == kube.Unhealthy) && !w.isServer && (!r.isServer || w.name != ""):
		return "" // the controllers that run in the same process print these too
	case e.Kind == kube.CertificateRefused && e.Reason == kube.ReasonOwnCertificate && e.Party == kube.PartyClient && !w.isServer && !r.isServer:
		return "" // as does any server that is written in Go
	case (e.Kind == kube.EtcdUnreachable || e.Party == kube.PartyEtcd && e.Subject != "") && !isEtcd(e.Subject, isKnown):
		return ""
	case w.isServer:
		return w.name
	}
	return kube.APIServer
}

// isEtcd reports whether an address is a datastore's. Beside that, kube-apiserver
// calls only sockets and a tracing backend with gRPC, but another program may call anything.
func isEtcd(address string, byKubeAPIServer bool) bool {
	isOther := address == "" || strings.HasSuffix(address, ":4317") || strings.ContainsAny(address, "/@") || strings.HasSuffix(address, ".sock")
	return strings.HasSuffix(address, ":2379") || strings.Contains(address, "kine.sock") || byKubeAPIServer && !isOther
}

// IsEtcd reports whether a line that any user of zap or capnslog could have printed is etcd's.
// caller is its source file or, with capnslog, its package.
func IsEtcd(from tree.Source, caller string) bool {
	pkg, _, _ := strings.Cut(caller, "/")
	switch pkg {
	case "etcdserver", "etcdmain", "etcdhttp", "embed", "rafthttp", "v3rpc", "mvcc", "wal", "snap", "v3compactor", "raft":
		return true
	}
	return from.Container == kube.Etcd || from.Service == kube.Etcd || from.Container == "" && (pkg == "backend" || strings.HasPrefix(pkg, "v3@v3."))
}
