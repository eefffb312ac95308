package main

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"sync"
)

// tuneMemory sets the garbage collector for a run over files, unless the user
// has. Such a run keeps little and allocates much, so at Go's default it would
// collect some hundred times a second. The limit holds the process under 100 MB where it can.
func tuneMemory() {
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(300)
	}
	limitMemory(68 << 20)
}

var watchHeap sync.Once

// limitMemory sets a soft limit, unless the user has. The limit gives way when
// what is in use comes near it, or the collector would run without a pause.
func limitMemory(bytes int64) {
	if os.Getenv("GOMEMLIMIT") != "" {
		return
	}
	var adjust func(struct{})
	adjust = func(struct{}) {
		debug.SetMemoryLimit(max(bytes, leastLimit(bytes)))
		runtime.AddCleanup(new([32]byte), adjust, struct{}{}) // which runs after the next collection
	}
	watchHeap.Do(func() { adjust(struct{}{}) })
}

// leastLimit returns the limit that lets the live heap grow by a quarter between two collections,
// or by up to three quarters once it is too large for the wanted limit in any case.
func leastLimit(wanted int64) int64 {
	samples := []metrics.Sample{
		{Name: "/gc/heap/live:bytes"}, {Name: "/memory/classes/total:bytes"}, {Name: "/memory/classes/heap/objects:bytes"},
		{Name: "/memory/classes/heap/free:bytes"}, {Name: "/memory/classes/heap/released:bytes"},
	}
	metrics.Read(samples)
	overhead := samples[1].Value.Uint64()
	for _, notOverhead := range samples[2:] {
		overhead -= notOverhead.Value.Uint64()
	}
	live := int64(samples[0].Value.Uint64())
	excess := live - wanted*5/8
	return int64(overhead) + live + min(max(live/4, 2*excess), live*3/4)
}
