package analysis

import (
	"cmp"
	"slices"

	"github.com/log2span/log2span/converter/tree"
	"github.com/log2span/log2span/internal/kube"
)

// Needs: failures to connect, and a sign that the apiserver had no other member to call: the address is the local
// one, or there are as many addresses as members, or calls went on hanging beyond etcd's own timeout.
//
// Ruled out by: an outage of under 10 s that held up no request, as at a start. If the member at that address was
// away, the cause is member-down.
var etcdUnreachable = rule{id: "etcd-unreachable", label: "etcd unreachable", culprit: true, shared: true}

const (
	minOutage = 10 * second
	// etcdTimeout is how long a call that was sent to a member that then died can hang.
	etcdTimeout = 8 * second
)

// An outage is a time in which one apiserver failed to connect.
type outage struct {
	interval  // from the first failure to the last
	apiserver *process
	entry     *entry
	addresses []string
	refusals  int
	// local is true if the one address is its own node's, as kubeadm sets it up.
	local bool
	// hung has the times at which its calls were not answered.
	hung track
	// felt is true once a request's time has been put down to it.
	felt bool
}

// lasting returns the outage with the time up to the next attempt to connect, which gRPC puts off for ever longer.
func (o *outage) lasting() interval {
	return interval{o.start - second, o.end + min(max(3*second, 3*o.length()/4), 150*second)}
}

func (tl *timeline) outageOf(p *process, at int64) *outage {
	for _, o := range slices.Backward(tl.outages) {
		if o.apiserver == p && o.start-second <= at && at <= o.lasting().end {
			return o
		}
	}
	return nil
}

func (tl *timeline) noteRefusal(t *tree.Trace, p *process, e *entry) {
	at, address := firstTime(t), keep(t.Event.Subject)
	e.addDetail(address)
	if p.service != kube.APIServer {
		return // an extension server tries every member there has ever been
	}
	o := tl.outageOf(p, at)
	if o == nil {
		o = &outage{interval: interval{at, at}, apiserver: p, entry: e}
		tl.outages = append(last(tl.outages, maxEntries), o)
	}
	o.end, o.refusals = max(o.end, t.Root.End.At), o.refusals+1+t.Event.Repeats
	o.start = min(o.start, at)
	if len(o.addresses) < maxMembers && !slices.Contains(o.addresses, address) {
		o.addresses = append(o.addresses, address)
	}
	o.local = t.Root.Field("local") == "true" && len(o.addresses) == 1
}

func (tl *timeline) noteFailedCall(t *tree.Trace, p *process) {
	tl.noteHang(interval{firstTime(t) - 2*second, t.Root.End.At}, p)
}

func (tl *timeline) noteHang(v interval, p *process) {
	if o := cmp.Or(tl.outageOf(p, v.start), tl.outageOf(p, v.end)); o != nil && v.length() >= second {
		o.hung = append(o.hung, v).merged()
	}
}

// total reports whether the apiserver could reach no member at all.
func (o *outage) total(ps *processes) bool {
	if members := len(ps.members()); o.local || len(ps.voters) > 0 && len(o.addresses) >= members {
		return true
	}
	late := interval{o.start + etcdTimeout, max(o.end, o.start+minOutage)}
	return 2*o.hung.overlap(late) >= late.length()
}

// blame returns the cause of an outage and who is at fault: a member that was away, or else the apiserver itself.
func (o *outage) blame(tl *timeline, ps *processes) (Cause, *process) {
	for _, a := range tl.away(o.lasting()) {
		member := a.member.final()
		called := slices.Contains(o.addresses, member.address) || o.local && member.node != "" && member.node == o.apiserver.node
		if called && a.length() > 0 && len(ps.members()) > 1 {
			return MemberDown, member
		}
	}
	return EtcdUnreachable, o.apiserver
}

func (s *window) blameOutage(p *piece) {
	wait := p.own()
	for _, o := range s.outages {
		if o.apiserver == p.part.process && o.lasting().clip(wait).length() > 0 && (p.length() >= slack || p.part.failure != "") {
			q := *p
			cause, culprit := o.blame(s.timeline, s.processes)
			q.culprit, o.felt = culprit, true
			s.blame(&q, interval{o.start - second, wait.end}, cause, nil, false)
		}
	}
}

// countOutages adds the outages to their causes, since they need no slow request to be one.
func (a *Analyzer) countOutages() {
	for _, o := range a.timeline.outages {
		if !o.total(&a.processes) || !o.felt && o.length() < minOutage || o.clip(a.period).length() < 0 {
			continue
		}
		cause, culprit := o.blame(&a.timeline, &a.processes)
		t := a.tallies[cause]
		t.span = t.span.hull(o.interval)
		t.subjects.add(culprit.token(), nil, 0)
		t.cite(o.entry)
		t.outages = append(t.outages, Outage{
			APIServer: a.processes.nameOf(o.apiserver), Addresses: o.addresses, Refusals: o.refusals, Start: utc(o.start), End: utc(o.end),
		})
	}
}
