package analysis

import (
	"cmp"
	"net"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/log2span/log2span/converter/tree"
	"github.com/log2span/log2span/internal/facts"
	"github.com/log2span/log2span/internal/kube"
)

const (
	maxProcesses = 1024
	maxMembers   = 64
)

// A process is one etcd member or API server, through its restarts and over all
// its logs. A member that other logs name is one too, even if it has no log.
type process struct {
	number  int // its place in processes.all
	service string
	etcd    bool
	version string
	// What it can be called by, the best first.
	memberName, node, pod, path, peerAddress string
	// A member's ID, the address that it serves clients on, and its heartbeat interval.
	id, address string
	heartbeat   int64
	// same is set if it has turned out to be another.
	same *process
	logs []*logSpan

	// tracesReads is true once it has printed any request, and tracesWrites once
	// that was a transaction, as it can be from etcd 3.5.
	tracesReads, tracesWrites bool
	// serves is true once one of its traces has been joined to an API request.
	serves bool
	// before is its last mark that has left the window, if past is true.
	before mark
	past   bool
}

// A mark is an instant at which a process is known to have been running.
type mark struct {
	at      int64
	request bool // a client's request began
	trouble bool // it belongs to something slow
}

func (p *process) forget(m mark) {
	if !p.past || m.at > p.before.at {
		p.before, p.past = m, true
	}
}

// stores reports whether p is etcd, or kine in its place.
func (p *process) stores() bool { return p.etcd || p.service == kube.Kine }

func (p *process) final() *process {
	for p != nil && p.same != nil {
		p = p.same
	}
	return p
}

// token stands for the process where a name is wanted, since a later line can give it a better one.
func (p *process) token() string {
	if p == nil {
		return ""
	}
	return "\x00" + strconv.Itoa(p.number)
}

// processes are those met so far.
type processes struct {
	all   []*process
	byKey map[facts.Process]*process
	byID  map[string]*process
	// voters are the members as raft last listed them, or nil.
	voters []string
	// peerNames has the names of members by the address that their peers call.
	peerNames map[string]string
}

func newProcesses() processes {
	return processes{
		byKey: map[facts.Process]*process{},
		byID:  map[string]*process{}, peerNames: map[string]string{},
	}
}

func (ps *processes) add(p *process) *process {
	p.number, p.heartbeat, ps.all = len(ps.all), 100*millisecond, append(ps.all, p)
	return p
}

// of returns the process that logged t, and learns what t shows of it.
func (ps *processes) of(t *tree.Trace) *process {
	p := ps.find(t, facts.ProcessOf(t))
	if p = p.final(); p.etcd {
		id := cmp.Or(t.Source.Member, t.Root.Field("local-member-id"))
		if t.Event != nil && kube.IsElection(t.Event.Kind) {
			id = t.Root.Field("member")
		}
		p = ps.identify(p, id)
		p.tracesWrites = p.tracesWrites || t.Main().Role.IsTxn()
		p.tracesReads = p.tracesReads || roleOf(t) == request
		p.serves = p.serves || t.Evidence != ""
		if t.Root.Kind == tree.KindRecord {
			ps.member(t.Root.Field("leader"))
			ps.member(t.Root.Field("to"))
		}
	}
	p.noteLine(t)
	return p
}

func (ps *processes) find(t *tree.Trace, key facts.Process) *process {
	node, pod := key.Host, t.Source.Pod
	if ps.byKey[key] == nil && len(ps.all) >= maxProcesses {
		key, node, pod = facts.Process{Log: "other logs", Source: tree.Source{Service: key.Service}}, "", ""
	}
	if ps.byKey[key] == nil {
		ps.byKey[key] = ps.add(&process{
			service: keep(key.Service), etcd: t.Emitter == tree.Etcd, node: keep(node), pod: keep(pod), path: keepPath(t.Origin.Log),
		})
	}
	return ps.byKey[key]
}

// member returns the member with that ID, or nil if there is no ID or no room.
func (ps *processes) member(id string) *process {
	if ps.byID[id] == nil && id != "" && len(ps.byID) < maxMembers {
		ps.byID[keep(id)] = ps.add(&process{service: kube.Etcd, etcd: true, id: keep(id)})
	}
	return ps.byID[id].final()
}

// identify notes a member's own ID, and returns the process that it is from now on.
func (ps *processes) identify(p *process, id string) *process {
	if id == "" || p.id == id {
		return p
	}
	known := ps.member(id)
	switch {
	case known == nil || known == p:
		return p
	case len(known.logs) == 0:
		known.same, p.id, p.peerAddress = p, known.id, known.peerAddress
		return p
	case p.id != "": // a log that several members share
		return known
	}
	p.same, known.logs = known, append(known.logs, p.logs...) // an earlier run's log
	return known
}

// describe learns from an event that only describes.
func (ps *processes) describe(p *process, t *tree.Trace) {
	field := func(key string) string { return keep(t.Root.Field(key)) }
	if address := field("peer-address"); address != "" {
		if peer := ps.member(t.Event.Subject); peer != nil {
			peer.peerAddress = address
		}
		return
	}
	if t.Event.Kind == kube.VotersListed {
		ps.voters = strings.Fields(field("voters"))
	}
	if name := field("name"); name != "default" {
		p.memberName = cmp.Or(name, p.memberName)
	}
	p.version, p.address = cmp.Or(field("version"), p.version), cmp.Or(field("address"), p.address)
	if interval, err := time.ParseDuration(field("heartbeat-interval")); err == nil {
		p.heartbeat = int64(interval)
	}
	for peer := range strings.SplitSeq(t.Root.Field("initial-cluster"), ",") {
		name, url, _ := strings.Cut(peer, "=")
		if _, address, ok := strings.Cut(url, "://"); ok && len(ps.peerNames) < maxMembers {
			ps.peerNames[keep(address)] = keep(name)
		}
	}
}

// members returns the members of etcd as they are now, with or without a log.
func (ps *processes) members() (members []*process) {
	for _, id := range ps.voters {
		ps.member(id)
	}
	unidentified := 0
	for _, p := range ps.all {
		if p.etcd && p.same == nil && len(p.logs) > 0 {
			members = append(members, p)
			if p.id == "" {
				unidentified++
			}
		}
	}
	for _, p := range ps.all {
		// One that was added and is no voter has been removed again.
		if p.etcd && p.same == nil && len(p.logs) == 0 && (slices.Contains(ps.voters, p.id) || len(ps.voters) == 0 && p.peerAddress == "") {
			if unidentified--; unidentified < 0 { // or else one of those logs may be its own
				members = append(members, p)
			}
		}
	}
	return members
}

// membersMissing reports whether the logs name an etcd member whose own log is missing.
func (ps *processes) membersMissing() bool {
	return slices.ContainsFunc(ps.members(), func(p *process) bool { return len(p.logs) == 0 })
}

func (ps *processes) apiservers() []*process {
	return slices.DeleteFunc(slices.Clone(ps.all), func(p *process) bool { return p.service != kube.APIServer })
}

// nameOf returns what an operator calls p.
func (ps *processes) nameOf(p *process) string {
	if p = p.final(); p == nil {
		return ""
	}
	file := filepath.Base(p.path)
	if slices.ContainsFunc(ps.all, func(other *process) bool { return other != p && filepath.Base(other.path) == file }) || p.path == "" {
		file = p.path
	}
	if p.service == kube.APIServer && len(ps.apiservers()) == 1 {
		file = p.service
	}
	host, _, _ := net.SplitHostPort(p.peerAddress) // empty without one
	if ip := net.ParseIP(host); ip != nil && ip.IsLoopback() {
		host = ""
	}
	return cmp.Or(p.memberName, p.node, p.pod, ps.peerNames[p.peerAddress], file, host, p.id)
}

// named returns the name that a token stands for, and any other text as it is.
func (ps *processes) named(text string) string {
	if p := ps.byToken(text); p != nil {
		return ps.nameOf(p)
	}
	return text
}

// byToken returns the process that text is the token of, or nil.
func (ps *processes) byToken(text string) *process {
	digits, isToken := strings.CutPrefix(text, "\x00")
	if number, err := strconv.Atoi(digits); isToken && err == nil {
		return ps.all[number]
	}
	return nil
}
