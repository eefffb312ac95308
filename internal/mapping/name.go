package mapping

import (
	"cmp"
	"strings"

	"github.com/log2span/log2span/converter/tree"
	"github.com/log2span/log2span/internal/kube"
)

// Name returns the name of the span that s becomes. It holds no object name,
// key or count, so it also serves to group spans and to label metrics.
func Name(s *tree.Span) string {
	name := s.Operation
	if s.Kind == tree.KindRequest {
		name = strings.TrimPrefix(name, "/")
	} else if path := pathOf(s); path != "" {
		name = handlerName(name, path)
	} else if mayHoldData(name) {
		name = withoutData(name)
	}
	return clean(cmp.Or(name, "unnamed"), maxName)
}

// handlerName names an API request by verb and resource: "Patch pods/status".
func handlerName(operation, path string) string {
	verb, _, _ := strings.Cut(operation, " ")
	p, ok := kube.ParseAPIPath(path)
	if !ok {
		return verb
	}
	return strings.TrimSuffix(verb+" "+p.Resource+"/"+p.Subresource, "/")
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
func withoutData(name string) string {
	var words []string
	for word := range strings.FieldsSeq(name) {
		if word[0] == '*' || word[0] == '"' || strings.Contains(word, "/") {
			continue
		}
		word, last := strings.CutSuffix(word, ":")
		if bare := strings.Trim(word, "(),"); bare != "" && isDigit(bare[0]) {
			word = strings.Replace(word, bare, "N", 1)
		}
		words = append(words, word)
		if last {
			break
		}
	}
	return strings.Join(words, " ")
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
