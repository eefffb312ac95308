package rules

import (
	"github.com/log2span/log2span/internal/diagnosis/model"
)

// WatchCache is a step in which a read waited for the watch cache to catch up with etcd.
var WatchCache = &Rule{
	ID: "watch-cache", Label: "watch cache", Detect: onlyIn(model.InCache), Subject: itsOperation,
	Words: Words{
		Phrase: "a wait for the watch cache to catch up",
		Title:  "Reads waited for the watch cache to catch up",
		Next: "Have clients that can do with slightly old data list with resourceVersion=0, which does not wait. " +
			"If the resource changes very often, slow down its writers. apiserver_watch_cache_read_wait_seconds times the waits.",
	},
}
