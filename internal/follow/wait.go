package follow

import (
	"time"

	"github.com/log2span/log2span/converter/tree"
	"github.com/log2span/log2span/internal/kube"
)

const (
	// A line waits for its companions, and for the other logs' lines of its
	// time. The shortest wait is two polls: a stalled etcd has been seen to
	// print the lines of one request 230 ms apart.
	leastCompanionWait = poll * 7 / 4
	mostCompanionWait  = 5 * time.Second
)

// joining reports whether there can be partners to wait for.
func (f *follower) joining() bool {
	if f.Join.Off || f.journal != nil { // one unit can be every program
		return !f.Join.Off
	}
	// A pattern without a match stands for a log to come.
	var all kinds
	unknown := 0
	note := func(k kinds) {
		all = all.or(k)
		if k == (kinds{}) {
			unknown++
		}
	}
	for _, s := range f.streams {
		note(s.holds())
	}
	for _, pattern := range f.unmatched {
		note(kindsOf(pattern))
	}
	return all.several() || unknown > 1 || (unknown == 1 && all != kinds{})
}

func (f *follower) companionWait() time.Duration {
	if !f.waits {
		return leastCompanionWait
	}
	return min(max(f.Join.Wait/8, leastCompanionWait), mostCompanionWait)
}

// watermark returns the time before which the engine has all that was written to any log.
func (f *follower) watermark() time.Time { return f.engine.Watermark(f.now()) }

// release lets go of what has waited long enough, once there is nothing to read.
func (f *follower) release() {
	if f.waits {
		f.engine.Age(f.watermark())
	} else {
		f.engine.FlushJoined()
	}
}

// sortIntoClusters tells the roster what the paths show, so that a cluster has its name before all its logs have a trace.
func (f *follower) sortIntoClusters() {
	for _, s := range f.streams {
		source, holds := s.source(), s.holds()
		if source.Service == kube.APIServer || holds.requests {
			source.Service = kube.APIServer
			f.roster.Expect(s.log.Path, source)
		}
		if holds.etcd {
			source.Service = kube.Etcd
			f.roster.Expect(s.log.Path, source)
		}
	}
	f.roster.Settle()
}

// introduce tells the roster of a trace, which may show the zone of those that are queued.
func (f *follower) introduce(t *tree.Trace) {
	for _, moved := range f.engine.Introduce(f.roster, t) {
		f.held[moved].end = moved.Root.End.At
	}
}
