package log2spanconnector

import (
	"context"
	"maps"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"go.uber.org/zap"
)

// A clusterKey names a cluster. All logs that name none share the zero key.
type clusterKey struct {
	name  string
	known bool
}

// A fleet is the clusters that have state. Each has a lock of its own, so they
// work in parallel. The fleet's lock is never held while taking a cluster's.
type fleet struct {
	*environment

	mu       sync.Mutex
	clusters map[clusterKey]*cluster
	uses     uint64
	// stored has the IDs of the clusters in the storage, which include those that are being flushed.
	stored []uint64
	nextID uint64
}

// with calls work on a cluster, alone.
func (f *fleet) with(key clusterKey, work func(*cluster)) {
	for {
		cl, evicted := f.find(key)
		if evicted != nil {
			f.metrics.ConnectorLog2spanEvictions.Add(context.Background(), 1)
			f.log.Warn("A cluster was flushed early: there are more than max_clusters.", zap.String("cluster", evicted.key.name))
			evicted.ifOpen(f.retire)
		}
		if cl.ifOpen(work) {
			return
		}
	}
}

// find returns a cluster, and the one that has to make room for it, if any.
func (f *fleet) find(key clusterKey) (cl, evicted *cluster) {
	f.mu.Lock()
	defer f.mu.Unlock()
	cl = f.clusters[key]
	if cl == nil {
		if len(f.clusters) >= f.cfg.MaxClusters {
			for _, other := range f.clusters {
				if evicted == nil || other.lastUse < evicted.lastUse {
					evicted = other
				}
			}
			delete(f.clusters, evicted.key)
		}
		cl = newCluster(f.environment, f.nextID, walHead{Name: key.name, Known: key.known})
		f.clusters[key], f.stored = cl, append(f.stored, f.nextID)
		f.store.queue(changes{clustersKey: toJSON(f.stored), headKey(f.nextID): toJSON(cl.wal.head)})
		f.nextID++
		f.metrics.ConnectorLog2spanClusters.Add(context.Background(), 1)
	}
	f.uses++
	cl.lastUse = f.uses
	return cl, evicted
}

// retire flushes and forgets a cluster, whose lock is held.
func (f *fleet) retire(cl *cluster) {
	cl.close()
	f.metrics.ConnectorLog2spanClusters.Add(context.Background(), -1)
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.clusters[cl.key] == cl {
		delete(f.clusters, cl.key)
	}
	f.stored = slices.DeleteFunc(f.stored, func(id uint64) bool { return id == cl.wal.cluster })
	c := cl.wal.deleteBefore(cl.wal.next())
	c[headKey(cl.wal.cluster)], c[clustersKey] = nil, toJSON(f.stored)
	f.store.queue(c)
}

// age lets every cluster act on the time that has passed.
func (f *fleet) age(now time.Duration) {
	f.each(func(cl *cluster) {
		cl.age(now)
		cl.checkpoint()
		if cl.empty() {
			f.retire(cl)
		}
	})
}

func (f *fleet) close() { f.each(f.retire) }

func (f *fleet) each(work func(*cluster)) {
	f.mu.Lock()
	all := slices.Collect(maps.Values(f.clusters))
	f.mu.Unlock()
	inParallel(all, work)
}

func inParallel(all []*cluster, work func(*cluster)) {
	var taken atomic.Int64
	onEachCore(func() {
		for n := int(taken.Add(1)); n <= len(all); n = int(taken.Add(1)) {
			all[n-1].ifOpen(work)
		}
	})
}

// onEachCore runs as many copies of work as can run at once, and waits for them.
func onEachCore(work func()) {
	var copies sync.WaitGroup
	for range runtime.GOMAXPROCS(0) {
		copies.Go(work)
	}
	copies.Wait()
}
