package model

import (
	"cmp"
	"net/http"
	"slices"
	"strings"

	"github.com/log2span/log2span/converter/tree"
	"github.com/log2span/log2span/internal/kube"
	"github.com/log2span/log2span/internal/tally"
)

// Writes reports whether the request changes an object.
func (d *Description) Writes() bool { return (&tally.Class{Verb: d.Verb}).Writes() }

// Rejected reports whether the request got a 429.
func (d *Description) Rejected() bool { return d.Status == http.StatusTooManyRequests }

func (d *Description) groupVersion() (group, version string) {
	if rest, ok := strings.CutPrefix(d.Object, "/apis/"); ok {
		group, rest, _ = strings.Cut(rest, "/")
		version, _, _ = strings.Cut(rest, "/")
	}
	return group, version
}

// APIService returns the name of the one that serves the request, such as "v1beta1.metrics.k8s.io". It is "" for the core API.
func (d *Description) APIService() string {
	if group, version := d.groupVersion(); version != "" {
		return version + "." + group
	}
	return ""
}

// QualifiedResource returns the request's resource with its group, where its URL shows one.
func (d *Description) QualifiedResource() string {
	group, _ := d.groupVersion()
	return kube.ResourceName(d.Resource, group)
}

// failedAtOnce returns the request of an event that stands for some which failed too fast for a span.
func failedAtOnce(t *tree.Trace, e *Event) *Request {
	r := &Request{
		Interval: Interval{e.Start, max(e.End, e.Start+1)}, Description: Describe(t), ID: t.ID, Role: t.Root.Role,
		Parts: []Part{{Line: e.Line, Process: e.Process}},
	}
	r.Waits = []Wait{{Interval: r.Interval, Part: &r.Parts[0], Request: r, Place: AtOnce}}
	return r
}

// A failureKey is what an audit event and an httplog line both show of a request.
type failureKey struct {
	name, client string
	status       int
}

// A surplus is how many more such requests the audit log has lately shown than httplog has. It can be negative.
type surplus struct {
	count int
	at    int64
}

// countOnce takes from an event the requests that the other kind of log has already shown. Repeats
// have no audit ID, so they are matched by their numbers.
func (c *Cluster) countOnce(e *Event) {
	r, sign := e.Request, 1
	if r.User == "" { // httplog names none
		sign = -1
	}
	key := failureKey{r.Name, r.Client, r.Status}
	s := c.surpluses[key]
	if e.Start-s.at > 2*Second { // a run of repeats is a second long
		s.count = 0
	}
	shown := min(e.Count, max(0, -sign*s.count))
	if len(c.surpluses) < maxRequests || s.at != 0 {
		c.surpluses[key] = surplus{s.count + sign*e.Count, e.End}
	}
	e.Count -= shown
	e.Redundant = e.Count == 0
}

// EventsOf returns the remembered events of some kinds, in the order of their starts.
func (c *Cluster) EventsOf(kinds ...string) (found []*Event) {
	for _, kind := range kinds {
		found = append(found, c.events[kind]...)
	}
	slices.SortStableFunc(found, func(a, b *Event) int { return cmp.Compare(a.Start, b.Start) })
	return found
}

// Datastore returns what stands in for etcd, [kube.DatastoreKine] or [kube.DatastoreDqlite], or "" if no line shows that anything does.
func (c *Cluster) Datastore() string {
	switch {
	case c.Logs(kube.Etcd) > 0:
		return ""
	case c.datastore == "" && c.Logs(kube.Kine) > 0:
		return kube.DatastoreKine
	}
	return c.datastore
}

func (c *Cluster) noteDatastore(e *Event) {
	switch {
	case e.Detail == kube.DatastoreDqlite:
		c.datastore = kube.DatastoreDqlite
	case e.Kind == kube.DatastoreFailed, e.Kind == kube.EtcdUnreachable && strings.Contains(e.Subject, "kine.sock"):
		c.datastore = cmp.Or(c.datastore, kube.DatastoreKine)
	}
}
