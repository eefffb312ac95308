package source

import (
	"context"
	"io/fs"
	"os"
	"runtime"
	"strings"
	"sync"
)

// A listing is what a folder holds, at every depth.
type listing struct {
	children []child
	err      error // of reading the folder; some children may be known all the same
}

// A child is one name in a folder. Of a link, only the name is known.
type child struct {
	name    string
	isLink  bool
	info    fs.FileInfo
	err     error
	listing *listing // of a folder
}

// list lists a folder, and follows no link. It uses every core, since nothing else can run
// meanwhile and listing takes over a tenth of the CPU time of an unpacked bundle.
func list(ctx context.Context, folder string) *listing {
	l := lister{ctx: ctx, spare: make(chan struct{}, runtime.GOMAXPROCS(0))}
	top := new(listing)
	l.fill(top, folder)
	l.running.Wait()
	return top
}

type lister struct {
	ctx     context.Context
	spare   chan struct{} // holds a token for each goroutine beside the first
	running sync.WaitGroup
}

func (l *lister) fill(into *listing, folder string) {
	if l.ctx.Err() != nil {
		return
	}
	var entries []fs.DirEntry
	entries, into.err = os.ReadDir(folder)
	into.children = make([]child, len(entries))
	for i, e := range entries {
		c := &into.children[i]
		c.name, c.isLink = e.Name(), e.Type()&(fs.ModeSymlink|fs.ModeIrregular) != 0 // a Windows junction is irregular
		if c.isLink {
			continue
		}
		if c.info, c.err = e.Info(); c.err == nil && c.info.IsDir() {
			c.listing = new(listing)
			l.start(c.listing, below(folder, c.name))
		}
	}
}

// start fills a listing on another goroutine if one is to spare, and else on this one.
func (l *lister) start(into *listing, folder string) {
	select {
	case l.spare <- struct{}{}:
		l.running.Go(func() {
			l.fill(into, folder)
			<-l.spare
		})
	default:
		l.fill(into, folder)
	}
}

// below is filepath.Join for a name from a listing, without cleaning the folder's path again.
func below(folder, name string) string {
	return strings.TrimSuffix(folder, string(os.PathSeparator)) + string(os.PathSeparator) + name
}
