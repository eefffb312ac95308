package top

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/log2span/log2span/internal/tally"
)

// A client floods in a window in which it has most of the load and that load is high, by either of two measures.
const (
	window = 10 * time.Second
	// floodShare is more than all other clients have together.
	floodShare = 0.5
	// floodRate, a second, is twice what client-go lets Kubernetes' busiest programs send by default.
	floodRate = 100
	// floodSeats is how many requests it keeps in flight on average. Most of them, and costlyRate a second, must
	// take the time costly: a client with only a few long ones is more likely waiting for something that is stuck.
	floodSeats = 2
	costlyRate = 5
	costly     = 20 * time.Millisecond
	// A class with less than this share of a flood is left out of its FlowSchema.
	minorShare = 0.05

	maxFloods  = 64
	maxClasses = 256
)

// A load is some requests and the time that they took.
type load struct {
	count, costly int
	busy          time.Duration
}

func (l load) plus(other load) load {
	return load{l.count + other.count, l.costly + other.costly, l.busy + other.busy}
}

// floodsOver reports whether l is a flood, in a window that has all that load.
func (l load) floodsOver(all load) bool {
	seconds := window.Seconds()
	byRate := float64(l.count) >= floodRate*seconds && float64(l.count) > floodShare*float64(all.count)
	byTime := l.busy >= floodSeats*window && float64(l.busy) > floodShare*float64(all.busy)
	return byRate || byTime && float64(l.costly) >= costlyRate*seconds && 2*l.costly > l.count
}

// A sender is a client and its user, which is all that a FlowSchema can tell apart.
type sender struct{ client, user string }

// A flood is what one sender did in the windows in which it flooded.
type flood struct {
	own, all load
	windows  int
	classes  map[tally.Class]load
}

type floods struct {
	// start is that of the current window, whose loads are in byKind.
	start    int64
	byKind   map[*tally.Kind]*load
	bySender map[sender]*flood
}

func (f *floods) add(r *tally.Request) {
	start := r.At - r.At%int64(window)
	if start < f.start && r.Took() < 0 { // it has waited for its end
		return
	}
	if start != f.start || f.byKind == nil || len(f.byKind) >= maxLoops {
		f.endWindow()
		f.start, f.byKind = start, make(map[*tally.Kind]*load, len(f.byKind))
	}
	l := f.byKind[r.Kind]
	if l == nil {
		l = new(load)
		f.byKind[r.Kind] = l
	}
	l.count++
	l.busy += max(0, r.Took())
	if r.Took() >= costly {
		l.costly++
	}
}

func (f *floods) endWindow() {
	var all load
	senders := map[sender]load{}
	for k, l := range f.byKind {
		if all = all.plus(*l); !isOwn(k) {
			senders[sender{k.Client, k.User}] = senders[sender{k.Client, k.User}].plus(*l)
		}
	}
	for s, own := range senders {
		if own.floodsOver(all) && (f.bySender[s] != nil || len(f.bySender) < maxFloods) {
			f.note(s, own, all)
		}
	}
	clear(f.byKind)
}

func (f *floods) note(s sender, own, all load) {
	if f.bySender == nil {
		f.bySender = map[sender]*flood{}
	}
	one := cmp.Or(f.bySender[s], &flood{classes: map[tally.Class]load{}})
	one.own, one.all, one.windows, f.bySender[s] = one.own.plus(own), one.all.plus(all), one.windows+1, one
	for k, l := range f.byKind {
		if _, known := one.classes[k.Class]; (sender{k.Client, k.User}) == s && (known || len(one.classes) < maxClasses) {
			one.classes[k.Class] = one.classes[k.Class].plus(*l)
		}
	}
}

func (f *floods) found() (found []*Habit) {
	f.endWindow()
	for s, one := range f.bySender {
		classes := one.mainClasses()
		h := &Habit{ID: "flood", Client: s.client, User: s.user, Count: one.own.count}
		h.What = fmt.Sprintf("requests within %v, which were %s of all requests then",
			time.Duration(one.windows)*window, percent(float64(one.own.count)/float64(one.all.count), 0))
		if one.own.busy > 0 {
			h.What += " and took " + percent(float64(one.own.busy)/float64(one.all.busy), 0) + " of their time"
		}
		if len(classes) > 0 {
			h.Example = describe(&tally.Request{Kind: &tally.Kind{Class: classes[0]}}, sameResource)
		}
		h.FlowSchema, h.Advice = flowSchema(s, classes)
		found = append(found, h)
	}
	slices.SortFunc(found, compareHabits)
	return found
}

// mainClasses returns those that made the flood, the heaviest first.
func (f *flood) mainClasses() []tally.Class {
	share := func(c tally.Class) float64 {
		l := f.classes[c]
		return max(float64(l.count)/float64(f.own.count), float64(l.busy)/float64(max(1, f.own.busy)))
	}
	classes := slices.SortedFunc(maps.Keys(f.classes), func(a, b tally.Class) int {
		return cmp.Or(cmp.Compare(share(b), share(a)), cmp.Compare(fmt.Sprint(a), fmt.Sprint(b)))
	})
	return slices.DeleteFunc(classes, func(c tally.Class) bool { return share(c) < minorShare })
}
