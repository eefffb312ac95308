package tail

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/log2span/log2span/internal/source"
	"github.com/log2span/log2span/internal/source/rotation"
)

// A Finder turns patterns into logs.
type Finder struct {
	patterns []string // absolute
	exclude  string
}

// NewFinder returns a Finder for globs, files and folders, none of which need
// exist yet. It finds nothing in the folder exclude.
func NewFinder(patterns []string, exclude string) (*Finder, error) {
	f := &Finder{exclude: source.Resolve(exclude)}
	for _, pattern := range patterns {
		abs, err := filepath.Abs(pattern)
		if err != nil {
			return nil, err
		}
		if _, err := os.Lstat(abs); err == nil && filepath.Separator == '/' {
			abs = literal.Replace(abs)
		}
		if pattern == "" || !doublestar.ValidatePathPattern(abs) {
			return nil, fmt.Errorf("%q is not a valid pattern", pattern)
		}
		f.patterns = append(f.patterns, abs)
	}
	return f, nil
}

var literal = strings.NewReplacer(`\`, `\\`, `*`, `\*`, `?`, `\?`, `[`, `\[`, `]`, `\]`, `{`, `\{`, `}`, `\}`)

// A Found is one log.
type Found struct {
	// Path is the live file's, without links; that file may be absent.
	Path string
	// Via is the path that matched, if it is another.
	Via string
	// Superseded is true if the container has been restarted, and writes to another log.
	Superseded bool
}

// A Scan is what a Finder found at one time.
type Scan struct {
	Logs []Found // by Path
	// Unmatched are the patterns that found no log.
	Unmatched []string
	// Faults are the matches that cannot be followed.
	Faults []error
	// Dangling are the matches that are links to nothing, beside others that are logs.
	Dangling []error
}

// Scan looks for logs.
func (f *Finder) Scan() Scan {
	var s Scan
	for _, pattern := range f.patterns {
		before, dangling := len(s.Logs), len(s.Dangling)
		f.glob(&s, pattern)
		if len(s.Logs) == before {
			s.Unmatched = append(s.Unmatched, pattern)
			// A dangling link is usual just after a pod has ended. It is a fault only if the pattern finds nothing else.
			s.Faults, s.Dangling = append(s.Faults, s.Dangling[dangling:]...), s.Dangling[:dangling]
		}
	}
	slices.SortFunc(s.Logs, func(a, b Found) int { return cmp.Or(cmp.Compare(a.Path, b.Path), cmp.Compare(a.Via, b.Via)) })
	s.Logs = slices.CompactFunc(s.Logs, func(a, b Found) bool { return a.Path == b.Path })
	for i, log := range s.Logs {
		if dir, run, ok := restartOf(log.Path); ok {
			s.Logs[i].Superseded = slices.ContainsFunc(s.Logs, func(other Found) bool {
				otherDir, otherRun, _ := restartOf(other.Path)
				return otherDir == dir && otherRun > run
			})
		}
	}
	return s
}

// restartOf reads the kubelet's CONTAINER/RESTARTS.log.
func restartOf(path string) (dir string, run int, ok bool) {
	dir, name := filepath.Split(path)
	run, err := strconv.Atoi(strings.TrimSuffix(name, ".log"))
	return dir, run, err == nil
}

func (f *Finder) glob(s *Scan, pattern string) {
	// The star finds a log of which only rotated pieces are left.
	wider := pattern
	if !strings.HasSuffix(pattern, "*") {
		wider += "*"
	}
	// With **, a link to a parent folder would make the search endless.
	var options []doublestar.GlobOption
	if strings.Contains(pattern, "**") {
		options = append(options, doublestar.WithNoFollow())
	}
	paths, faults, _ := source.Glob(wider, options...) // the pattern is valid
	for _, fault := range faults {
		s.Faults = append(s.Faults, fault)
	}
	for _, path := range paths {
		named := doublestar.PathMatchUnvalidated(pattern, path)
		if strings.HasSuffix(path, ".tmp") || (!named && !doublestar.PathMatchUnvalidated(pattern, livePath(path))) {
			continue // the kubelet compresses into a .tmp
		}
		switch info, err := os.Stat(path); {
		case errors.Is(err, fs.ErrNotExist):
			if link, err := os.Lstat(path); err == nil && link.Mode()&fs.ModeSymlink != 0 {
				s.Dangling = append(s.Dangling, fmt.Errorf("%s is %s", path, source.DanglingLink(path)))
			}
		case err != nil:
			s.Faults = append(s.Faults, err)
		case info.Mode().IsRegular():
			f.add(s, path)
		case !info.IsDir():
			s.Faults = append(s.Faults, fmt.Errorf("%s is not a regular file; convert reads pipes", path))
		case named && !strings.Contains(pattern, "**"):
			if filepath.Separator == '/' {
				path = literal.Replace(path)
			}
			f.glob(s, filepath.Join(path, "**", "*.log"))
		}
	}
}

func (f *Finder) add(s *Scan, path string) {
	real, err := filepath.EvalSymlinks(path)
	if err != nil || filepath.Dir(real) == f.exclude && !strings.Contains(filepath.Base(real), ".log") {
		return
	}
	log := Found{Path: livePath(real)}
	if real != path {
		log.Via = livePath(path)
	}
	s.Logs = append(s.Logs, log)
}

// livePath returns the path of the live file of the log that path is a piece of.
func livePath(path string) string {
	dir, name := filepath.Split(path)
	return dir + rotation.LiveName(name)
}

// Matches reports whether a pattern covers path, whether or not it exists.
func (f *Finder) Matches(path string) bool {
	return slices.ContainsFunc(f.patterns, func(pattern string) bool {
		return doublestar.PathMatchUnvalidated(pattern, path) || doublestar.PathMatchUnvalidated(filepath.Join(pattern, "**", "*.log"), path)
	})
}

// Reaches reports whether the file at path is, or would be, read as a log or as
// one of its rotations, under any name.
func (f *Finder) Reaches(path string) bool {
	abs, err := filepath.Abs(path)
	if err != nil {
		return false
	}
	throughFolder := filepath.Join(source.Resolve(filepath.Dir(abs)), filepath.Base(abs))
	for _, name := range []string{abs, throughFolder, source.Resolve(abs)} {
		if f.Matches(name) || f.Matches(livePath(name)) {
			return true
		}
	}
	info, err := os.Stat(abs)
	return err == nil && slices.ContainsFunc(f.Scan().Logs, func(log Found) bool {
		entries, _ := (&Log{Path: log.Path}).entries() // a log that cannot be listed is not read either
		return slices.ContainsFunc(entries, func(e *entry) bool { return os.SameFile(e.info, info) })
	})
}

// Exists reports whether the log whose live file is path may have any file.
func Exists(path string) bool {
	entries, err := (&Log{Path: path}).entries()
	return len(entries) > 0 || err != nil
}
