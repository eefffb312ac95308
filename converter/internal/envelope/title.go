package envelope

import (
	"cmp"
	"strings"

	"github.com/log2span/log2span/converter/internal/format"
	"github.com/log2span/log2span/converter/tree"
	"github.com/log2span/log2span/internal/kube"
)

// A section is the part of a dump of several logs that follows a title.
type section struct {
	writer format.Writer
	// anyTitle is true once a title in the form of tail has been seen. The next
	// can be any text, which no marker finds.
	anyTitle bool
}

// peelTitle reads a line that says whose log follows:
//
//	==== START logs for container C of pod NS/P ====    kubectl cluster-info dump
//	==> coredns [7c1e55a09b3d] <==                      minikube logs
//	==> /var/log/kube-proxy.log <==                     tail and head
func peelTitle(u *Unwrapper, l *line) bool {
	if !strings.HasPrefix(l.text, "==") {
		return false
	}
	var next section
	words := strings.Fields(l.text)
	switch last := len(words) - 1; {
	case last == 9 && words[1] == "START" && words[4] == "container":
		next.writer.Container = words[5]
		next.writer.Namespace, next.writer.Pod, _ = strings.Cut(words[8], "/")
		next.writer.Host = kube.NodeOfStaticPod(next.writer.Namespace, next.writer.Pod, words[5])
	case last == 9 && words[1] == "END" && words[4] == "container":
	case last >= 2 && words[0] == "==>" && words[last] == "<==":
		next = section{writer: writerOfTitle(words[1:last]), anyTitle: true}
	default:
		return false
	}
	if !u.needsState() {
		u.section = next
	}
	return true
}

func writerOfTitle(words []string) format.Writer {
	w := format.Writer{Tag: strings.Join(words, " ")}
	switch {
	case len(words) == 2 && strings.HasPrefix(words[1], "["):
		w.Container = words[0]
	case len(words) == 1:
		w.Source = SourceOfPath(words[0])
	}
	return w
}

// InSection returns w, with what the title above its line tells. file is the
// writer of lines that have no envelope. A line's own envelope knows better.
func (u *Unwrapper) InSection(w, file *format.Writer) *format.Writer {
	title := &u.section.writer
	if title.Tag == "" && title.Pod == "" {
		return w
	}
	merged := *w
	merged.Tag = cmp.Or(w.Tag, title.Tag)
	if w.Source == file.Source && title.Source != (tree.Source{}) {
		merged.Source = title.Source
		merged.Host = cmp.Or(title.Host, w.Host)
	}
	return u.share(&merged)
}
