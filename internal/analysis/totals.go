package analysis

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/log2span/log2span/converter/tree"
)

const maxTotals = 1024

// totals finds the names with the most time among any number (lossy counting).
// When it is full it forgets the lighter half, and a name that comes later may
// have had as much as the heaviest of those.
type totals struct {
	byName map[string]*total
	lost   time.Duration
}

type total struct {
	Cost
	last tree.TraceID // so that a request with several pieces counts once
}

func (h *totals) add(name string, it *item, d time.Duration) {
	if name == "" {
		return
	}
	e := h.byName[name]
	if e == nil {
		if h.byName == nil {
			h.byName = map[string]*total{}
		}
		if len(h.byName) >= maxTotals {
			light := h.sorted()[maxTotals/2:]
			h.lost = max(h.lost, light[0].Time+light[0].Error)
			for _, l := range light {
				delete(h.byName, l.Name)
			}
		}
		e = &total{Cost: Cost{Name: name, Error: h.lost}}
		h.byName[name] = e
	}
	e.Time += d
	if it != nil && e.last != it.id && it.role == request {
		e.Requests, e.last = e.Requests+1, it.id
	}
}

// rename replaces each name, and adds up those that become one.
func (h *totals) rename(name func(string) string) {
	old := h.sorted()
	clear(h.byName)
	for _, e := range old {
		e.Name = name(e.Name)
		if same := h.byName[e.Name]; same != nil {
			same.Time, same.Requests = same.Time+e.Time, same.Requests+e.Requests
		} else {
			h.byName[e.Name] = e
		}
	}
}

// sorted returns the names by the most time that each can have had.
func (h *totals) sorted() []*total {
	return slices.SortedFunc(maps.Values(h.byName), func(a, b *total) int {
		return cmp.Or(cmp.Compare(b.Time+b.Error, a.Time+a.Error), cmp.Compare(a.Name, b.Name))
	})
}

// top returns the n names with the most time.
func (h *totals) top(r *Report, n int) []Cost {
	costs := []Cost{}
	for _, e := range h.sorted() {
		c := e.Cost
		c.Portion = r.portion(c.Time)
		costs = append(costs, c)
	}
	slices.SortStableFunc(costs, func(a, b Cost) int { return cmp.Compare(b.Time, a.Time) })
	return costs[:min(n, len(costs))]
}
