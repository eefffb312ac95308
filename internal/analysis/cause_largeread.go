package analysis

import "github.com/log2span/log2span/internal/kube"

// Needs: a read that a line shows to be large, in a step that reads.
//
// Ruled out by: time in which it only waited.
var largeRead = rule{
	id: "large-read", label: "large read", culprit: true,
	subject: readerOf,
}

// size returns how much it read: by its own account or, for a list, by that of another read of the same collection.
func (s *window) size(it *item) Size {
	if it.list && !it.read.Large() && it.read.Keys == 0 && len(it.parts) == 1 {
		return s.largeReads[it.collection()]
	}
	return it.read
}

// readsData reports whether the time of p grows with the size of the read.
func readsData(it *item, p *piece, read Size) bool {
	switch p.place {
	case inStore: // its first step also waits for the lock
		return p.role != kube.StepIndex || read.Keys >= hugeKeys
	case inList, inOpaque:
		return true
	case inGap, inCompute:
		return it.list || p.part.process.etcd
	}
	return false
}
