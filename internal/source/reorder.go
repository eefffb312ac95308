package source

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
)

// maxPasses stops an archive built to need a pass for each of its members.
const maxPasses = 64

// reorder delivers again, oldest piece first, the logs whose pieces lie in an
// archive in another order. A piece that comes before its turn waits in
// memory, compressed, or if there is no room, for the next pass.
func (w *walker) reorder(f file, raw *rawFile, logs []*archivedLog, passCost int64) {
	p := laterPass{w: w, logs: logs, stash: newStash(w.limits.stash), places: map[string]place{}}
	for _, l := range logs {
		for i, piece := range l.pieces {
			p.places[piece.id] = place{l, i}
		}
	}
	// Each pass expands the same data again, so each gets the whole limit on expansion.
	defer w.expanded.Store(w.expanded.Load())
	why := fmt.Sprintf("%d passes over the archive did not put them in order", maxPasses)
	for pass := 0; len(p.logs) > 0 && pass < maxPasses && w.ctx.Err() == nil; pass++ {
		w.expanded.Store(0)
		w.in.again.Add(passCost)
		if err := p.run(f, raw); err != nil {
			why = explain(err).Error()
			break
		}
	}
	for _, l := range p.logs {
		if l.whole != nil {
			l.whole.Close()
			l.whole.Drop()
		}
		if w.ctx.Err() == nil {
			w.consumer.Notice(l.pieces[0].name, fmt.Sprintf("the %d rotated pieces of this log were read apart, "+
				"so a trace that crosses a rotation is cut: %s", len(l.pieces), why))
		}
	}
}

// A place is one piece of a log.
type place struct {
	log   *archivedLog
	index int
}

// wait is the number of pieces that must come before it.
func (p place) wait() int { return p.index - p.log.next }

type laterPass struct {
	w      *walker
	logs   []*archivedLog   // not yet finished
	open   int              // of those, the ones that have been begun
	places map[string]place // by ID
	stash  *stash

	// These are of the current pass.
	wanted   map[string]bool // IDs of the pieces that are still to come
	archives map[string]bool // IDs of the archives around them
	moved    bool
}

func (p *laterPass) run(f file, first *rawFile) error {
	raw, err := first.rewind()
	if err != nil {
		return err
	} else if raw == nil {
		return fmt.Errorf("they are out of order in an archive over %d MiB on a pipe; name the file instead", p.w.limits.replay>>20)
	}
	defer raw.Close()
	c, err := p.w.peel(raw, f)
	if err != nil {
		return err
	}
	defer c.Close()

	p.wanted, p.archives, p.moved = map[string]bool{}, map[string]bool{}, false
	for id, at := range p.places {
		if at.wait() < 0 || p.stash.has(id) {
			continue
		}
		p.wanted[id] = true
		for ; id != ""; id = id[:strings.LastIndexByte(id[:len(id)-1], '/')+1] {
			p.archives[id] = true
		}
	}
	if c.members != nil {
		p.w.scan(f.name, "", c, p)
	}
	p.logs = slices.DeleteFunc(p.logs, func(l *archivedLog) bool { return l.next == len(l.pieces) })
	if !p.moved {
		return errors.New("the archive changed while it was read")
	}
	return nil
}

func (p *laterPass) enter(_, id string) (open, more bool) {
	more = len(p.wanted) > 0 && p.w.ctx.Err() == nil
	return more && p.archives[id], more
}

// The first pass has reported whatever is wrong with the archive.
func (p *laterPass) passOver(string, Reason) {}
func (p *laterPass) fail(string, error)      {}

func (p *laterPass) text(l leaf, r io.Reader) {
	if !p.wanted[l.id] {
		return
	}
	delete(p.wanted, l.id)
	r = p.w.meterLog(r)
	at := p.places[l.id]
	if at.wait() > 0 {
		stashing := p.stash.reader(r, func() bool { return p.evictLaterThan(at) })
		for stashing.fits && !stashing.ended {
			_, _ = io.CopyN(io.Discard, stashing, stashBlock)
		}
		stashing.keep(l.id)
		return
	}
	if at.log.whole == nil {
		if p.open == p.w.limits.openLogs {
			return
		}
		p.open++
	}
	p.moved = true
	if done := p.w.redeliver(at.log, r, p.stash); done {
		p.open--
	}
}

// evictLaterThan gives up the stashed piece with the longest wait, if that is longer than at's.
func (p *laterPass) evictLaterThan(at place) bool {
	victim, longest := "", at.wait()
	for id := range p.stash.pieces {
		if wait := p.places[id].wait(); wait > longest {
			victim, longest = id, wait
		}
	}
	return p.stash.take(victim) != nil
}
