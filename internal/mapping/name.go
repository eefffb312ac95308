package mapping

import (
	"hash/crc32"
	"strings"

	"github.com/log2span/log2span/converter/tree"
	"github.com/log2span/log2span/internal/kube"
)

// Name returns the name of the span that s becomes. It holds no object name,
// key or count, so it also serves to group spans and to label metrics.
func Name(s *tree.Span) string {
	var n namer
	return n.name(s)
}

// A namer remembers the names it composed, so that it allocates each only once.
type namer struct {
	buf    []byte
	recent []string // empty, to remember none
}

func (n *namer) name(s *tree.Span) string {
	name := s.Operation
	if s.Kind == tree.KindRequest {
		name = strings.TrimPrefix(name, "/")
	} else if path := pathOf(s); path != "" {
		name = n.handler(name, path)
	} else if mayHoldData(name) {
		name = n.withoutData(name)
	}
	if name == "" {
		return "unnamed"
	}
	return clean(name, maxName)
}

// handler names an API request by verb and resource: "Patch pods/status".
func (n *namer) handler(operation, path string) string {
	verb, _, _ := strings.Cut(operation, " ")
	p, ok := kube.ParseAPIPath(path)
	if !ok {
		return verb
	}
	n.buf = append(append(append(n.buf[:0], verb...), ' '), p.Resource...)
	if p.Subresource != "" {
		n.buf = append(append(n.buf, '/'), p.Subresource...)
	}
	return n.intern()
}

func mayHoldData(name string) bool {
	for i := range len(name) {
		switch c := name[i]; {
		case c == '/', c == '*', c == ':', c == '"':
			return true
		case isDigit(c) && (i == 0 || name[i-1] == ' ' || name[i-1] == '('):
			return true
		}
	}
	return false
}

// withoutData strips what Kubernetes formatted into names before it had
// fields: "List etcd3: key=/pods, ...", "cacher *core.Pod: List",
// "Scheduling ns/pod", "Listed 12 items from cache".
func (n *namer) withoutData(name string) string {
	n.buf = n.buf[:0]
	for word := range strings.FieldsSeq(name) {
		if word[0] == '*' || word[0] == '"' || strings.Contains(word, "/") {
			continue
		}
		if len(n.buf) > 0 {
			n.buf = append(n.buf, ' ')
		}
		word, last := strings.CutSuffix(word, ":")
		if bare := strings.Trim(word, "(),"); bare != "" && isDigit(bare[0]) {
			before, after, _ := strings.Cut(word, bare)
			n.buf = append(append(append(n.buf, before...), 'N'), after...)
		} else {
			n.buf = append(n.buf, word...)
		}
		if last {
			break
		}
	}
	return n.intern()
}

func (n *namer) intern() string {
	if len(n.recent) == 0 {
		return string(n.buf)
	}
	cached := &n.recent[crc32.ChecksumIEEE(n.buf)%uint32(len(n.recent))]
	if *cached != string(n.buf) {
		*cached = string(n.buf)
	}
	return *cached
}

func isDigit(c byte) bool { return '0' <= c && c <= '9' }

// roleOf returns the role of a span, as far as its name tells if it was made by hand.
func roleOf(s *tree.Span) tree.Role {
	if s.Role != kube.Unset || s.Kind == tree.KindStep {
		return s.Role
	}
	return tree.Role(kube.TraceRole(s.Operation))
}

// pathOf returns the URL path of an API request, or "" for any other span. It does not
// take that of the trace's request: what a caller has removed from the fields must not be exported.
func pathOf(s *tree.Span) string {
	if !roleOf(s).IsRequest() {
		return ""
	}
	if _, path, inName := strings.Cut(s.Operation, " "); inName { // up to Kubernetes 1.15
		return path
	}
	return s.Field("url")
}
