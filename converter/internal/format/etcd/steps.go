package etcd

import (
	"slices"

	"github.com/log2span/log2span/converter/internal/clock"
	"github.com/log2span/log2span/converter/tree"
)

const (
	raftStep  = "process raft request"
	agreeStep = "agreement among raft nodes before linearized reading"
	authStep  = "get authentication metadata"
	// threshold is how long a trace lasts before it prints. With n steps
	// recorded, a step prints if it is longer than threshold/(n+1), so all the
	// omitted ones together are shorter than threshold.
	threshold = 100 * clock.Milli
)

// An order is the steps that an operation can begin with, and the fewest that
// it records in all.
type order struct {
	steps  []string
	fewest int64
}

// orders has the order of each operation. A transaction that cannot write has readOrder.
var orders = map[string]order{
	"range": {[]string{
		agreeStep, authStep, "range keys from in-memory index tree", "range keys from bolt db",
		"filter and sort the key-value pairs", "assemble the response",
	}, 4},
	"put": {[]string{
		raftStep, "get previous kv pair", "get key's previous created_revision and leaseID", "marshal mvccpb.KeyValue",
		"store kv pair into bolt db", "attach lease to kv pair",
	}, 4},
	"transaction":          {[]string{raftStep, "compare"}, 2},
	"compact":              {[]string{raftStep, "check and update compact revision"}, 2},
	"linearizableReadLoop": {[]string{"read index received", "applied index is now lower than readState.Index"}, 2},
}

var readOrder = order{[]string{agreeStep, authStep, "compare"}, 2}

// placeSteps lays the printed steps end to end from the start of their trace.
// A step is then never late, and early by at most the omitted steps before it.
// What is left at the end stays a gap.
func placeSteps(s *tree.Span) {
	gap := s.End.At - s.Start.At
	for _, step := range s.Children {
		step.End.At = max(0, step.End.At)
		gap -= min(gap, step.End.At)
	}
	known, next := orders[s.Operation], 0
	if s.Operation == "transaction" && s.Field("read_only") == "true" {
		known = readOrder
	}
	var offset, omitted int64
	for _, step := range s.Children {
		if n := slices.Index(known.steps[next:], step.Operation); n >= 0 {
			omitted += int64(n) * threshold / (known.fewest + 1)
			next += n + 1
		} else {
			omitted = threshold
		}
		late := min(gap, omitted, threshold)
		if s.Incomplete {
			late = gap // a step that could not be read may be of any length
		}
		// The steps' own readings of the wall clock may differ from the
		// monotonic sum by a little, as the trace's end does.
		at := func(offset int64) tree.Time {
			return tree.Time{At: s.Start.At + offset, Min: s.Start.Min + offset - clock.Micro, Max: s.Start.Max + offset + late + clock.Micro}
		}
		step.Start = at(offset)
		offset = min(offset+step.End.At, s.End.At-s.Start.At)
		step.End = at(offset)
	}
}
