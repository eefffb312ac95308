package rules

import (
	"slices"

	"github.com/log2span/log2span/internal/diagnosis/model"
)

// The causes in this file name no culprit. Each says only in which place the time went.

// BackendWait is a small read or write that was slow in etcd's store, or a wait behind such a write.
var BackendWait = &Rule{
	ID: "backend-wait", Label: "etcd store wait", Stalls: true, Detect: detectStoreWaits, Subject: itsProcess,
	Words: Words{
		Phrase: "a wait in etcd's store", Of: "on",
		Title: "etcd waited inside its store, with no sign of why",
		Detail: "Small reads and writes were slow in steps that wait for the store's lock, and later writes queued behind them. " +
			"A database commit holds that lock, but the log cannot tell a slow commit from a lack of CPU.",
		Next: fasterDisk + " If " + commitMetric + " has a p99 under 25 ms, the disk is fine: give etcd more CPU and memory instead.",
	},
	Refine: func(w *Words, s *Summary) {
		if s.Step != "" {
			w.Say(`The largest part is in "%s".`, s.Step)
		}
		nameMember(w, s)
	},
}

func detectStoreWaits(c *model.Cluster) []Condition {
	own := Condition{Times: always, Places: model.InApply | model.InStore | model.InCompute, Holds: func(w *model.Wait) bool {
		return w.Process.IsEtcd() && !w.IsLargeRead()
	}}
	// Entries are applied one at a time, so nothing commits past a write that is stuck in the store.
	return slices.Concat([]Condition{own}, waitsOfStores(c, model.InApply, model.InRaft|model.InOpaque), waitsOfStores(c, model.InStore, model.InOpaque))
}

// RaftWait is a step in which etcd waited for a proposal or a read index.
var RaftWait = &Rule{
	ID: "raft-wait", Label: "raft wait", Stalls: true, Subject: itsProcess, Refine: nameMember,
	Detect: func(c *model.Cluster) []Condition {
		return append(in(model.InRaft), waitsOfStores(c, model.InRaft, model.InOpaque)...)
	},
	Words: Words{
		Phrase: "a wait for raft in etcd", Of: "on",
		Title:  "etcd waited for raft or a read index, with no sign of why",
		Detail: "The log cannot tell disk from network here: it reports a WAL sync only above 1 s, and no such sync or election is near these waits.",
		Next:   diskOrNetwork,
	},
}

// EtcdNoSteps is a slow request in etcd that has no known step.
var EtcdNoSteps = &Rule{
	ID: "etcd-no-steps", Label: "slow in etcd", Stalls: true, Subject: itsProcess, Refine: nameMember,
	Detect: func(c *model.Cluster) []Condition {
		return append(in(model.InOpaque), waitsOfStores(c, model.InOpaque, 0)...)
	},
	Words: Words{
		Phrase: "a wait in etcd that has no printed step", Of: "on",
		Title:  "Requests were slow in etcd, which printed no steps for them",
		Detail: "The log cannot tell disk from network or CPU. etcd prints no trace for a write that fails, and none at all in the capnslog format.",
		Next:   diskOrNetwork + " etcd 3.4 prints steps with --logger=zap.",
	},
}

// SlowList is a list that waited for storage, where no line gives its size or another reason.
var SlowList = &Rule{
	ID: "slow-list", Label: "slow list", Detect: onlyIn(model.InList), Subject: itsReader, Refine: nameCollection,
	Words: Words{
		Phrase: "a slow list", Of: "by",
		Title:  "Slow lists: %s",
		Detail: "No smaller call to etcd was slow meanwhile, and no line says why these were.",
		Next:   "Have the client use an informer, pages (limit) or selectors, and delete the objects that nobody needs. " + objectsMetric + " counts them.",
	},
}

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

// APIServer is any other of the apiserver's known steps.
var APIServer = &Rule{
	ID: "apiserver", Label: "apiserver's own work",
	Detect:  onlyIn(model.InCompute | model.InOwnWork | model.InAdmission | model.InAuth),
	Subject: func(w *model.Wait) Subject { return Subject{Name: w.Step} },
	Words: Words{
		Phrase: "the apiserver's own work", Of: "in the step",
		Title:  `Time inside the apiserver, in "%s"`,
		Detail: "A step times the work before its name: reading the request, admission (with any webhook call under 500 ms), encoding or encryption.",
		Next: "Give the apiserver more CPU, and no CPU limit. If the step is admission, narrow the rules of webhooks and admission policies: " +
			"apiserver_admission_step_admission_duration_seconds shows their time.",
	},
}

// Unexplained is what is left. It fits any wait, and every other cause outranks it.
var Unexplained = &Rule{
	ID: "unexplained", Label: "no printed step", Detect: onlyIn(model.Anywhere), Subject: itsOperation,
	Words: Words{
		Phrase: "work that no printed step covers",
		Title:  "Time that no printed step covers, in %s",
		Detail: "The logs cannot tell where it went: an audit event has no steps, and a block leaves out short ones and the one that it failed in.",
		Next: "To see the steps, add the datastore's log, and start the apiserver with --vmodule=trace=2 if it is 1.31 or later. " +
			"If its host was busy, give it more CPU and no CPU limit.",
	},
}
