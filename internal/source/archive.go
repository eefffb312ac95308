package source

import (
	"io"
	"slices"
	"strconv"

	"github.com/log2span/log2span/internal/source/rotation"
)

// A leaf is a log file inside an archive, at any depth.
type leaf struct {
	file
	// id is its position in each archive around it, as in "3/0/". Unlike its
	// name it is unique.
	id       string
	rotation rotation.Piece
}

func rotationOfLeaf(l leaf) rotation.Piece { return l.rotation }

// A visitor says what to do in one pass over an archive.
type visitor interface {
	// enter reports whether to open a member, and whether to go on at all.
	enter(archive, id string) (open, more bool)
	text(l leaf, r io.Reader)
	passOver(name string, why Reason)
	fail(name string, err error)
}

// scan visits the members of an archive, and of archives inside it, in the
// order they are stored. It returns false if v has ended the pass.
func (w *walker) scan(name, id string, archive *content, v visitor) bool {
	index, more := 0, true
	err := archive.members(archive.Reader, func(m member) bool {
		p := memberPath(m.path)
		l := leaf{
			file: file{name: memberName(name, p), paths: []string{p}, depth: archive.depth},
			id:   id + strconv.Itoa(index) + "/",
		}
		index++
		var open bool
		open, more = v.enter(name, l.id)
		if !open {
			return more
		}
		c, err := w.peel(w.meterLayer(m.data), l.file)
		if err != nil {
			v.fail(l.name, err)
			return true
		}
		defer c.Close()
		switch {
		case c.members != nil:
			more = w.scan(l.name, l.id, c, v)
		case c.skip != nil:
			v.passOver(l.name, *c.skip)
		default:
			l.rotation = rotation.Of(p)
			l.rotation.Log = id + "!" + l.rotation.Log
			v.text(l, c)
		}
		return more
	})
	if err != nil {
		v.fail(name, err)
	}
	return more
}

// readArchive reads an archive from start to end, and closes c. A member may have older
// pieces further on, which cannot be known yet, so the first pass delivers each as it comes.
// A log that turns out to be out of order is delivered again, from the stash or by further passes.
func (w *walker) readArchive(f file, c *content, raw *rawFile) {
	first := firstPass{w: w, logs: map[rotation.LogKey]*archivedLog{}, claims: rotation.Claims{}}
	if compressed := c.depth > f.depth+1; compressed {
		first.stash = newStash(w.limits.stash)
	}
	before := w.in.read.Load()
	w.scan(f.name, "", c, &first)
	first.closeOpen()
	_ = c.Close()

	scattered := slices.DeleteFunc(first.rotated, (*archivedLog).readInOrder)
	scattered = slices.DeleteFunc(scattered, first.redeliverStashed)
	first.stash = nil // further passes need the memory
	if len(scattered) > 0 && w.ctx.Err() == nil {
		w.reorder(f, raw, scattered, w.in.read.Load()-before)
	}
}

// An archivedLog is the pieces of one log in an archive.
type archivedLog struct {
	pieces []leaf
	// parts are what the first pass delivered the pieces as.
	parts []Log
	// whole is the log that is being delivered again, and next the piece whose turn it is.
	whole Log
	next  int
}

// readInOrder sorts the pieces and reports whether they came that way, as one log.
func (a *archivedLog) readInOrder() bool { return inOrder(a.pieces) && len(a.parts) == 1 }

// redeliver gives a log its next piece, which r is, and the following ones that are in the stash.
// After the last piece it takes back the parts of the first pass, and reports that it is done.
func (w *walker) redeliver(a *archivedLog, r io.Reader, s *stash) (done bool) {
	if a.whole == nil {
		a.whole = w.open(a.pieces[0].file)
	}
	for ; r != nil; r = s.take(a.pieces[a.next].id) {
		_ = a.whole.Piece(a.pieces[a.next].name, r) // the first pass has reported any fault
		a.next++
		if a.next == len(a.pieces) {
			a.whole.Close()
			for _, part := range a.parts {
				part.Drop()
			}
			return true
		}
	}
	return false
}

// inOrder sorts pieces and reports whether they already were.
func inOrder(pieces []leaf) bool {
	came := slices.Clone(pieces)
	rotation.Sort(pieces, rotationOfLeaf)
	return slices.EqualFunc(came, pieces, func(a, b leaf) bool { return a.id == b.id })
}

type firstPass struct {
	w       *walker
	logs    map[rotation.LogKey]*archivedLog
	claims  rotation.Claims
	rotated []*archivedLog // those with several pieces
	open    *archivedLog   // its last part may go on in the next member
	// The pieces of a log usually lie close together, so the latest are stashed. That spares
	// decompressing the archive again. stash is nil if the archive is not compressed.
	stash     *stash
	evictable []*archivedLog // in order of arrival
}

func (p *firstPass) enter(archive, _ string) (open, more bool) {
	ok := p.w.admit(archive)
	return ok, ok
}

func (p *firstPass) passOver(name string, why Reason) { p.w.consumer.PassOver(name, why) }
func (p *firstPass) fail(name string, err error)      { p.w.fail(name, err) }

func (p *firstPass) text(l leaf, r io.Reader) {
	key := p.claims.Key(l.rotation)
	log := p.logs[key]
	if log == nil {
		log = &archivedLog{}
		p.logs[key] = log
	}
	if p.open != log || !inOrder([]leaf{log.pieces[len(log.pieces)-1], l}) {
		p.closeOpen()
		p.open, log.parts = log, append(log.parts, p.w.open(l.file))
	}
	log.pieces = append(log.pieces, l)
	if len(log.pieces) == 2 {
		p.rotated = append(p.rotated, log)
	}
	part := log.parts[len(log.parts)-1]
	if p.stash == nil {
		p.w.feed(part, l.name, r)
		return
	}
	stashing := p.stash.reader(r, p.evictOldest)
	p.w.feed(part, l.name, stashing)
	stashing.keep(l.id)
	p.evictable = append(p.evictable, log)
}

// evictOldest gives up the earliest log in the stash, unless that has turned out to have several pieces.
func (p *firstPass) evictOldest() bool {
	if len(p.evictable) == 0 {
		return false
	}
	if pieces := p.evictable[0].pieces; len(pieces) == 1 {
		p.stash.take(pieces[0].id)
	}
	p.evictable = p.evictable[1:]
	return true
}

// redeliverStashed delivers a log again if all its pieces are in the stash, and reports whether it did.
func (p *firstPass) redeliverStashed(a *archivedLog) bool {
	if p.stash == nil || slices.ContainsFunc(a.pieces, func(l leaf) bool { return !p.stash.has(l.id) }) {
		return false
	}
	return p.w.redeliver(a, p.stash.take(a.pieces[0].id), p.stash)
}

func (p *firstPass) closeOpen() {
	if p.open != nil {
		p.open.parts[len(p.open.parts)-1].Close()
		p.open = nil
	}
}
