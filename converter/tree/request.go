package tree

import (
	"cmp"
	"time"
)

// A Request is what one trace shows of the work that was asked for. What its lines
// do not show is zero. The text comes from the log and may be invalid UTF-8.
type Request struct {
	// AuditID is the ID of the API request that the trace is part of.
	AuditID string
	// Verb is that of an API request, as an audit event has it: "get", "list", "deletecollection".
	Verb string
	// Path is the path of the URL, and Key the key in etcd. The apiserver prints keys without their prefix.
	Path, Key string
	// These four come from Path or, failing that, from Key. Name can also be that of an informer.
	Resource, Subresource, Namespace, Name string
	// Client is the program that asked, such as "kubelet" or "kube-controller-manager (job-controller)".
	// User is the name that it authenticated as, and Address its host.
	Client, User, Address string
	// Status is the HTTP status code.
	Status int
	// Reason is why the server failed it, in one of a fixed set of phrases such as "no space".
	Reason string
	Size   Size
	// Stream is true for a request that lasts for as long as its client
	// likes, as a watch, "kubectl logs -f", any upgraded connection or a profile does.
	Stream bool
	// Audit is set if the trace's root is of [KindAPI].
	Audit *Audit
}

// A Size is how much a read returned.
type Size struct{ Keys, Bytes int64 }

// An Audit is what only an audit event or an httplog line shows of a request.
type Audit struct {
	// Layers do not lie inside each other, and are about in the order in which a request meets them.
	Layers []Layer
	// Annotated is true if the server timed all its layers, so that one that is missing took no time.
	Annotated bool
	// Mutators are the mutating webhooks that were called. No annotation lists the validating ones.
	Mutators []string
	// Revision is the resourceVersion that the client gave.
	Revision int64
	// Silence is set for a request whose end the log does not show.
	Silence Silence
}

// Layer returns the time in the layer of that name, or 0.
func (a *Audit) Layer(name string) time.Duration {
	for _, layer := range a.Layers {
		if layer.Name == name {
			return layer.Duration
		}
	}
	return 0
}

// A Layer is an amount of a request's time, which has no position.
type Layer struct {
	// Name is that of the apiserver's annotation, such as "apf-queue-wait".
	Name     string
	Duration time.Duration
	// Webhook is the only one of the layer that failed open, or else the only one that was called.
	Webhook string
}

// A Silence is the longest time without an audit event that began within a minute after
// an unfinished request did, in Unix nanoseconds. If its server was killed, that was at From.
type Silence struct{ From, Until int64 }

// Length returns the length of s in nanoseconds.
func (s Silence) Length() int64 { return s.Until - s.From }

// Holds reports whether the log was silent at that time.
func (s Silence) Holds(at int64) bool { return s.From <= at && at < s.Until }

// A Call is what a span shows of a call to etcd, on either side, or of one to a webhook.
// What it does not show is zero.
type Call struct {
	// Key and RangeEnd are those of the range that was read, or Key is the one that was written.
	Key, RangeEnd string
	// Continue is the end of the first key of a later page of a list, by its continue token.
	Continue string
	// Type is the Go type of the objects in the apiserver, such as "*core.Pod".
	Type string
	// Webhook is the name of an admission webhook, or the resource of a conversion webhook.
	Webhook string
	// Limit is the most keys that a read asked for, where HasLimit is true. Zero then means all.
	Limit int64
	// Revision is the one that a read asked for, Compared the one that a
	// write expected its key to have, and Answered the one in etcd's response.
	Revision, Compared, Answered int64
	// ValueSize is the length of the value that a write puts.
	ValueSize int64
	HasLimit  bool
	// CountOnly is true for a read that returns no keys.
	CountOnly bool
	// IsTxn is true if an applied entry is a transaction, and Puts and Deletes if a transaction has such an operation.
	IsTxn, Puts, Deletes bool
	// Elsewhere is true for an applied entry that a client gave to another member.
	Elsewhere bool
}

// Client returns the program that made the request of t or, failing that, its address.
func (t *Trace) Client() string {
	switch r := t.Request; {
	case r == nil:
		return ""
	case t.Emitter == Etcd && r.Address != "":
		return "etcd client " + r.Address
	default:
		return cmp.Or(r.Client, r.Address)
	}
}

// IsStream reports whether t is a request that lasts for as long as its client likes.
func (t *Trace) IsStream() bool { return t.Request != nil && t.Request.Stream }

// Unfinished reports whether t is an API request that was received, and whose end no audit event shows.
func (t *Trace) Unfinished() bool { return t.Root.Kind == KindAPI && t.Root.Incomplete }
