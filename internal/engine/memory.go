package engine

import (
	"cmp"
	"slices"

	"github.com/log2span/log2span/converter"
	"github.com/log2span/log2span/converter/tree"
	"github.com/log2span/log2span/internal/kube"
)

// After a restart, follow and the connector read only the last minutes of a log again. But a
// member's name, the leader or an alarm is logged once, and explains requests for days. So
// the engine remembers the last such events, and the drivers store them.

const (
	// rememberedAlike is enough to know a disk that has stalled more than once.
	rememberedAlike = 2
	maxRemembered   = 128
)

// lastingKinds are the events that bear on requests long after them.
var lastingKinds = []string{
	kube.MemberDescribed, kube.VotersListed, kube.BecameLeader, kube.LeaderElected, kube.LeaderChanged,
	kube.MemberStarted, kube.MemberStopped, kube.MemberUnreachable, kube.MemberReachable,
	kube.SlowFdatasync, kube.Alarm, kube.AlarmDisarmed, kube.APIServerStarted,
}

// A Remembered is an event as it is stored. Later releases must be able to read its JSON.
type Remembered struct {
	Trace     []byte       `json:"trace"`
	Span      []byte       `json:"span"`
	Kind      tree.Kind    `json:"kind"`
	Operation string       `json:"operation"`
	Start     int64        `json:"start"`
	End       int64        `json:"end"`
	Emitter   tree.Emitter `json:"emitter"`
	Source    tree.Source  `json:"source"`
	Log       string       `json:"log"`
	Node      string       `json:"node,omitempty"`
	SameAs    string       `json:"same_as,omitempty"`
	Event     tree.Event   `json:"event"`
}

func rememberedOf(t *tree.Trace) Remembered {
	s := t.Main()
	return Remembered{
		Trace: slices.Clone(t.ID[:]), Span: slices.Clone(s.ID[:]), Kind: s.Kind, Operation: s.Operation, Start: s.Start.At, End: s.End.At,
		Emitter: t.Emitter, Source: t.Source, Log: t.Origin.Log, Node: t.Origin.Node, SameAs: t.Origin.SameAs, Event: *t.Event,
	}
}

func (r *Remembered) trace() *tree.Trace {
	exactly := func(at int64) tree.Time { return tree.Time{At: at, Min: at, Max: at} }
	t := &tree.Trace{
		Root:    &tree.Span{Kind: r.Kind, Operation: r.Operation, Start: exactly(r.Start), End: exactly(r.End)},
		Emitter: r.Emitter, Source: r.Source, Origin: tree.Origin{Log: r.Log, File: r.Log, Node: r.Node, SameAs: r.SameAs},
	}
	converter.Interpret(t)
	t.Event = new(r.Event)
	copy(t.ID[:], r.Trace)
	copy(t.Root.ID[:], r.Span)
	return t
}

// alike reports whether two events of one log say the same kind of thing of the same subject.
func (r *Remembered) alike(other *Remembered) bool {
	tells := func(m *tree.Member) [4]bool {
		m = cmp.Or(m, &tree.Member{})
		return [4]bool{m.Name != "", m.Version != "", m.Address != "", m.Heartbeat != 0}
	}
	a, b := &r.Event, &other.Event
	return r.Log == other.Log && a.Kind == b.Kind && a.Subject == b.Subject && tells(a.Member) == tells(b.Member)
}

// A memory has the lasting events in the order of time.
type memory struct {
	events []Remembered
	// unrecalled are those of an earlier run that the logs have not yet reached.
	unrecalled []Remembered
}

// Memory returns what to give the next run as [Config.Memory].
func (e *Engine) Memory() []Remembered { return slices.Concat(e.memory.events, e.memory.unrecalled) }

// remember takes each trace in its turn. Before it, the diagnosis is told of the
// earlier run's events that have not been read again.
func (e *Engine) remember(t *tree.Trace) {
	m := &e.memory
	for len(m.unrecalled) > 0 && m.unrecalled[0].End < t.Root.End.At {
		r := m.unrecalled[0]
		c := e.byName[r.Source.Cluster]
		if c == nil {
			c = e.newCluster(r.Source.Cluster)
		}
		c.diagnoser.Recall(r.trace())
		m.add(r)
		m.unrecalled = m.unrecalled[1:]
	}
	if t.Event != nil && slices.Contains(lastingKinds, t.Event.Kind) {
		r := rememberedOf(t)
		m.unrecalled = slices.DeleteFunc(m.unrecalled, func(old Remembered) bool { return slices.Equal(old.Span, r.Span) })
		m.add(r)
	}
}

func (m *memory) add(r Remembered) {
	oldest, alike := -1, 0
	for i := range slices.Backward(m.events) {
		if slices.Equal(m.events[i].Span, r.Span) {
			return
		}
		if m.events[i].alike(&r) {
			oldest, alike = i, alike+1
		}
	}
	if alike >= rememberedAlike {
		m.events = slices.Delete(m.events, oldest, oldest+1)
	}
	m.events = append(slices.Delete(m.events, 0, max(0, len(m.events)+1-maxRemembered)), r)
}
