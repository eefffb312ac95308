package tally

import "time"

const (
	// maxIDs is one generation of IDs. 5,000 nodes have about 150,000 watches open.
	maxIDs   = 256 << 10
	minSlots = 64
	// startSlack is how far two logs can disagree on when a request came.
	startSlack = int64(time.Second)
)

// A sighting tells a request from another for which a client has used the same audit ID.
type sighting struct {
	start int64  // 0 if the log does not tell
	log   uint64 // a hash of the log and of the form of the line; never 0
}

func (s sighting) same(other sighting) bool {
	apart := max(s.start-other.start, other.start-s.start)
	return apart == 0 || s.start == 0 || other.start == 0 || s.log != other.log && apart < startSlack
}

// sightings remembers the latest requests by their IDs, in two generations.
type sightings struct{ current, previous generation }

// A generation is a hash table, at most half full. Every request is looked up and added on
// one goroutine, and its ID is a hash already: a map would take a fifth of that goroutine's time.
type generation struct {
	slots []slot
	used  int
}

// A slot is free if its ID is 0. Its sighting is zero once it has been removed.
type slot struct {
	id uint64
	sighting
}

// slotOf returns where an ID is, or else where it belongs.
func (g *generation) slotOf(id uint64) *slot {
	if g.slots == nil {
		g.slots = make([]slot, minSlots)
	}
	mask := uint64(len(g.slots) - 1)
	i := id & mask
	for g.slots[i].id != 0 && g.slots[i].id != id {
		i = (i + 1) & mask
	}
	return &g.slots[i]
}

func (s *sightings) find(id uint64) (sighting, bool) {
	known := s.current.slotOf(id).sighting
	if known.log == 0 {
		known = s.previous.slotOf(id).sighting
	}
	return known, known.log != 0
}

func (s *sightings) add(id uint64, seen sighting) {
	g := &s.current
	if g.used == maxIDs {
		s.age()
	}
	if old := g.slots; 2*g.used >= len(old) {
		g.slots = make([]slot, max(minSlots, 2*len(old)))
		for _, kept := range old {
			*g.slotOf(kept.id) = kept
		}
	}
	*g.slotOf(id) = slot{id, seen}
	g.used++
}

func (s *sightings) remove(id uint64) {
	s.current.slotOf(id).sighting, s.previous.slotOf(id).sighting = sighting{}, sighting{}
}

// age begins a generation, in the room of the oldest unless that is far too much.
func (s *sightings) age() {
	room := s.previous.slots
	if clear(room); len(room) > max(minSlots, 8*s.current.used) {
		room = nil
	}
	s.current, s.previous = generation{slots: room}, s.current
}
