package totals

import (
	"cmp"
	"maps"
	"slices"
	"time"
)

// maxNames bounds the resources, clients and the like that are counted exactly.
const maxNames = 1024

// A counter finds the keys with the most time among any number (lossy counting).
// When it is full it forgets the lighter half, and a key that comes later may
// have had as much as the heaviest of those. V is what else is kept of a key.
type counter[K comparable, V any] struct {
	byKey map[K]*count[K, V]
	lost  time.Duration
	added int
}

type count[K comparable, V any] struct {
	key K
	// time can be too low by missed.
	time, missed    time.Duration
	requests, order int
	more            V
}

// add gives a key more time, and keeps at most that many.
func (c *counter[K, V]) add(key K, d time.Duration, most int) *count[K, V] {
	found := c.byKey[key]
	if found == nil {
		if c.byKey == nil {
			c.byKey = map[K]*count[K, V]{}
		}
		if len(c.byKey) >= most {
			light := c.sorted()[most/2:]
			c.lost = max(c.lost, light[0].time+light[0].missed)
			for _, l := range light {
				delete(c.byKey, l.key)
			}
		}
		c.added++
		found = &count[K, V]{key: key, missed: c.lost, order: c.added}
		c.byKey[key] = found
	}
	found.time += d
	return found
}

// sorted returns the keys by the most time that each can have had, and then by which came first.
func (c *counter[K, V]) sorted() []*count[K, V] {
	return slices.SortedFunc(maps.Values(c.byKey), func(a, b *count[K, V]) int {
		return cmp.Or(cmp.Compare(b.time+b.missed, a.time+a.missed), cmp.Compare(a.order, b.order))
	})
}

// first returns the key with the most time, and that time.
func (c *counter[K, V]) first() (key K, d time.Duration) {
	if all := c.sorted(); len(all) > 0 {
		return all[0].key, all[0].time
	}
	return key, 0
}

func (c *count[K, V]) cost(r *Report, name string) Cost {
	return Cost{Name: name, Requests: c.requests, Portion: r.portion(c.time), Error: c.missed}
}
