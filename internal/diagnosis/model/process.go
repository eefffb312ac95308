package model

import (
	"cmp"
	"net"
	"path/filepath"
	"slices"
	"strings"

	"github.com/log2span/log2span/converter/tree"
	"github.com/log2span/log2span/internal/kube"
	"github.com/log2span/log2span/internal/text"
)

const (
	maxProcesses = 1024
	maxMembers   = 64
	// defaultHeartbeat is etcd's own.
	defaultHeartbeat = 100 * Millisecond
)

// A Process is one etcd member or API server, through its restarts and over all
// its logs. A member that other logs name is one too, even if it has no log.
type Process struct {
	// Number is its place in [Cluster.Processes].
	Number                 int
	Service, Version, Node string
	// ID, Address and Heartbeat are a member's ID, the address that it serves clients on, and its heartbeat interval.
	ID, Address string
	Heartbeat   int64
	Logs        []*Log
	// PrintsReads is true once it has printed any request, and PrintsWrites once that was a
	// transaction, as it can be from etcd 3.5. Serves is true once a client has called it.
	PrintsReads, PrintsWrites, Serves bool
	Leaderless                        []Leaderless
	activity

	cluster                            *Cluster
	memberName, pod, path, PeerAddress string
	// same is set if it has turned out to be another.
	same *Process
	// learning is true from a member's start until it hears of a leader.
	learning bool
}

// IsEtcd reports whether p is a member of etcd.
func (p *Process) IsEtcd() bool { return p.Service == kube.Etcd }

// Stores reports whether p is etcd, or kine in its place.
func (p *Process) Stores() bool { return p.IsEtcd() || p.Service == kube.Kine }

// InControlPlane reports whether p is a kube-apiserver or its datastore. The failures of other programs are not the cluster's.
func (p *Process) InControlPlane() bool { return p.Stores() || p.Service == kube.APIServer }

// Final returns the process that p has turned out to be.
func (p *Process) Final() *Process {
	for p != nil && p.same != nil {
		p = p.same
	}
	return p
}

// Label returns the best name that p has apart from that of its file, or "".
func (p *Process) Label() string { return p.name("") }

// Name returns what an operator calls p.
func (p *Process) Name() string {
	if p = p.Final(); p == nil {
		return ""
	}
	file := filepath.Base(p.path)
	if p.cluster.fileNames[file] != 1 {
		file = p.path
	}
	return p.name(file)
}

func (p *Process) name(file string) string {
	if known := cmp.Or(p.memberName, p.Node, p.pod, p.cluster.peerNames[p.PeerAddress]); known != "" {
		return known
	}
	if len(p.cluster.apiservers) == 1 && p.Service == kube.APIServer {
		return p.Service
	}
	host, _, _ := net.SplitHostPort(p.PeerAddress) // empty without one
	if ip := net.ParseIP(host); ip != nil && ip.IsLoopback() {
		host = ""
	}
	return cmp.Or(file, host, p.ID)
}

func (c *Cluster) add(p *Process) *Process {
	p.Number, p.Heartbeat, p.cluster = len(c.all), defaultHeartbeat, c
	c.all, c.members = append(c.all, p), nil
	if p.Service == kube.APIServer {
		c.apiservers = append(c.apiservers, p)
	}
	return p
}

// ProcessOf returns the process that logged t.
func (c *Cluster) ProcessOf(t *tree.Trace) *Process {
	p := c.find(t).Final()
	if !p.IsEtcd() {
		return p
	}
	id := t.Source.Member
	if t.Event != nil {
		id = cmp.Or(id, t.Event.Writer)
		if kube.IsElection(t.Event.Kind) {
			id = t.Event.Writer
		}
		c.member(t.Event.To)
	}
	return c.identify(p, id)
}

func (c *Cluster) find(t *tree.Trace) *Process {
	key := t.Process()
	if known := c.byKey[key]; known != nil {
		return known
	}
	pod := t.Source.Pod
	if len(c.all) >= maxProcesses {
		key, pod = tree.Process{Log: "other logs", Source: tree.Source{Service: key.Service}}, ""
	}
	if c.byKey[key] == nil {
		c.byKey[key] = c.add(&Process{Service: own(key.Service), Node: own(key.Host), pod: own(pod), path: text.Safe(t.Origin.Log)})
		c.fileNames[filepath.Base(text.Safe(t.Origin.Log))]++
	}
	return c.byKey[key]
}

// member returns the member with that ID, or nil if there is no ID or no room.
func (c *Cluster) member(id string) *Process {
	if id == "" {
		return nil
	}
	if id = Clean(id); c.byID[id] == nil && len(c.byID) < maxMembers {
		id = strings.Clone(id)
		c.byID[id] = c.add(&Process{Service: kube.Etcd, ID: id})
	}
	return c.byID[id].Final()
}

// identify notes a member's own ID, and returns the process that it is from now on.
func (c *Cluster) identify(p *Process, id string) *Process {
	if id == "" || p.ID == id {
		return p
	}
	switch known := c.member(id); {
	case known == nil || known == p:
		return p
	case len(known.Logs) == 0:
		p.ID, p.PeerAddress = known.ID, known.PeerAddress
		return c.merge(known, p)
	case p.ID != "": // a log that several members share
		return known
	default: // an earlier run's log
		return c.merge(p, known)
	}
}

// merge makes all that is remembered of one process another's, which it returns.
func (c *Cluster) merge(from, into *Process) *Process {
	from.same, c.members = into, nil
	into.Logs, into.marks = append(into.Logs, from.Logs...), append(into.marks, from.marks...)
	into.memberName, into.Version = cmp.Or(into.memberName, from.memberName), cmp.Or(from.Version, into.Version)
	for i := range from.waiting {
		into.waiting[i] = Union(into.waiting[i], from.waiting[i])
	}
	for _, r := range c.Requests {
		r.Parts[0].Process = r.Process().Final()
	}
	for _, events := range c.events {
		for _, e := range events {
			e.Process, e.Member = e.Process.Final(), e.Member.Final()
		}
	}
	for _, t := range c.Terms {
		t.Leader, t.Previous = t.Leader.Final(), t.Previous.Final()
	}
	for _, a := range c.Absences {
		a.Member = a.Member.Final()
	}
	c.elections.lost = c.elections.lost.Final()
	return into
}

// describe learns from an event that only describes.
func (c *Cluster) describe(p *Process, t *tree.Trace) {
	logged := t.Event.Member
	if logged == nil {
		return
	}
	c.members = nil
	if logged.PeerAddress != "" {
		if peer := c.member(t.Event.Subject); peer != nil {
			peer.PeerAddress = own(logged.PeerAddress)
		}
		return
	}
	if t.Event.Kind == kube.VotersListed {
		c.voters = nil
		for _, id := range logged.Voters {
			c.voters = append(c.voters, own(id))
			c.member(id)
		}
	}
	if logged.Name != "default" {
		p.memberName = cmp.Or(own(logged.Name), p.memberName)
	}
	p.Version, p.Address = cmp.Or(own(logged.Version), p.Version), cmp.Or(own(logged.Address), p.Address)
	p.Heartbeat = cmp.Or(int64(logged.Heartbeat), p.Heartbeat)
	for _, peer := range logged.Peers {
		if len(c.peerNames) < maxMembers {
			c.peerNames[own(peer.Address)] = own(peer.Name)
		}
	}
}

// Processes returns all that were met, also those that turned out to be another.
func (c *Cluster) Processes() []*Process { return c.all }

// APIServers returns the kube-apiservers.
func (c *Cluster) APIServers() []*Process { return c.apiservers }

// Members returns the members of etcd as they are now, with or without a log.
func (c *Cluster) Members() (members []*Process) {
	if c.members != nil {
		return c.members
	}
	unidentified := 0
	for _, p := range c.all {
		if p.IsEtcd() && p.same == nil && len(p.Logs) > 0 {
			members = append(members, p)
			if p.ID == "" {
				unidentified++
			}
		}
	}
	for _, p := range c.all {
		// One that was added and is no voter has been removed again.
		if p.IsEtcd() && p.same == nil && len(p.Logs) == 0 && (slices.Contains(c.voters, p.ID) || len(c.voters) == 0 && p.PeerAddress == "") {
			if unidentified--; unidentified < 0 { // or else one of those logs may be its own
				members = append(members, p)
			}
		}
	}
	return slices.Clip(members)
}

// Voters returns how many members raft last listed, or 0.
func (c *Cluster) Voters() int { return len(c.voters) }

// Logs counts the processes of a service that have a log.
func (c *Cluster) Logs(service string) (n int) {
	for _, p := range c.all {
		if p.Service == service && p.same == nil && len(p.Logs) > 0 {
			n++
		}
	}
	return n
}
