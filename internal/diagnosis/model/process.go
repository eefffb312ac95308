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

// processes are those met so far.
type processes struct {
	cluster                  *Cluster
	all, apiservers, members []*Process
	byKey                    map[tree.Process]*Process
	byID                     map[string]*Process
	// voters are the members as raft last listed them, or nil.
	voters []string
	// peerNames has the names of members by the address that their peers call.
	peerNames map[string]string
	// fileNames counts the processes whose first log has each name.
	fileNames map[string]int
}

func newProcesses(c *Cluster) processes {
	return processes{
		cluster: c, byKey: map[tree.Process]*Process{}, byID: map[string]*Process{},
		peerNames: map[string]string{}, fileNames: map[string]int{},
	}
}

func (ps *processes) add(p *Process) *Process {
	p.Number, p.Heartbeat, p.cluster = len(ps.all), defaultHeartbeat, ps.cluster
	ps.all, ps.members = append(ps.all, p), nil
	if p.Service == kube.APIServer {
		ps.apiservers = append(ps.apiservers, p)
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

func (ps *processes) find(t *tree.Trace) *Process {
	key := t.Process()
	if known := ps.byKey[key]; known != nil {
		return known
	}
	pod := t.Source.Pod
	if len(ps.all) >= maxProcesses {
		key, pod = tree.Process{Log: "other logs", Source: tree.Source{Service: key.Service}}, ""
	}
	if ps.byKey[key] == nil {
		ps.byKey[key] = ps.add(&Process{Service: own(key.Service), Node: own(key.Host), pod: own(pod), path: text.Safe(t.Origin.Log)})
		ps.fileNames[filepath.Base(text.Safe(t.Origin.Log))]++
	}
	return ps.byKey[key]
}

// member returns the member with that ID, or nil if there is no ID or no room.
func (ps *processes) member(id string) *Process {
	if id == "" {
		return nil
	}
	if id = Clean(id); ps.byID[id] == nil && len(ps.byID) < maxMembers {
		id = strings.Clone(id)
		ps.byID[id] = ps.add(&Process{Service: kube.Etcd, ID: id})
	}
	return ps.byID[id].Final()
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
	for _, t := range from.waiting {
		own := into.track(t.place)
		*own = Union(*own, t.Track)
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
func (ps *processes) describe(p *Process, t *tree.Trace) {
	told := t.Event.Member
	if told == nil {
		return
	}
	ps.members = nil
	if told.PeerAddress != "" {
		if peer := ps.member(t.Event.Subject); peer != nil {
			peer.PeerAddress = own(told.PeerAddress)
		}
		return
	}
	if t.Event.Kind == kube.VotersListed {
		ps.voters = nil
		for _, id := range told.Voters {
			ps.voters = append(ps.voters, own(id))
			ps.member(id)
		}
	}
	if told.Name != "default" {
		p.memberName = cmp.Or(own(told.Name), p.memberName)
	}
	p.Version, p.Address = cmp.Or(own(told.Version), p.Version), cmp.Or(own(told.Address), p.Address)
	p.Heartbeat = cmp.Or(int64(told.Heartbeat), p.Heartbeat)
	for _, peer := range told.Peers {
		if len(ps.peerNames) < maxMembers {
			ps.peerNames[own(peer.Address)] = own(peer.Name)
		}
	}
}

// Processes returns all that were met, also those that turned out to be another.
func (ps *processes) Processes() []*Process { return ps.all }

// APIServers returns the kube-apiservers.
func (ps *processes) APIServers() []*Process { return ps.apiservers }

// Members returns the members of etcd as they are now, with or without a log.
func (ps *processes) Members() (members []*Process) {
	if ps.members != nil {
		return ps.members
	}
	unidentified := 0
	for _, p := range ps.all {
		if p.IsEtcd() && p.same == nil && len(p.Logs) > 0 {
			members = append(members, p)
			if p.ID == "" {
				unidentified++
			}
		}
	}
	for _, p := range ps.all {
		// One that was added and is no voter has been removed again.
		if p.IsEtcd() && p.same == nil && len(p.Logs) == 0 && (slices.Contains(ps.voters, p.ID) || len(ps.voters) == 0 && p.PeerAddress == "") {
			if unidentified--; unidentified < 0 { // or else one of those logs may be its own
				members = append(members, p)
			}
		}
	}
	return slices.Clip(members)
}

// Voters returns how many members raft last listed, or 0.
func (ps *processes) Voters() int { return len(ps.voters) }

// Logs counts the processes of a service that have a log.
func (ps *processes) Logs(service string) (n int) {
	for _, p := range ps.all {
		if p.Service == service && p.same == nil && len(p.Logs) > 0 {
			n++
		}
	}
	return n
}
