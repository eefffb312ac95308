package roster

import (
	"cmp"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/log2span/log2span/internal/kube"
)

// settleServers finds the nodes that no name shows, and the logs that are of one API server.
func settleServers(clusters [][]*log, ties []tie) {
	for _, logs := range clusters {
		nameNodes(logs)
		splitServers(logs)
	}
	// partners has, for each server, when it shares audit-ids with each other one.
	partners := map[server]map[server]period{}
	for _, t := range ties {
		a, b := serverOf(t.log), serverOf(t.other)
		if t.byObject || a.name == "" || a == b || a.service != b.service || a.cluster != b.cluster {
			continue // an extension server logs the ID of the request that kube-apiserver passed on
		}
		if partners[a] == nil {
			partners[a] = map[server]period{}
		}
		times := partners[a][b]
		times.add(t.at)
		partners[a][b] = times
	}
	same := map[server]server{}
	for _, a := range slices.SortedFunc(maps.Keys(partners), server.compare) {
		for _, b := range slices.SortedFunc(maps.Keys(partners[a]), server.compare) {
			if isOneServer(partners[a]) && isOneServer(partners[b]) {
				unite(same, a, b)
			}
		}
	}
	for _, logs := range clusters {
		if audit, own, found := loneAuditLog(logs); found && len(partners[audit]) == 0 {
			unite(same, audit, own)
		}
		for _, l := range logs {
			if s := serverOf(l); s.name != "" {
				s = final(same, s)
				l.node, l.server = s.node, s.name
			}
		}
	}
}

// A server is an API server as the names of one or more logs show it.
type server struct{ cluster, service, node, name string }

func serverOf(l *log) server { return server{l.cluster, l.service, l.node, l.server} }

// compare puts first the better name: one with a node, and then that of a pod before that of a path.
func (s server) compare(other server) int {
	rank := func(s server) int {
		if s.node != "" {
			return 0
		}
		return 1 + min(1, strings.Count(s.name, "/"))
	}
	return cmp.Or(rank(s)-rank(other), cmp.Compare(s.name, other.name), cmp.Compare(s.node, other.node),
		cmp.Compare(s.cluster, other.cluster), cmp.Compare(s.service, other.service))
}

func final(same map[server]server, s server) server {
	for same[s] != (server{}) {
		s = same[s]
	}
	return s
}

func unite(same map[server]server, a, b server) {
	switch a, b = final(same, a), final(same, b); {
	case a.compare(b) < 0:
		same[b] = a
	case a != b:
		same[a] = b
	}
}

// isOneServer reports whether a log has one partner at a time. An audit log
// that was gathered from several servers has them all at once.
func isOneServer(partners map[server]period) bool {
	times := slices.SortedFunc(maps.Values(partners), func(a, b period) int { return cmp.Compare(a.from, b.from) })
	for i := 1; i < len(times); i++ {
		if times[i].gap(times[i-1]) <= 0 {
			return false
		}
	}
	return true
}

// loneAuditLog finds an audit log whose name says no more than that, in a cluster with one other apiserver.
func loneAuditLog(logs []*log) (audit, own server, found bool) {
	for _, l := range logs {
		if l.service != kube.APIServer {
			continue
		}
		slot := &own
		if l.node == "" && l.pod == "" && l.stem == "" && l.isNamedAudit() {
			slot = &audit
		}
		if *slot != (server{}) && *slot != serverOf(l) {
			return audit, own, false
		}
		*slot = serverOf(l)
	}
	return audit, own, audit != server{} && own != server{}
}

func (l *log) isNamedAudit() bool { return strings.Contains(path.Base(l.log), "audit") }

// splitServers tells apart the apiservers in a folder that is only named like a node, as
// master-logs is: those whose logs have different names and are written at the same time.
func splitServers(logs []*log) {
	byPath := slices.DeleteFunc(slices.Clone(logs), func(l *log) bool { return l.service != kube.APIServer || l.node == "" || l.host != "" })
	for _, node := range bucket(byPath, func(l *log) string { return l.node }) {
		concurrent := slices.ContainsFunc(node, func(a *log) bool {
			return slices.ContainsFunc(node, func(b *log) bool {
				return a.stem != "" && b.stem != "" && a.stem != b.stem && a.isNamedAudit() == b.isNamedAudit() &&
					(a.zoned.gap(b.zoned) < -int64(requestSlack) || a.unzoned.gap(b.unzoned) < -int64(requestSlack))
			})
		})
		for _, l := range node {
			if concurrent {
				l.node, l.server = "", path.Join(l.folder, l.stem)
			}
		}
	}
}

// nameNodes takes for nodes the folders, or the stems of files, of which several
// have both an etcd's log and an apiserver's: ash/etcd.log, or etcd-ash.log.
func nameNodes(logs []*log) {
	nameless := slices.DeleteFunc(slices.Clone(logs), func(l *log) bool { return l.node != "" || l.pod != "" })
	places := bucket(nameless, func(l *log) string { return path.Join(l.folder, l.stem) })
	var whole [][]string
	for _, place := range places {
		has := func(service string) bool {
			return slices.ContainsFunc(place, func(l *log) bool { return l.service == service })
		}
		if has(kube.Etcd) && has(kube.APIServer) {
			whole = append(whole, place[0].parts())
		}
	}
	if len(whole) < 2 {
		return
	}
	// The name is the first part of the path in which those differ.
	at := 0
	for !slices.ContainsFunc(whole, func(parts []string) bool { return at >= len(parts) || parts[at] != whole[0][at] }) {
		at++
	}
	for _, l := range nameless {
		parts := l.parts()
		isNode := slices.ContainsFunc(whole, func(other []string) bool { return slices.Equal(parts, other) })
		if len(parts) > at && (isNode || len(parts) == len(whole[0]) && slices.Equal(parts[:at], whole[0][:at])) {
			l.node = parts[at]
			if l.service == kube.APIServer && l.container == "" {
				l.server = l.node
			}
		}
	}
}

func (l *log) parts() []string { return strings.Split(path.Join(l.folder, l.stem), "/") }
