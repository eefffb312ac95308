package facts

import (
	"cmp"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/zeebo/xxh3"

	"github.com/log2span/log2span/converter/tree"
	"github.com/log2span/log2span/internal/kube"
)

// Node returns the node that logged t: by the other logs, by its wrapper, or else by a part of its path that is named like one.
func Node(t *tree.Trace) string {
	if t.Origin.Node != "" || t.Origin.SameAs != "" || t.Source.Host != "" || t.Source.Pod != "" {
		return cmp.Or(t.Origin.Node, t.Source.Host)
	}
	return namesOf(t.Origin.Log).node
}

// Server returns a name that the logs of one kube-apiserver share, or "" for any other program. Unless
// the other logs have told, that is its node, or else its pod, or else its path without the kind of log.
func Server(t *tree.Trace) string {
	switch {
	case Service(t) != kube.APIServer:
		return ""
	case t.Origin.SameAs != "":
		return t.Origin.SameAs
	}
	node, pod, container := Node(t), t.Source.Pod, t.Source.Container
	// A node has one static pod, which is named for it, but it can host any number of others.
	host, _, _ := strings.Cut(node, ".")
	podsHost, _, _ := strings.Cut(strings.TrimPrefix(pod, kube.APIServer+"-"), ".")
	switch {
	case node != "" && (pod == "" || podsHost == host):
		return node
	case pod != "":
		return pod
	case container != "" && container != kube.APIServer:
		return namesOf(t.Origin.Log).place + ":" + container
	}
	return namesOf(t.Origin.Log).place
}

// logNames is what the name of a log says.
type logNames struct {
	log, node, place string
	// anyRun is the name without what a restart changes.
	anyRun string
}

// knownLogs saves matching a log's name again for each of its traces.
var knownLogs [256]atomic.Pointer[logNames]

func namesOf(log string) *logNames {
	cached := &knownLogs[xxh3.HashString(log)%uint64(len(knownLogs))]
	if known := cached.Load(); known != nil && known.log == log {
		return known
	}
	folder, stem := Stem(log)
	names := &logNames{log: log, anyRun: containerID.ReplaceAllString(log, ""), place: cmp.Or(folder, "./") + stem}
	for _, name := range slices.Backward(strings.FieldsFunc(names.place, func(r rune) bool { return r == '/' || r == ':' })) {
		if _, isNode := kube.NodeSeries(name); isNode && !strings.ContainsAny(name, "! ") {
			names.node = name
			break
		}
	}
	cached.Store(names)
	return names
}

// containerID matches the ID in minikube's "etcd [7c1e55a09b3d]", which a restart changes.
var containerID = regexp.MustCompile(` \[[0-9a-f]+\]`)

// logWords matches the kind of a log, its extensions, and a container's ID.
var logWords = regexp.MustCompile(`[-_.]?(kube-apiserver|apiserver|kube-audit|audit|etcd)|\.(log|txt|jsonl?|csv)[^: ]*|` + containerID.String())

// Stem returns a log's folder, and what the names of its file and its stream say apart from the kind of log that it is.
func Stem(log string) (folder, stem string) {
	folder, file := path.Split(strings.ReplaceAll(filepath.ToSlash(log), "!", "!/"))
	return folder, strings.Trim(logWords.ReplaceAllString(file, ""), "-_.: ")
}
