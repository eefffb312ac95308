package audit

// A period is a closed interval of time. Its zero value is empty.
type period struct{ first, last int64 }

func (p period) holds(at int64) bool { return p != period{} && p.first <= at && at <= p.last }

func (p *period) extend(other period) {
	if *p == (period{}) {
		*p = other
	} else if other != (period{}) {
		*p = period{min(p.first, other.first), max(p.last, other.last)}
	}
}

// An endSet remembers the keys of the latest requests that ended, in two
// generations, and when those began that it has forgotten.
type endSet struct {
	limit             int // of one generation
	current, previous generation
	forgotten         period
}

// A generation is a hash table. Every request of a log goes through it on one
// goroutine, and keys are hashes already, so it is several times faster than a map.
type generation struct {
	slots []uint64 // 0 is free; at most half are taken
	count int
	began period
}

// slot returns where a key is, or else where it belongs.
func (g *generation) slot(key uint64) *uint64 {
	mask := uint64(len(g.slots) - 1)
	i := key & mask
	for g.slots[i] != 0 && g.slots[i] != key {
		i = (i + 1) & mask
	}
	return &g.slots[i]
}

func (g *generation) has(key uint64) bool { return g.count > 0 && *g.slot(key) == key }

func (g *generation) grow() {
	old := g.slots
	g.slots = make([]uint64, max(64, 2*len(old)))
	for _, key := range old {
		if key != 0 {
			*g.slot(key) = key
		}
	}
}

func (s *endSet) has(key uint64) bool { return s.current.has(key) || s.previous.has(key) }

// add takes the keys of requests that began in a period, and returns how many were not among the latest.
func (s *endSet) add(began period, keys ...uint64) (added int) {
	g := &s.current
	for _, key := range keys {
		if key == 0 {
			continue
		}
		if g.count == s.limit {
			g.began.extend(began)
			s.forgotten.extend(s.previous.began)
			clear(s.previous.slots)
			s.previous, s.current = s.current, generation{slots: s.previous.slots}
		}
		if 2*g.count >= len(g.slots) {
			g.grow()
		}
		if slot := g.slot(key); *slot == 0 {
			*slot = key
			g.count++
			added++
		}
	}
	if added > 0 {
		g.began.extend(began)
	}
	return added
}

// addAll takes what another set knows.
func (s *endSet) addAll(other *endSet) {
	for _, g := range [...]*generation{&other.previous, &other.current} {
		// Keys that come in the order of a table's slots would crowd a smaller table.
		for len(s.current.slots) < len(g.slots) {
			s.current.grow()
		}
		s.add(g.began, g.slots...)
	}
	s.forgotten.extend(other.forgotten)
}
