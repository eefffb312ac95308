package batch

import (
	"cmp"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/log2span/log2span/converter/tree"
	"github.com/log2span/log2span/internal/engine"
	"github.com/log2span/log2span/internal/kube"
)

// A catalog sorts the logs into clusters. Each log enters it before its first
// trace is merged, with what it has shown by then. No trace is joined until every
// feed has one, so the result does not depend on timing.
type catalog struct {
	mu   sync.Mutex
	logs map[string]engine.Log // by name

	// clusters is by the name of a log. It is nil until the first trace asks, and then final.
	clusters map[string]string
}

// describe adds to log what one of its traces shows.
func describe(log *engine.Log, t *tree.Trace) {
	if t.Event != nil && t.Event.Kind == kube.LogEnded {
		return // only a report has it, and every command must find the same clusters
	}
	log.First = cmp.Or(log.First, t.Root.ID)
	log.Etcd = log.Etcd || t.Emitter == tree.Etcd
	log.APIServer = log.APIServer || t.Source.Service == kube.APIServer
	if t.Event != nil && log.ClusterID == "" {
		log.ClusterID = strings.Clone(t.Root.Field("cluster-id"))
	}
}

func (c *catalog) add(name string, log engine.Log) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if _, known := c.logs[name]; known {
		return
	}
	if c.logs == nil {
		c.logs = map[string]engine.Log{}
	}
	log.Path = strings.ReplaceAll(filepath.ToSlash(name), "!", "/")
	c.logs[name] = log
}

// clusterOf is for the merger's goroutine alone.
func (c *catalog) clusterOf(t *tree.Trace, oneCluster bool) string {
	if c.clusters == nil {
		c.sort(oneCluster)
	}
	if len(c.clusters) == 0 {
		return ""
	}
	// A log that several processes share has a tag after its name.
	name := t.Origin.Log
	for {
		cluster, known := c.clusters[name]
		n := strings.LastIndexByte(name, ':')
		if known || n < 0 {
			return cluster
		}
		name = name[:n]
	}
}

func (c *catalog) sort(oneCluster bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	names := slices.Sorted(maps.Keys(c.logs))
	logs := make([]engine.Log, len(names))
	for i, name := range names {
		logs[i] = c.logs[name]
	}
	c.clusters = map[string]string{}
	for i, cluster := range engine.Clusters(logs, oneCluster) {
		if cluster != "" {
			c.clusters[names[i]] = cluster
		}
	}
}
