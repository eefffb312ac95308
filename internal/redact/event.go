package redact

import (
	"regexp"
	"strings"

	"github.com/log2span/log2span/converter/tree"
	"github.com/log2span/log2span/internal/kube"
)

var sourceLine = regexp.MustCompile(`^[\w./-]+\.go:\d+$`)

// event hides the names in an event. Its kind, reason and party are words of ours.
func (r *Redactor) event(e tree.Event) tree.Event {
	e.Subject, e.Resource, e.Caller = r.subject(e), r.keepIf(resourceType, e.Resource), r.keepIf(sourceLine, e.Caller)
	e.Writer, e.To = r.keepIf(memberID, e.Writer), r.keepIf(memberID, e.To)
	e.Cluster = r.name(e.Cluster)
	switch e.Kind {
	case kube.ErrorLine, kube.FatalExit:
		e.Detail = ""
	case kube.APIServerStarted, kube.MemberDescribed:
		e.Detail = r.version(e.Detail)
	case kube.ConversionFailed:
		e.Detail = r.name(e.Detail)
	case kube.PeerProbeFailed:
		e.Detail = r.address(e.Detail)
	default:
		e.Detail = r.keepIf(plainWords, e.Detail)
	}
	if e.Member != nil {
		e.Member = r.member(*e.Member)
	}
	return e
}

// plainWords matches a verb, a signal or an exit status.
var plainWords = regexp.MustCompile(`^[\w/ ]*$`)

func (r *Redactor) subject(e tree.Event) string {
	switch e.Kind {
	case kube.Alarm, kube.AlarmDisarmed, kube.AuthWebhookFailed, kube.APIServiceFailed, kube.ConversionFailed,
		kube.RequestTimedOut, kube.HandlerAborted, kube.WatcherClosed, kube.WatchCacheFailed, kube.ClientThrottled:
		return r.keepIf(identifier, e.Subject) // a word of ours, or a resource type
	case kube.LeaseLost, kube.LeaseRenewalFailed:
		if name, ok := strings.CutPrefix(e.Subject, "kube-system/"); ok && programs[name] {
			return e.Subject
		}
		return r.names(e.Subject)
	case kube.ProcessExited:
		return r.keepKnown(programs, e.Subject)
	}
	if memberID.MatchString(e.Subject) {
		return e.Subject
	}
	return r.address(e.Subject)
}

func (r *Redactor) member(m tree.Member) *tree.Member {
	out := &tree.Member{
		Name: r.names(m.Name), Version: r.version(m.Version), Address: r.address(m.Address), PeerAddress: r.address(m.PeerAddress),
		Heartbeat: m.Heartbeat,
	}
	for _, id := range m.Voters {
		out.Voters = append(out.Voters, r.keepIf(memberID, id))
	}
	for _, peer := range m.Peers {
		out.Peers = append(out.Peers, tree.Peer{Name: r.names(peer.Name), Address: r.address(peer.Address)})
	}
	return out
}

// keepIf hashes a value unless it has a harmless shape.
func (r *Redactor) keepIf(shape *regexp.Regexp, value string) string {
	if shape.MatchString(value) {
		return value
	}
	return r.name(value)
}
