package envelope

import (
	"cmp"
	"strings"

	"github.com/log2span/log2span/converter/tree"
	"github.com/log2span/log2span/internal/kube"
)

// SourceOfPath returns what the path of a log file tells of its writer.
func SourceOfPath(path string) tree.Source {
	parts := strings.FieldsFunc(path, func(r rune) bool { return r == '/' || r == '\\' })
	if len(parts) == 0 {
		return tree.Source{}
	}
	var s tree.Source
	file, dirs := parts[len(parts)-1], parts[:len(parts)-1]
	for i, dir := range dirs {
		after := dirs[i+1:]
		switch names := strings.Split(dir, "_"); {
		case len(names) == 3 && len(after) >= 1 && (len(names[2]) >= 32 || i > 0 && dirs[i-1] == "pods"):
			// kubelet: pods/NAMESPACE_POD_UID/CONTAINER/0.log
			s.Namespace, s.Pod, s.Container = names[0], names[1], after[0]
		case dir == "namespaces" && len(after) >= 4 && after[1] == "pods":
			// must-gather: namespaces/NAMESPACE/pods/POD/CONTAINER/CONTAINER/logs/current.log
			s.Namespace, s.Pod, s.Container = after[0], after[2], after[3]
		case dir == "audit_logs" && len(after) == 1:
			// must-gather: audit_logs/SERVER/NODE-audit.log
			if n := strings.LastIndex(file, "-audit"); n > 0 {
				s.Host = file[:n]
			}
		}
	}
	// kubelet's links: containers/POD_NAMESPACE_CONTAINER-ID.log
	if names := strings.Split(file, "_"); len(names) == 3 {
		container, _, _ := strings.Cut(names[2], ".log")
		if n := strings.LastIndexByte(container, '-'); n > 0 && len(container)-n > 12 {
			s.Pod, s.Namespace, s.Container = names[0], names[1], container[:n]
		}
	}
	s.Host = cmp.Or(kube.NodeOfStaticPod(s.Namespace, s.Pod, s.Container), s.Host)
	s.Service = kube.Component(file)
	if s.Service == "" && len(dirs) > 0 {
		s.Service = kube.Component(dirs[len(dirs)-1])
	}
	if s.Service == "" && s.Pod == "" && strings.HasPrefix(file, "apiserver") {
		s.Service = kube.APIServer
	}
	return s
}

// notePath adds what a path inside an envelope tells.
func (l *line) notePath(path string) {
	s := SourceOfPath(path)
	if s.Pod != "" {
		l.writer.Namespace, l.writer.Pod, l.writer.Container = s.Namespace, s.Pod, s.Container
	}
	l.writer.Host = cmp.Or(s.Host, l.writer.Host)
	l.writer.Service = cmp.Or(s.Service, l.writer.Service)
}
