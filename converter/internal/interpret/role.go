package interpret

import (
	"github.com/log2span/log2span/converter/tree"
	"github.com/log2span/log2span/internal/kube"
)

// Roles sets the roles of s and its descendants.
func Roles(s *tree.Span) {
	s.Role = Role(s)
	for _, c := range s.Children {
		Roles(c)
	}
}

// Role returns the role of a span, also if none has been stated.
func Role(s *tree.Span) tree.Role {
	if s.Role != kube.Unset {
		return s.Role
	}
	if s.Kind == tree.KindStep {
		return tree.Role(kube.StepRole(s.Operation))
	}
	role := tree.Role(kube.TraceRole(s.Operation))
	switch {
	case role == kube.SlowApply && s.Field("prefix") != "":
		return kube.SlowRead
	case role != kube.EtcdTxn:
	case s.Field("read_only") == "true":
		return kube.EtcdTxnRead
	case len(s.Fields) > 1 && s.Fields[1].Key == "response_revision":
		return kube.EtcdTxnPut // a put adds the revision before the transaction adds its count
	case len(s.Fields) > 2:
		return kube.EtcdTxnNoPut
	}
	return role
}
