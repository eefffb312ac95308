package roster

import (
	"cmp"
	"path"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/log2span/log2span/converter/tree"
	"github.com/log2span/log2span/internal/kube"
	"github.com/log2span/log2span/internal/text"
)

// maxCompared bounds the etcd logs whose revisions are compared with each other's.
const maxCompared = 1024

// settleClusters merges the logs into groups, by the best evidence first. No step merges etcds whose cluster IDs differ.
func (r *Roster) settleClusters(logs []*log, ties []tie) {
	homes := homesOf(logs)
	for _, l := range logs {
		l.group = newGroup(l, homes[l])
	}
	mergeByContent(logs, ties, homes)

	// The smallest folder with both an etcd's log and an apiserver's is one cluster. Above a
	// node's folder that waits for the names of nodes, which can tell two clusters' logs apart there.
	gatherHomes(slices.DeleteFunc(slices.Clone(logs), func(l *log) bool {
		node, _ := nodeFolder(l.folder)
		return node != "" && !isBelow(homes[l], node)
	}), homes)
	if !r.oneCluster {
		r.gatherNodes(logs, homes)
	}
	gatherHomes(logs, homes)
	if r.oneCluster {
		gather(logs)
	}

	// What is left over beside a single cluster, such as a member with no apiserver, is part of it.
	groups := groupsOf(logs)
	whole := slices.DeleteFunc(slices.Clone(groups), func(g *group) bool { return !g.isWhole() })
	for _, g := range groups {
		if g.isWhole() {
			continue
		}
		below := slices.DeleteFunc(slices.Clone(whole), func(other *group) bool { return !isBelow(other.folder, g.folder) })
		if len(below) == 1 {
			below[0].adopt(g)
		}
	}
	r.nameClusters(logs)
}

// mergeByContent merges the logs that show themselves to be of one cluster.
func mergeByContent(logs []*log, ties []tie, homes map[*log]string) {
	mergeSuccessors(logs, homes)
	byID, byFirst := map[string]*log{}, map[tree.SpanID]*log{}
	for _, l := range logs {
		for _, id := range slices.Concat(l.clusterIDs, l.members) {
			byID[id] = cmp.Or(byID[id], l)
			byID[id].group.mergeUnlessIDsDiffer(l.group)
		}
		if l.first != (tree.SpanID{}) {
			byFirst[l.first] = cmp.Or(byFirst[l.first], l)
			byFirst[l.first].group.mergeUnlessIDsDiffer(l.group)
		}
	}
	for _, t := range ties {
		if !t.byObject {
			t.log.group.mergeUnlessIDsDiffer(t.other.group)
		}
	}
	etcds := slices.DeleteFunc(slices.Clone(logs), func(l *log) bool { return !l.isEtcd() })
	etcds = etcds[:min(len(etcds), maxCompared)]
	for i, a := range etcds {
		for _, b := range etcds[:i] {
			if a.group.final() != b.group.final() && a.history.agrees(b.history) {
				a.group.mergeUnlessIDsDiffer(b.group)
			}
		}
	}
}

// mergeSuccessors merges an etcd with the one that ran before it in its place. A cluster
// that is restored from a backup gets a new ID, and the same apiserver calls both.
func mergeSuccessors(logs []*log, homes map[*log]string) {
	// Kubernetes has its etcd compact every five minutes, so one that is silent for longer is not running.
	const silence = int64(10 * time.Minute)
	for _, home := range bucket(logs, func(l *log) string { return homes[l] }) {
		etcds := slices.DeleteFunc(slices.Clone(home), func(l *log) bool { return !l.isEtcd() || l.group.keepsEvents() })
		for _, runs := range bucket(etcds, func(l *log) string { return l.host + " " + cmp.Or(l.pod, path.Join(l.folder, l.stem, l.container)) }) {
			mergeIfSuccessive(runs, 0)
		}
		if slices.ContainsFunc(home, (*log).isAPIServer) {
			for _, files := range bucket(etcds, func(l *log) string { return l.folder }) {
				mergeIfSuccessive(files, silence)
			}
		}
	}
}

// mergeIfSuccessive merges logs if each begins more than that long after the one before has ended.
func mergeIfSuccessive(logs []*log, gap int64) {
	logs = slices.SortedFunc(slices.Values(logs), func(a, b *log) int { return cmp.Compare(a.zoned.from, b.zoned.from) })
	logs = slices.DeleteFunc(logs, func(l *log) bool { return l.zoned == period{} })
	for i := 1; i < len(logs); i++ {
		if logs[i].zoned.gap(logs[i-1].zoned) <= gap {
			return
		}
	}
	for _, l := range logs {
		logs[0].group.merge(l.group)
	}
}

// homesOf returns, for each log, the smallest folder around it that holds both an etcd's log and an apiserver's, or ".".
func homesOf(logs []*log) map[*log]string {
	hasEtcd, hasAPIServer := map[string]bool{}, map[string]bool{}
	for _, l := range logs {
		for folder := l.folder; folder != path.Dir(folder); folder = path.Dir(folder) {
			hasEtcd[folder], hasAPIServer[folder] = hasEtcd[folder] || l.isEtcd(), hasAPIServer[folder] || l.isAPIServer()
		}
	}
	homes := map[*log]string{}
	for _, l := range logs {
		homes[l] = "."
		for folder := l.folder; folder != path.Dir(folder) && homes[l] == "."; folder = path.Dir(folder) {
			if hasEtcd[folder] && hasAPIServer[folder] {
				homes[l] = folder
			}
		}
	}
	return homes
}

// gatherHomes gathers the logs of each home, except those that belong to a cluster further down.
func gatherHomes(logs []*log, homes map[*log]string) {
	placed := map[*group]string{} // the deepest home of each group
	for _, l := range logs {
		if g := l.group.final(); isBelow(homes[l], cmp.Or(placed[g], ".")) {
			placed[g] = homes[l]
		}
	}
	logs = slices.DeleteFunc(slices.Clone(logs), func(l *log) bool {
		deepest := placed[l.group.final()]
		return deepest != homes[l] && isBelow(deepest, homes[l])
	})
	for _, home := range bucket(logs, func(l *log) string { return homes[l] }) {
		gather(home)
	}
}

// gatherNodes gathers the folders that are named like nodes of one cluster: cp-1 and cp-2, but not prod-cp-1 and test-cp-1.
func (r *Roster) gatherNodes(logs []*log, homes map[*log]string) {
	series := func(l *log) string {
		node, name := nodeFolder(l.folder)
		if node == "" {
			return ""
		}
		parts := []string{path.Dir(node), name}
		// A node can hold several clusters, each in a folder or a namespace.
		if below, found := strings.CutPrefix(homes[l], node+"/"); found {
			parts = append(parts, slices.DeleteFunc(strings.Split(below, "/"), namesNoCluster)...)
		}
		return strings.Join(parts, "\x00")
	}
	for _, nodes := range bucket(logs, series) {
		if series(nodes[0]) == "" {
			continue
		}
		before := slices.DeleteFunc(groupsOf(nodes), func(g *group) bool { return !g.isWhole() })
		folders := make([]string, len(before))
		for i, g := range before {
			folders[i] = g.folder
		}
		gather(nodes)
		if after := slices.DeleteFunc(groupsOf(nodes), func(g *group) bool { return !g.isWhole() }); len(after) < len(before) {
			r.remark("%s were taken for nodes of one cluster by their names alone; if they are not, give each cluster's logs by themselves",
				text.Clip(strings.Join(folders, ", "), 200))
		}
	}
}

// nodeFolder returns the innermost folder that is named like a node, and what that name shares with the cluster's other nodes.
func nodeFolder(folder string) (node, series string) {
	for ; folder != path.Dir(folder); folder = path.Dir(folder) {
		if series, isNode := kube.NodeSeries(path.Base(folder)); isNode {
			return folder, series
		}
	}
	return "", ""
}

// namesNoCluster reports whether a folder is one that any node has, or is named for a date.
func namesNoCluster(name string) bool {
	return strings.Trim(name, "0123456789-_.:TZ") == "" || slices.Contains([]string{"var", "log", "logs", "pods", "containers", "kube-system"}, name)
}

func isBelow(folder, top string) bool {
	return top == "." || folder == top || strings.HasPrefix(folder, strings.TrimSuffix(top, "/")+"/")
}

// nameClusters calls each cluster by the part of its folder that tells it from the others, or else by its ID.
func (r *Roster) nameClusters(logs []*log) {
	all := groupsOf(logs)
	for _, g := range all {
		if g.events != nil {
			g.events.final().serves = g
		}
	}
	clusters := slices.DeleteFunc(slices.Clone(all), func(g *group) bool { return g.serves != nil })
	if len(clusters) > 1 {
		top, inFolder := clusters[0].folder, map[string]int{}
		for _, g := range clusters {
			inFolder[g.folder]++
			for top != path.Dir(top) && (g.folder == top || !isBelow(g.folder, top)) {
				top = path.Dir(top)
			}
		}
		for _, g := range clusters {
			first := slices.MinFunc(g.logs, func(a, b *log) int { return a.compare(b.key) })
			inTop := func(folder string) string { return strings.TrimPrefix(folder, strings.TrimSuffix(top, "/")+"/") }
			switch {
			case g.folder != "." && inFolder[g.folder] == 1:
				g.name = inTop(g.folder)
			case len(g.ids) > 0:
				g.name = g.ids[0]
			case inFolder[g.folder] > 1 && first.folder != g.folder:
				g.name = inTop(first.folder)
			case inFolder[g.folder] > 1:
				g.name = cmp.Or(first.pod, first.stem, "other")
			default:
				g.name = "other"
			}
		}
		// The engine keeps clusters apart by their names.
		taken := map[string]int{}
		for _, g := range clusters {
			if taken[g.name]++; taken[g.name] > 1 {
				g.name += "-" + strconv.Itoa(taken[g.name])
			}
		}
		r.remarkOnClusters(clusters)
	}
	for _, g := range all {
		if g.serves != nil {
			g.name = path.Join(cmp.Or(g.serves.name, r.cluster), "etcd-events")
			r.remark("%s: this etcd is not the main one, so it was kept apart as %s, with the requests for Events", g.logs[0].log, g.name)
		}
	}
	for _, l := range logs {
		g := l.group.final()
		l.cluster, l.group = g.name, nil
		if g.events != nil && l.isAPIServer() {
			l.eventsCluster = g.events.final().name
		}
	}
}

// remarkOnClusters lists several clusters, and names two that nothing in their logs tells apart, if there are any.
func (r *Roster) remarkOnClusters(clusters []*group) {
	var names []string
	for _, g := range clusters {
		names = append(names, g.name)
	}
	slices.Sort(names)
	advice := "; if they are of one, name it with --cluster"
	if r.oneCluster {
		advice = ", since their etcds differ"
	}
	r.remark("the logs are of %d clusters, which were kept apart: %s%s", len(names), text.Clip(strings.Join(names, ", "), 200), advice)
	for i, a := range clusters[:min(len(clusters), maxCompared)] {
		for _, b := range clusters[:i] {
			if !a.idsDiffer(b) && !a.revisionsDiffer(b) {
				r.remark("%s and %s were taken for different clusters by their folders alone", b.name, a.name)
				return
			}
		}
	}
}
