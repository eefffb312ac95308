package source

import (
	"cmp"
	"context"
	"errors"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/log2span/log2span/internal/source/rotation"
)

// Stdin is the name of standard input in messages.
const Stdin = "stdin"

// An entry is one file on disk, however many paths lead to it.
type entry struct {
	name    string // as the user would write it
	real    string // absolute, without symbolic links
	aliases []string
	info    fs.FileInfo
	bundles []string
	named   bool
}

type planner struct {
	ctx     context.Context
	fail    func(name string, err error)
	entries map[string]*entry // by real path
	folders map[string]bool   // seen under the current argument, by real path
}

// Plan resolves paths to inputs, in an order that does not depend on that of
// paths. It opens no file. A path that leads nowhere is reported to fail.
func Plan(ctx context.Context, paths []string, stdin io.Reader, fail func(name string, err error)) []*Input {
	inputs := find(ctx, paths, fail).inputs()
	if slices.Contains(paths, "-") {
		inputs = append(inputs, FromReader(Stdin, stdin))
	}
	slices.SortStableFunc(inputs, func(a, b *Input) int { return cmp.Compare(a.Name, b.Name) })
	return inputs
}

// Reaches reports whether Plan would read a file, and whether one of the paths names it outright.
func Reaches(ctx context.Context, paths []string, file fs.FileInfo) (reached, named bool) {
	for _, e := range find(ctx, paths, func(string, error) {}).entries {
		if os.SameFile(e.info, file) {
			reached, named = true, named || e.named
		}
	}
	return reached, named
}

func find(ctx context.Context, paths []string, fail func(name string, err error)) *planner {
	p := &planner{ctx: ctx, entries: map[string]*entry{}}
	p.fail = func(name string, err error) { fail(name, explain(err)) }
	for _, arg := range slices.Compact(slices.Sorted(slices.Values(paths))) {
		if arg != "-" {
			p.folders = map[string]bool{}
			p.argument(arg)
		}
	}
	return p
}

func (p *planner) argument(arg string) {
	// A file whose name has a bracket or a star in it is still that file.
	if _, err := os.Lstat(arg); err == nil || !strings.ContainsAny(arg, "*?[{") {
		p.follow(arg, "")
		return
	}
	// Links are followed by p.follow, which knows a loop when it sees one.
	matches, faults, err := Glob(arg, doublestar.WithNoFollow())
	for _, fault := range faults {
		p.fail(fault.Path, fault)
	}
	if err == nil && len(matches)+len(faults) == 0 {
		err = errors.New("no file matches this pattern")
	}
	if err != nil {
		p.fail(arg, err)
	}
	for _, m := range matches {
		p.follow(m, arg)
	}
}

// follow adds what name leads to. bundle is empty if the user named it.
func (p *planner) follow(name, bundle string) {
	info, err := os.Stat(name)
	if err != nil {
		// Bundles are full of links to what was left out of them.
		link, linkErr := os.Lstat(name)
		if bundle == "" || linkErr != nil || errors.Is(err, fs.ErrPermission) {
			p.fail(name, err)
			return
		}
		info = link
	}
	abs, err := filepath.Abs(name)
	if err != nil {
		abs = name
	}
	p.add(entry{name: name, real: Resolve(abs), aliases: []string{abs}, info: info}, bundle)
}

func (p *planner) add(e entry, bundle string) {
	if e.info.IsDir() {
		p.folder(e, cmp.Or(bundle, e.name), nil)
		return
	}
	e.named = bundle == ""
	if !e.named {
		e.bundles = []string{bundle}
	}
	if known := p.entries[e.real]; known != nil {
		known.absorb(&e)
		return
	}
	p.entries[e.real] = &e
}

func (e *entry) absorb(same *entry) {
	if same.named && !e.named {
		e.name, e.named = same.name, true
	}
	e.aliases = union(e.aliases, same.aliases)
	e.bundles = union(e.bundles, same.bundles)
}

func union(a, b []string) []string {
	for _, s := range b {
		if !slices.Contains(a, s) {
			a = append(a, s)
		}
	}
	return a
}

// folder adds what dir holds. found is nil unless it was listed with a folder around it.
func (p *planner) folder(dir entry, bundle string, found *listing) {
	if p.folders[dir.real] || p.ctx.Err() != nil {
		return
	}
	p.folders[dir.real] = true
	if found == nil {
		found = list(p.ctx, dir.name)
	}
	if found.err != nil {
		p.fail(dir.name, found.err)
	}
	var links []string
	for _, c := range found.children {
		e := entry{
			name: filepath.Join(dir.name, c.name), real: below(dir.real, c.name), info: c.info,
			aliases: []string{below(dir.aliases[0], c.name)},
		}
		switch {
		case c.isLink:
			links = append(links, e.name)
		case c.err != nil:
			p.fail(e.name, c.err)
		case c.listing != nil:
			p.folder(e, bundle, c.listing)
		default:
			p.add(e, bundle)
		}
	}
	// Links come last, so that a file is called by its own name.
	for _, name := range links {
		p.follow(name, bundle)
	}
}

// distinct returns the entries less those that are another's hard link, or
// the same path in another case.
func (p *planner) distinct() []*entry {
	type stamp struct{ size, modified int64 }
	// Unpacked archives can give thousands of files one stamp, and SameFile
	// needs a comparison for each pair. The joiner drops any copy missed here.
	const maxCompared = 256
	alike := map[stamp][]*entry{}
	var out []*entry
	for _, key := range slices.Sorted(maps.Keys(p.entries)) {
		e := p.entries[key]
		s := stamp{e.info.Size(), e.info.ModTime().UnixNano()}
		if i := slices.IndexFunc(alike[s], func(o *entry) bool { return os.SameFile(e.info, o.info) }); i >= 0 {
			alike[s][i].absorb(e)
			continue
		}
		if len(alike[s]) < maxCompared {
			alike[s] = append(alike[s], e)
		}
		out = append(out, e)
	}
	return out
}

func (p *planner) inputs() []*Input {
	var inputs []*Input
	var regular []*entry
	for _, e := range p.distinct() {
		if e.info.Mode().IsRegular() {
			regular = append(regular, e)
			continue
		}
		// A pipe or device that nobody asked for could block for ever.
		f := file{name: e.name}
		switch {
		case e.named:
			f.stream = func() (io.ReadCloser, error) { return openLazily(e.name), nil }
		case e.info.Mode()&fs.ModeSymlink != 0 && strings.HasSuffix(e.name, ".log"):
			f.special = &Reason{Text: DanglingLink(e.name), Opaque: true}
		default:
			f.special = &Reason{Text: "not a regular file"}
		}
		inputs = append(inputs, &Input{Name: e.name, Bundles: e.bundles, Named: e.named, Pipe: e.named, files: []file{f}})
	}
	for _, pieces := range rotation.Group(regular, func(e *entry) string { return filepath.ToSlash(e.real) }) {
		in := &Input{Name: pieces[0].name}
		for _, e := range pieces {
			in.Named = in.Named || e.named
			in.Bundles = union(in.Bundles, e.bundles)
			in.Size += e.info.Size()
			in.files = append(in.files, diskFile(e))
		}
		inputs = append(inputs, in)
	}
	return inputs
}

// Resolve returns the absolute path without links, as far as it exists.
func Resolve(path string) string {
	if abs, err := filepath.Abs(path); err == nil {
		path = abs
	}
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		path = resolved
	}
	return path
}

// IsPipe reports whether a path can be read only once.
func IsPipe(path string) bool {
	info, err := os.Stat(path)
	return path == "-" || err == nil && !info.Mode().IsRegular() && !info.IsDir()
}
