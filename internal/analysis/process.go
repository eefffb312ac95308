package analysis

import (
	"cmp"

	"github.com/log2span/log2span/converter/tree"
	"github.com/log2span/log2span/internal/facts"
)

const (
	maxProcesses = 1024
	maxMembers   = 64
)

// A process is one program's part of one log.
type process struct {
	service string
	name    string
	etcd    bool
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

// processes are those met so far.
type processes struct {
	byKey map[facts.Process]*process
	all   []*process
	// members are the etcd member IDs that any log names.
	members map[string]bool
}

func (ps *processes) of(t *tree.Trace) *process {
	key := facts.ProcessOf(t)
	p := ps.byKey[key]
	if p == nil && len(ps.all) >= maxProcesses {
		key = facts.Process{Log: "other logs", Source: tree.Source{Service: key.Service}}
		p = ps.byKey[key]
	}
	if p == nil {
		if ps.byKey == nil {
			ps.byKey, ps.members = map[facts.Process]*process{}, map[string]bool{}
		}
		p = &process{service: keep(key.Service), name: keep(cmp.Or(key.Pod, key.Host, key.Log)), etcd: t.Emitter == tree.Etcd}
		ps.byKey[key], ps.all = p, append(ps.all, p)
	}
	if p.etcd {
		p.tracesWrites = p.tracesWrites || t.Main().Role.IsTxn()
		p.tracesReads = p.tracesReads || roleOf(t) == request
		p.serves = p.serves || t.Evidence != ""
		if t.Root.Kind == tree.KindRecord {
			for _, field := range [...]string{"member", "leader", "to"} {
				if id := t.Root.Field(field); id != "" && !ps.members[id] && len(ps.members) < maxMembers {
					ps.members[keep(id)] = true
				}
			}
		}
	}
	return p
}

// count returns the number of etcd processes, and of the others.
func (ps *processes) count() (etcd, others int) {
	for _, p := range ps.all {
		if p.etcd {
			etcd++
		}
	}
	return etcd, len(ps.all) - etcd
}

// membersMissing reports whether the logs name more etcd members than there are logs of.
func (ps *processes) membersMissing() bool {
	etcd, _ := ps.count()
	return len(ps.members) > etcd
}
