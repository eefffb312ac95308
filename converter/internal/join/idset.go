package join

import (
	"encoding/binary"

	"github.com/log2span/log2span/converter/tree"
)

// An idSet is a set of span IDs. They are hashes already and never zero, so it is a plain
// table with linear probing, since a map makes the benchmark's flood a quarter slower.
type idSet struct {
	slots []uint64
	size  int
}

// slot returns where an ID is, or else where it belongs.
func (s *idSet) slot(key uint64) *uint64 {
	mask := uint64(len(s.slots) - 1)
	for i := key & mask; ; i = (i + 1) & mask {
		if s.slots[i] == key || s.slots[i] == 0 {
			return &s.slots[i]
		}
	}
}

func (s *idSet) has(id tree.SpanID) bool { return s.size > 0 && *s.slot(keyOf(id)) != 0 }

// add reports whether the ID is new.
func (s *idSet) add(id tree.SpanID) bool {
	if 2*s.size >= len(s.slots) {
		old := s.slots
		s.slots = make([]uint64, max(64, 2*len(old)))
		for _, key := range old {
			if key != 0 {
				*s.slot(key) = key
			}
		}
	}
	slot := s.slot(keyOf(id))
	if *slot != 0 {
		return false
	}
	*slot = keyOf(id)
	s.size++
	return true
}

// reset empties the set. It keeps its room only if it needed that.
func (s *idSet) reset() {
	if 8*s.size < len(s.slots) {
		s.slots = nil
	}
	clear(s.slots)
	s.size = 0
}

func keyOf(id tree.SpanID) uint64 { return max(1, binary.BigEndian.Uint64(id[:])) }
