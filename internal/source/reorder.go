package source

import (
	"bytes"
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
	p := laterPass{w: w}
	for _, l := range logs {
		p.logs = append(p.logs, &reordered{archivedLog: l})
	}
	// The first pass has kept to the limit, and each of these repeats it.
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
		if l.log != nil {
			l.log.Close()
			l.log.Drop()
		}
		if w.ctx.Err() == nil {
			w.consumer.Notice(l.pieces[0].name, fmt.Sprintf("the %d rotated pieces of this log were read apart, "+
				"so a trace that crosses a rotation is cut: %s", len(l.pieces), why))
		}
	}
}

// A reordered is a log that is being delivered again.
type reordered struct {
	*archivedLog
	log  Log
	next int // the piece whose turn it is
}

// A place is one piece of a log.
type place struct {
	log   *reordered
	index int
}

// wait is the number of pieces that must come before it.
func (p place) wait() int { return p.index - p.log.next }

type laterPass struct {
	w    *walker
	logs []*reordered // not yet finished
	open int

	wanted   map[string]place // by id: still to come in this pass
	archives map[string]bool  // ids of the archives around them
	stash    map[place][]byte
	stashed  int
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

	p.wanted, p.archives, p.moved = map[string]place{}, map[string]bool{}, false
	for _, l := range p.logs {
		for i := l.next; i < len(l.pieces); i++ {
			id := l.pieces[i].id
			if _, held := p.stash[place{l, i}]; !held {
				p.wanted[id] = place{l, i}
			}
			for ; id != ""; id = id[:strings.LastIndexByte(id[:len(id)-1], '/')+1] {
				p.archives[id] = true
			}
		}
	}
	if c.members != nil {
		p.w.scan(f.name, "", c, p)
	}
	p.logs = slices.DeleteFunc(p.logs, func(l *reordered) bool { return l.next == len(l.pieces) })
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
	at, ok := p.wanted[l.id]
	if !ok {
		return
	}
	delete(p.wanted, l.id)
	r = p.w.meterLog(r)
	if at.wait() > 0 {
		p.hold(at, r)
		return
	}
	log := at.log
	if log.log == nil {
		if p.open == p.w.limits.openLogs {
			return
		}
		log.log = p.w.open(l.file)
		p.open++
	}
	for p.moved = true; r != nil; r = p.take(place{log, log.next}) {
		_ = log.log.Piece(log.pieces[log.next].name, r)
		log.next++
	}
	if log.next == len(log.pieces) {
		log.replaceParts(log.log)
		p.open--
	}
}

// hold keeps a piece in memory if it fits, if need be in the place of pieces
// that have longer to wait.
func (p *laterPass) hold(at place, r io.Reader) {
	var held bytes.Buffer
	z := newHeldWriter(&held)
	for {
		_, err := io.CopyN(struct{ io.Writer }{z}, r, heldBlock)
		if err != nil {
			_ = z.Close() // a bytes.Buffer does not fail
		}
		for p.stashed+held.Len() > p.w.limits.stash {
			if !p.evict(at) {
				return
			}
		}
		if err != nil {
			break
		}
	}
	if p.stash == nil {
		p.stash = map[place][]byte{}
	}
	p.stash[at] = bytes.Clone(held.Bytes())
	p.stashed += held.Len()
}

// evict gives up the piece with the longest wait, if that is longer than at's.
func (p *laterPass) evict(at place) bool {
	last := at
	for held := range p.stash {
		if held.wait() > last.wait() {
			last = held
		}
	}
	return p.take(last) != nil
}

// take removes a piece from memory and returns its text, or nil.
func (p *laterPass) take(at place) io.Reader {
	held, ok := p.stash[at]
	if !ok {
		return nil
	}
	delete(p.stash, at)
	p.stashed -= len(held)
	return newHeldReader(held)
}
