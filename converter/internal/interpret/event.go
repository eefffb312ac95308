package interpret

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/log2span/log2span/converter/tree"
	"github.com/log2span/log2span/internal/kube"
)

// slowApply is the time from which etcd itself calls a request slow.
const slowApply = 100 * time.Millisecond

// eventOf returns the event that a span's name and fields tell of, or nil.
func eventOf(s *tree.Span) *tree.Event {
	kind := kube.EventKind(s.Operation)
	if s.Kind == tree.KindEvent {
		kind = s.Operation
	}
	if s.Role == kube.SlowApply && strings.Contains(s.Field("request"), "> compaction:") {
		kind = kube.Compaction
	}
	if s.Role == kube.FailedApply && s.Duration() < slowApply {
		return &tree.Event{Kind: kube.ApplyFailed, Reason: cmp.Or(kube.ReasonOf(s.Error), kube.ReasonBadRequest)}
	}
	if kind == "" {
		return nil
	}
	e := &tree.Event{
		Kind: kind, Subject: cmp.Or(s.Field("alarm"), s.Field("leader"), s.Field("member")),
		Detail: cmp.Or(s.Field("version"), s.Field("scope")), Writer: s.Field("local-member-id"), To: s.Field("to"),
		Cluster: s.Field("cluster-id"), Local: s.Field("local") == "true", Restart: s.Field("restart") == "true",
	}
	e.Term, e.Revision = number(s.Field("term")), number(s.Field("compact-revision"))
	if s.Kind == tree.KindEvent {
		e.Reason = s.Field("error")
	}
	switch {
	case kube.IsElection(kind):
		e.Writer = s.Field("member")
	case kube.Describes(kind):
		e.Member = memberOf(s)
	case kind == kube.SnapshotSent:
		e.Subject, e.Waited = e.To, s.Duration()
		e.Bytes = number(s.Field("bytes"))
	}
	return e
}

func memberOf(s *tree.Span) *tree.Member {
	m := &tree.Member{
		Name: s.Field("name"), Version: s.Field("version"), Address: s.Field("address"), PeerAddress: s.Field("peer-address"),
	}
	m.Heartbeat, _ = time.ParseDuration(s.Field("heartbeat-interval")) // 0 if it has none
	m.Voters = slices.Collect(strings.FieldsSeq(s.Field("voters")))
	for peer := range strings.SplitSeq(s.Field("initial-cluster"), ",") {
		name, url, _ := strings.Cut(peer, "=")
		if _, address, ok := strings.Cut(url, "://"); ok {
			m.Peers = append(m.Peers, tree.Peer{Name: name, Address: address})
		}
	}
	return m
}
