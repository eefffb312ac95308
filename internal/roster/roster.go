// Package roster finds the cluster, node and process of each log of a run,
// and the zone of those that print none. What the logs say
// comes first: cluster and member IDs, revisions, and requests that two logs
// both show. The names of folders and files decide the rest.
package roster

import (
	"cmp"
	"iter"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/log2span/log2span/converter/tree"
	"github.com/log2span/log2span/internal/kube"
)

// How many logs a Roster knows. Past that, it forgets the half that has been silent longest.
const (
	maxLogs = 1 << 16
	// A live roster is settled again and again, and its pods come and go for months.
	maxLiveLogs = 512
)

const maxRemarks = 20

// A Roster is first shown traces with Note, and then decides with Settle. Place and FixZone
// apply the decision to a trace. Only those two are safe for concurrent use.
type Roster struct {
	cluster string
	// oneCluster is true if the user has named the cluster, so that folders do not tell clusters apart.
	oneCluster bool
	live       bool

	logs map[key]*log
	// noted counts traces, and news those since Settle that could change its result.
	noted, news int

	// byFile has the cluster of a stream that turns up later in a known file.
	byFile  map[string]string
	shifts  bool // some log is not in UTC
	remarks []string
}

// New returns a Roster for logs that end. cluster is the name that the user gave them all, or "".
func New(cluster string) *Roster {
	return &Roster{cluster: cluster, oneCluster: cluster != "", logs: map[key]*log{}}
}

// NewLive returns a Roster for logs that go on. With oneCluster, only their content can put them in different clusters.
func NewLive(cluster string, oneCluster bool) *Roster {
	return &Roster{cluster: cluster, oneCluster: oneCluster, live: true, logs: map[key]*log{}}
}

// A key names what one program wrote to one stream.
type key struct {
	log                                      string
	service, host, namespace, pod, container string
}

func keyOf(t *tree.Trace) key {
	s := &t.Source
	return key{t.Origin.Log, t.Service(), s.Host, s.Namespace, s.Pod, s.Container}
}

func (k key) compare(other key) int {
	return cmp.Or(cmp.Compare(k.log, other.log), cmp.Compare(k.service, other.service), cmp.Compare(k.host, other.host),
		cmp.Compare(k.namespace, other.namespace), cmp.Compare(k.pod, other.pod), cmp.Compare(k.container, other.container))
}

// A log is what one program wrote to one stream.
type log struct {
	key
	names
	shown
	lastNoted int
	expected  bool

	answer
	// These serve while clusters are being settled.
	group   *group
	history history
}

// names is what a log's path and wrappers say.
type names struct {
	// folder has slashes, and an archive in it counts as a folder.
	folder string
	// stem is what the names of its file and stream say apart from the kind of log.
	stem string
	// namedNode and namedServer are what [tree.Trace.Node] and [tree.Trace.Server] make of the log alone.
	namedNode, namedServer string
}

// An answer is what Settle has found of a log.
type answer struct {
	settled bool
	cluster string
	// eventsCluster is where its requests for Events belong, if those have an etcd of their own.
	eventsCluster string
	node, server  string
	zone          zone
}

// counts is false for a log without any trace. Only report is told of such logs, so they
// must not affect the clusters, which have to be the same in every command.
func (l *log) counts() bool { return l.expected || l.first != tree.SpanID{} }

func (l *log) isEtcd() bool      { return l.service == kube.Etcd && l.counts() }
func (l *log) isAPIServer() bool { return l.service == kube.APIServer && l.counts() }

// Note learns from a trace. It must not have been through [Roster.Place] or [Roster.FixZone].
func (r *Roster) Note(t *tree.Trace) {
	l := r.logOf(t)
	r.noted++
	l.lastNoted = r.noted
	if l.note(t, r.live) {
		r.news++
	}
}

// Expect tells of a log that may have shown nothing yet. Its path and source are all that is known.
func (r *Roster) Expect(path string, source tree.Source) {
	l := r.logOf(&tree.Trace{Source: source, Origin: tree.Origin{Log: path}})
	l.lastNoted, l.expected = r.noted, true
}

func (r *Roster) logOf(t *tree.Trace) *log {
	k := keyOf(t)
	if l := r.logs[k]; l != nil {
		return l
	}
	if len(r.logs) >= maxLogs || r.live && len(r.logs) >= maxLiveLogs {
		byAge := slices.SortedFunc(maps.Values(r.logs), func(a, b *log) int { return cmp.Or(a.lastNoted-b.lastNoted, a.compare(b.key)) })
		for _, old := range byAge[:len(byAge)/2] {
			delete(r.logs, old.key)
		}
	}
	// A trace's strings may keep a whole chunk of its log alive.
	for _, text := range []*string{&k.log, &k.service, &k.host, &k.namespace, &k.pod, &k.container} {
		*text = strings.Clone(*text)
	}
	folder, stem := kube.Stem(k.log)
	folder = path.Clean(strings.ReplaceAll(folder, "!/", "/"))
	// The kubelet keeps the pods of all namespaces in one folder, and hosted control planes have a namespace each.
	if pods, _, found := strings.Cut("/"+folder, "/"+k.namespace+"_"); found && k.namespace != "" {
		folder = path.Join(pods[min(1, len(pods)):], k.namespace)
	}
	l := &log{key: k, names: names{folder, stem, strings.Clone(t.Node()), strings.Clone(t.Server())}}
	r.logs[k] = l
	r.news++
	return l
}

// Stale reports whether enough has been learned to settle again. That takes
// more with more logs, so that the work stays in proportion to the traces.
func (r *Roster) Stale() bool { return r.news > len(r.logs)*len(r.logs)/1024 }

// Settle decides, from all that has been noted, in whatever order.
func (r *Roster) Settle() {
	logs := slices.SortedFunc(maps.Values(r.logs), func(a, b *log) int { return a.compare(b.key) })
	r.news, r.remarks, r.byFile = 0, nil, map[string]string{}
	for _, l := range logs {
		l.answer = answer{settled: true, node: l.namedNode, server: l.namedServer}
	}
	ties := tiesOf(logs)
	r.settleClusters(logs, ties)
	clusters := bucket(logs, func(l *log) string { return l.cluster })
	settleServers(clusters, ties)
	r.settleZones(clusters, ties)
	for _, l := range logs {
		for file := range filesOf(l.log) {
			r.byFile[file] = cmp.Or(r.byFile[file], l.cluster)
		}
	}
}

// filesOf yields a log's name, and then each part of it that may be the file before a stream's name.
func filesOf(log string) iter.Seq[string] {
	return func(yield func(string) bool) {
		const drive = len("C")
		for end := len(log); end > drive && yield(log[:end]); {
			end = strings.LastIndexByte(log[:end], ':')
		}
	}
}

// bucket returns the logs by name, in the order in which the names come. A nameless log is in a bucket too.
func bucket(logs []*log, nameOf func(*log) string) (buckets [][]*log) {
	index := map[string]int{}
	for _, l := range logs {
		name := nameOf(l)
		if _, known := index[name]; !known {
			index[name], buckets = len(buckets), append(buckets, nil)
		}
		buckets[index[name]] = append(buckets[index[name]], l)
	}
	return buckets
}

// Place states the node and the process of t, and returns the name of its cluster, which is "" if there is only one.
func (r *Roster) Place(t *tree.Trace) (cluster string) {
	l := r.logs[keyOf(t)]
	if l == nil || !l.settled {
		t.Origin.Node, t.Origin.SameAs = t.Node(), t.Process().Log
		for file := range filesOf(t.Origin.Log) {
			if cluster, known := r.byFile[file]; known {
				return cluster
			}
		}
		return ""
	}
	t.Origin.Node, t.Origin.SameAs = l.node, l.server
	t.Origin.Node, t.Origin.SameAs = t.Node(), t.Process().Log // for a log that the others tell nothing of
	if l.eventsCluster != "" && t.Request != nil && t.Request.Resource == "events" {
		return l.eventsCluster
	}
	return l.cluster
}

// Remarks returns what the user should know of the last settlement: what names
// alone decided, and which zones were taken from other logs.
func (r *Roster) Remarks() []string { return r.remarks }
