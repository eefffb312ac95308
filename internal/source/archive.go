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
	// held is its text, compressed, or nil: see [copies].
	held []byte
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

// readArchive reads a sequential archive and closes c. Nobody can know that a
// member has older pieces further on, so the first pass takes each as it
// comes. Only logs that it finds to be out of order, and has kept no copy of,
// cost further passes.
func (w *walker) readArchive(f file, c *content, raw *rawFile) {
	first := firstPass{w: w, logs: map[rotation.LogKey]*archivedLog{}, claims: rotation.Claims{}}
	if compressed := c.depth > f.depth+1; compressed {
		first.copies = &copies{limit: w.limits.stash}
	}
	before := w.in.read.Load()
	w.scan(f.name, "", c, &first)
	first.closeOpen()
	_ = c.Close()

	scattered := slices.DeleteFunc(first.rotated, (*archivedLog).readInOrder)
	scattered = slices.DeleteFunc(scattered, w.redeliver)
	for _, log := range first.logs {
		for i := range log.pieces {
			log.pieces[i].held = nil // further passes need the room
		}
	}
	if len(scattered) > 0 && w.ctx.Err() == nil {
		w.reorder(f, raw, scattered, w.in.read.Load()-before)
	}
}

// An archivedLog is the pieces of one log in an archive.
type archivedLog struct {
	pieces []leaf
	// parts are what the first pass delivered the pieces as.
	parts []Log
}

// readInOrder sorts the pieces and reports whether they came that way, as one log.
func (a *archivedLog) readInOrder() bool { return inOrder(a.pieces) && len(a.parts) == 1 }

// replaceParts closes the log that has had all the pieces in order, and takes the parts back.
func (a *archivedLog) replaceParts(whole Log) {
	whole.Close()
	for _, part := range a.parts {
		part.Drop()
	}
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
	copies  *copies        // nil if another pass costs little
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
	feed := func(r io.Reader) { p.w.feed(log.parts[len(log.parts)-1], l.name, r) }
	if p.copies != nil {
		p.copies.tee(log, r, feed)
	} else {
		feed(r)
	}
}

func (p *firstPass) closeOpen() {
	if p.open != nil {
		p.open.parts[len(p.open.parts)-1].Close()
		p.open = nil
	}
}
