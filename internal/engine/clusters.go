package engine

import (
	"cmp"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/log2span/log2span/converter/tree"
	"github.com/log2span/log2span/internal/kube"
)

// A Log is what is known of one log that tells its cluster.
type Log struct {
	// Path has slashes, and an archive in it counts as a folder.
	Path string
	// Namespace is that of its pod. Hosted control planes have one each.
	Namespace       string
	Etcd, APIServer bool // whose lines it holds
	ClusterID       string
	// First is the ID of its first trace, which a copy of the log shares, or zero.
	First tree.SpanID
}

func (l Log) folder() string {
	if l.Namespace == "" {
		return path.Dir(l.Path)
	}
	// The kubelet keeps the pods of all namespaces in one folder.
	if pods, _, found := strings.Cut("/"+l.Path, "/"+l.Namespace+"_"); found {
		return path.Join(pods[min(1, len(pods)):], l.Namespace)
	}
	return path.Dir(l.Path)
}

// A group is the logs that are taken for one cluster so far.
type group struct {
	folder string
	has    kinds
	ids    []string
	into   *group
}

type kinds struct{ etcd, apiserver bool }

func (k *kinds) add(l Log) { k.etcd, k.apiserver = k.etcd || l.Etcd, k.apiserver || l.APIServer }
func (k kinds) both() bool { return k.etcd && k.apiserver }

func (g *group) final() *group {
	for g.into != nil {
		g = g.into
	}
	return g
}

// merge makes two groups one, unless their IDs show that they are not.
func (g *group) merge(other *group) {
	a, b := g.final(), other.final()
	shared := slices.ContainsFunc(a.ids, func(id string) bool { return slices.Contains(b.ids, id) })
	if a == b || (len(a.ids) > 0 && len(b.ids) > 0 && !shared) {
		return
	}
	for !isBelow(b.folder, a.folder) && path.Dir(a.folder) != a.folder {
		a.folder = path.Dir(a.folder)
	}
	a.ids, b.into = append(a.ids, b.ids...), a
}

func isBelow(folder, top string) bool { return folder == top || strings.HasPrefix(folder, top+"/") }

// Clusters returns the name of each log's cluster, which is "" if there is only one.
//
// A cluster is the smallest folder that holds both an etcd's log and an
// apiserver's. Folders are one cluster all the same if their etcds print one
// cluster ID, or they share a log, or are named like nodes, or if oneCluster says so; but never if
// their etcds print different IDs.
func Clusters(logs []Log, oneCluster bool) []string {
	of, groups := groupByFolder(logs)
	byID, nodesOf := map[string]*group{}, map[string]*group{}
	for _, g := range groups {
		for _, id := range g.ids {
			byID[id] = cmp.Or(byID[id], g)
			byID[id].merge(g)
		}
	}
	byFirst := map[tree.SpanID]*group{}
	for i, l := range logs {
		if l.First != (tree.SpanID{}) {
			byFirst[l.First] = cmp.Or(byFirst[l.First], of[i])
			byFirst[l.First].merge(of[i])
		}
	}
	for _, g := range groups {
		if parent, isNode := aboveNode(g.folder); isNode || oneCluster {
			if oneCluster {
				parent = ""
			}
			nodesOf[parent] = cmp.Or(nodesOf[parent], g)
			nodesOf[parent].merge(g)
		}
	}
	// What is left over beside a single cluster, such as a member with no apiserver, is part of it.
	for _, g := range groups {
		if below := finalGroups(groups, g); !g.has.both() && len(below) == 1 {
			below[0].merge(g)
		}
	}
	return names(of)
}

// groupByFolder returns the group of each log, and all groups in a fixed order.
func groupByFolder(logs []Log) (of, groups []*group) {
	below := map[string]*kinds{}
	for _, l := range logs {
		for _, folder := range foldersAbove(l) {
			below[folder] = cmp.Or(below[folder], &kinds{})
			below[folder].add(l)
		}
	}
	byKey := map[string]*group{}
	for _, l := range logs {
		folders := foldersAbove(l)
		folder, key := folders[len(folders)-1], "\x00"+l.ClusterID // with no apiserver anywhere, the IDs decide
		if i := slices.IndexFunc(folders, func(f string) bool { return below[f].both() }); i >= 0 {
			folder, key = folders[i], folders[i]
		}
		byKey[key] = cmp.Or(byKey[key], &group{folder: folder})
		g := byKey[key]
		g.has.add(l)
		if l.ClusterID != "" && !slices.Contains(g.ids, l.ClusterID) {
			g.ids = append(g.ids, l.ClusterID)
		}
		of = append(of, g)
	}
	for _, key := range slices.Sorted(maps.Keys(byKey)) {
		groups = append(groups, byKey[key])
	}
	return of, groups
}

// foldersAbove returns the folders that hold l, the innermost first. The last holds every log.
func foldersAbove(l Log) []string {
	var folders []string
	for folder := l.folder(); folder != path.Dir(folder); folder = path.Dir(folder) {
		folders = append(folders, folder)
	}
	return append(folders, ".")
}

// aboveNode returns the folder that holds the innermost one that is named like a node.
func aboveNode(folder string) (parent string, found bool) {
	for ; folder != path.Dir(folder); folder = path.Dir(folder) {
		name := path.Base(folder)
		if _, isNode := kube.NodeSeries(name); isNode {
			return path.Dir(folder), true
		}
		if !slices.Contains([]string{"var", "log", "logs", "pods", "containers", "kube-system"}, name) {
			break
		}
	}
	return "", false
}

// finalGroups returns the distinct groups in or below the folder of g, other than its own.
func finalGroups(groups []*group, g *group) (below []*group) {
	for _, other := range groups {
		inside := g.folder == "." || isBelow(other.folder, g.folder)
		if other = other.final(); inside && other != g.final() && !slices.Contains(below, other) {
			below = append(below, other)
		}
	}
	return below
}

// names calls each cluster by the part of its folder that tells it from the others, or else by its ID.
func names(of []*group) []string {
	var all []*group
	for i := range of {
		of[i] = of[i].final()
		if !slices.Contains(all, of[i]) {
			all = append(all, of[i])
		}
	}
	result := make([]string, len(of))
	if len(all) < 2 {
		return result
	}
	top := all[0].folder
	for top != path.Dir(top) && slices.ContainsFunc(all, func(g *group) bool { return g.folder == top || !isBelow(g.folder, top) }) {
		top = path.Dir(top)
	}
	for i, g := range of {
		result[i] = strings.TrimPrefix(g.folder, strings.TrimSuffix(top, "/")+"/")
		shared := slices.ContainsFunc(all, func(other *group) bool { return other != g && other.folder == g.folder })
		if len(g.ids) > 0 && (shared || g.folder == ".") {
			result[i] = g.ids[0]
		} else if g.folder == "." {
			result[i] = "other"
		}
	}
	return result
}
