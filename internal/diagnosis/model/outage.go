package model

import (
	"slices"

	"github.com/log2span/log2span/internal/kube"
)

const (
	// callTimeout is how long a call that was sent to a member that then died can hang.
	callTimeout = 8 * Second
	// gRPC waits ever longer before it tries to connect again, from the first of these up to the second.
	// With its jitter, a pause is at most three quarters of the time so far, and two seconds more.
	leastBackoff = 3 * Second
	mostBackoff  = 150 * Second
	// MinOutage is how long connections are refused when that is more than an ordinary start.
	MinOutage = 10 * Second
)

// An Outage is a time in which one apiserver could reach no member at all.
type Outage struct {
	Interval  // from the first failure to connect to the last
	APIServer *Process
	Refusals  []*Event
	Addresses []string
}

// Lasting returns the outage with the time up to the next attempt to connect.
func (o *Outage) Lasting() Interval {
	return Interval{o.Start - Second, o.End + min(max(leastBackoff, 3*o.Length()/4+2*Second), mostBackoff)}
}

// IsLocal reports whether the one address is its own node's, as kubeadm sets it up.
func (o *Outage) IsLocal() bool { return len(o.Addresses) == 1 && o.Refusals[0].Local }

// Outages returns those that touch the window. An extension server has none: it tries every member there has ever been.
func (c *Cluster) Outages() (outages []*Outage) {
	latest := map[*Process]*Outage{}
	for _, e := range c.EventsOf(kube.EtcdUnreachable, kube.CertificateRefused) {
		if e.Process.Service != kube.APIServer || e.Kind == kube.CertificateRefused && e.Party != kube.PartyEtcd {
			continue
		}
		o := latest[e.Process]
		if o == nil || e.Start > o.Lasting().End {
			o = &Outage{APIServer: e.Process}
			latest[e.Process], outages = o, append(outages, o)
		}
		o.Interval, o.Refusals = o.Hull(e.Interval), append(o.Refusals, e)
		if len(o.Addresses) < maxMembers && !slices.Contains(o.Addresses, e.Subject) {
			o.Addresses = append(o.Addresses, e.Subject)
		}
	}
	return slices.DeleteFunc(outages, func(o *Outage) bool { return !o.Lasting().Touches(c.Window) || !c.hadNoOther(o) })
}

// hadNoOther reports whether the apiserver had no other member to call: the address is the local one,
// there are as many addresses as members, it gave up and exited, or its calls went on hanging beyond etcd's own timeout.
func (c *Cluster) hadNoOther(o *Outage) bool {
	if o.IsLocal() || c.Voters() > 0 && len(o.Addresses) >= len(c.Members()) || len(c.EventsIn(kube.FatalExit, o.Lasting(), o.APIServer)) > 0 {
		return true
	}
	hung := slices.DeleteFunc(o.APIServer.Waiting(Anywhere), func(v Interval) bool { return v.Length() < Second })
	for _, e := range c.EventsIn(kube.EtcdCallFailed, o.Lasting(), o.APIServer) {
		hung.Add(Interval{e.Start - 2*Second, e.End})
	}
	late := Interval{max(o.Start+callTimeout, c.Window.Start), max(o.End, o.Start+MinOutage)}
	return late.Length() > 0 && 2*hung.Overlap(late) >= late.Length()
}
