package roster

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/log2span/log2span/internal/kube"
)

// A group is the logs that are taken for one cluster so far.
type group struct {
	into *group // set once it has been merged
	logs []*log
	// folder holds the homes of all its logs.
	folder string
	ids    []string
	etcds  []*log
	// apiserver is true if it has an apiserver's log.
	apiserver bool
	// eventKeys and otherKeys are the sums over its etcds, and namedEvents is true if one has "events" in its name.
	eventKeys, otherKeys int
	namedEvents          bool

	// events is the etcd that keeps its Events apart, and serves leads back from that.
	events, serves *group
	name           string
}

func newGroup(l *log, home string) *group {
	g := &group{logs: []*log{l}, folder: home, ids: slices.Clone(l.clusterIDs), apiserver: l.isAPIServer()}
	if l.isEtcd() {
		l.history = l.revisions.history()
		g.etcds, g.eventKeys, g.otherKeys = []*log{l}, l.eventKeys, l.otherKeys
		g.namedEvents = strings.Contains(l.stem+l.pod+l.container+l.memberName, "events") || strings.Contains(path.Base(l.folder), "etcd-events")
	}
	return g
}

func (g *group) final() *group {
	for g.into != nil {
		g = g.into
	}
	return g
}

// groupsOf returns the distinct groups of the logs, in their order.
func groupsOf(logs []*log) (groups []*group) {
	seen := map[*group]bool{}
	for _, l := range logs {
		if g := l.group.final(); !seen[g] {
			seen[g], groups = true, append(groups, g)
		}
	}
	return groups
}

func (g *group) isWhole() bool { return len(g.etcds) > 0 && g.apiserver }

// keepsEvents reports whether g looks like the etcd of --etcd-servers-overrides=/events.
func (g *group) keepsEvents() bool { return g.otherKeys == 0 && (g.namedEvents || g.eventKeys > 0) }

func (g *group) merge(other *group) {
	a, b := g.final(), other.final()
	if a == b {
		return
	}
	if len(a.logs) < len(b.logs) { // keeps the chain that final follows short
		a, b = b, a
	}
	for !isBelow(b.folder, a.folder) && path.Dir(a.folder) != a.folder {
		a.folder = path.Dir(a.folder)
	}
	a.logs, a.etcds = append(a.logs, b.logs...), append(a.etcds, b.etcds...)
	a.ids = slices.Compact(slices.Sorted(slices.Values(append(a.ids, b.ids...))))
	a.eventKeys, a.otherKeys = a.eventKeys+b.eventKeys, a.otherKeys+b.otherKeys
	a.apiserver, a.namedEvents = a.apiserver || b.apiserver, a.namedEvents || b.namedEvents
	a.events, b.into = cmp.Or(a.events, b.events), a
	if a.events != nil && a.events.final() == a {
		a.events = nil
	}
}

func (g *group) mergeUnlessIDsDiffer(other *group) {
	if !g.final().idsDiffer(other.final()) {
		g.merge(other)
	}
}

func (g *group) idsDiffer(other *group) bool {
	return len(g.ids) > 0 && len(other.ids) > 0 && !slices.ContainsFunc(g.ids, func(id string) bool { return slices.Contains(other.ids, id) })
}

// revisionsDiffer reports whether two of the groups' etcds contradict each other.
// Between files of one folder, their keys or their names must also suggest two etcds.
func (g *group) revisionsDiffer(other *group) bool {
	const enough = 8 // logs of each group
	series := func(l *log) string {
		name, _ := kube.NodeSeries(l.node)
		return name
	}
	for _, a := range g.etcds[:min(len(g.etcds), enough)] {
		for _, b := range other.etcds[:min(len(other.etcds), enough)] {
			if a.history.contradicts(b.history) && (a.folder != b.folder || g.keepsEvents() != other.keepsEvents() || series(a) != series(b)) {
				return true
			}
		}
	}
	return false
}

// differs reports whether two groups have different etcds.
func (g *group) differs(other *group) bool {
	byName := func(g *group) bool { return g.namedEvents && g.keepsEvents() }
	return g.idsDiffer(other) || g.revisionsDiffer(other) || len(g.etcds) > 0 && len(other.etcds) > 0 && byName(g) != byName(other)
}

// adopt merges other into g if it can, and reports whether it did. If other is the etcd for g's Events, it notes that.
func (g *group) adopt(other *group) bool {
	if g, other = g.final(), other.final(); !g.differs(other) {
		g.merge(other)
		return true
	}
	if g.events == nil && other.keepsEvents() && !other.apiserver && !g.keepsEvents() {
		g.events = other
	}
	return false
}

// gather merges logs that their names suggest are of one cluster, unless their etcds differ.
// If there are several etcds, a log goes with the etcd that is named like it, or else with the main one.
func gather(logs []*log) {
	groups := groupsOf(logs)
	rank := func(g *group) int {
		switch {
		case len(g.etcds) == 0:
			return 2
		case g.keepsEvents():
			return 1
		}
		return 0
	}
	slices.SortStableFunc(groups, func(a, b *group) int { return cmp.Or(rank(a)-rank(b), b.otherKeys-a.otherKeys) })
	var heads []*group
	for _, g := range groups {
		first := g.logs[0]
		namesake := slices.IndexFunc(heads, func(head *group) bool {
			return len(g.etcds) == 0 && !head.final().keepsEvents() && slices.ContainsFunc(head.final().etcds, first.isNamedLike)
		})
		if !slices.ContainsFunc(heads[max(0, namesake):], func(head *group) bool { return head.adopt(g) }) {
			heads = append(heads, g)
		}
	}
}

func (l *log) isNamedLike(other *log) bool {
	if l.node != "" || other.node != "" {
		return l.node == other.node
	}
	return l.folder == other.folder && l.stem == other.stem
}
