package kube

import (
	"cmp"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/zeebo/xxh3"
)

// A LogName is what the name of a log says.
type LogName struct {
	log string
	// Node is the part of it that is named like one, and Place is the path without the kind of log.
	Node, Place string
	// AnyRun is the name without what a restart changes.
	AnyRun string
}

// knownLogs saves matching a log's name again for each of its traces, which would make a dense log half as slow again.
var knownLogs [256]atomic.Pointer[LogName]

// ParseLogName reads the name of a log. The result must not be changed.
func ParseLogName(log string) *LogName {
	cached := &knownLogs[xxh3.HashString(log)%uint64(len(knownLogs))]
	if known := cached.Load(); known != nil && known.log == log {
		return known
	}
	folder, stem := Stem(log)
	names := &LogName{log: log, AnyRun: containerID.ReplaceAllString(log, ""), Place: cmp.Or(folder, "./") + stem}
	for _, name := range slices.Backward(strings.FieldsFunc(names.Place, func(r rune) bool { return r == '/' || r == ':' })) {
		if _, isNode := NodeSeries(name); isNode && !strings.ContainsAny(name, "! ") {
			names.Node = name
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
