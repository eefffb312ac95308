// Package rotation reads what the name of a file says of its place in a log.
package rotation

import (
	"cmp"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// An age is a piece's rank among those of its log, oldest first.
type age uint8

const (
	numbered age = iota // etcd.log.2
	dated               // 0.log.20240101-120000
	previous            // must-gather's log of the container's last run
	current
)

// A Piece is what a file's name says of its place in a log.
type Piece struct {
	Log     string // the path of the piece that is still being written
	age     age
	number  int    // counts up with age
	date    string // digits only
	restart int    // of the container, in must-gather's rotated/
}

var (
	compressed = []string{".gz", ".zst", ".zstd", ".bz2", ".xz"}
	// The kubelet's 0.log.20240101-120000, and logrotate's dateext with its
	// usual formats: -%Y%m%d, -%Y%m%d%H, -%Y-%m-%d and -%Y%m%d-%s.
	datedName = regexp.MustCompile(`^(.+)[-._]((?:19|20)\d\d-?[01]\d-?[0-3]\d(?:[-_T]?\d[-\d]{1,9})?)$`)
	// lumberjack, which etcd and k3s use: etcd-2024-01-01T12-00-00.000.log.
	lumberjackName = regexp.MustCompile(`^(.+)-(\d{4}-\d\d-\d\dT\d\d-\d\d-\d\d\.\d{3})(\.[^.]+)?$`)
	// The stem may not end in a digit: etcd-10.0.0.1 and etcd-10.0.0.2 are two hosts.
	numberedName = regexp.MustCompile(`^(.*\D)\.(\d{1,3})$`)
	restartName  = regexp.MustCompile(`^(\d{1,6})\.log$`)
)

// Of reads a path that has slashes.
func Of(p string) Piece {
	dir, base := path.Split(p)
	if ext := path.Ext(base); slices.Contains(compressed, strings.ToLower(ext)) {
		base = strings.TrimSuffix(base, ext)
	}
	base, r := cutRotation(base)
	if m := restartName.FindStringSubmatch(base); m != nil && r.age == dated && path.Base(dir) == "rotated" {
		dir, base = strings.TrimSuffix(dir, "rotated/"), "current.log"
		r.restart, _ = strconv.Atoi(m[1])
	} else if base == "previous.log" && r.age == current {
		base, r.age = "current.log", previous
	}
	r.Log = dir + base
	return r
}

// cutRotation takes the date or number of a rotation out of a file's name.
func cutRotation(base string) (string, Piece) {
	// This spares most of a bundle's thousands of files the patterns.
	if strings.TrimRight(base, "-0123456789") == base && !strings.Contains(base, "T") {
		return base, Piece{age: current}
	}
	if m := lumberjackName.FindStringSubmatch(base); m != nil {
		return m[1] + m[3], Piece{age: dated, date: digits(m[2])}
	}
	if m := datedName.FindStringSubmatch(base); m != nil {
		return m[1], Piece{age: dated, date: digits(m[2])}
	}
	if m := numberedName.FindStringSubmatch(base); m != nil {
		number, _ := strconv.Atoi(m[2])
		return m[1], Piece{age: numbered, number: number}
	}
	return base, Piece{age: current}
}

func digits(s string) string {
	return strings.Map(func(r rune) rune {
		if r < '0' || r > '9' {
			return -1
		}
		return r
	}, s)
}

// Sort puts the pieces of one log oldest first.
func Sort[T any](pieces []T, of func(T) Piece) {
	// previous.log ends the run before the current one, so what was rotated
	// in the current run follows it. That run is not the first.
	lastRun := 1
	for _, p := range pieces {
		lastRun = max(lastRun, of(p).restart)
	}
	late := func(r Piece) int {
		if r.age == current || r.restart == lastRun {
			return 1
		}
		return 0
	}
	slices.SortStableFunc(pieces, func(x, y T) int {
		a, b := of(x), of(y)
		return cmp.Or(cmp.Compare(late(a), late(b)), cmp.Compare(a.age, b.age),
			cmp.Compare(a.restart, b.restart), cmp.Compare(b.number, a.number), cmp.Compare(a.date, b.date))
	})
}

// A LogKey identifies a log. A second file that claims the same place in it,
// such as etcd.log.gz beside etcd.log, starts another.
type LogKey struct {
	path string
	copy int
}

// Claims counts the files that have claimed each place.
type Claims map[Piece]int

// Key claims the place of r, and returns its log.
func (c Claims) Key(r Piece) LogKey {
	c[r]++
	return LogKey{r.Log, c[r]}
}

// Group gathers files into logs, in order of first appearance.
func Group[T any](files []T, pathOf func(T) string) [][]T {
	type piece struct {
		file     T
		rotation Piece
	}
	var logs [][]piece
	index, claimed := map[LogKey]int{}, Claims{}
	for _, f := range files {
		r := Of(pathOf(f))
		key := claimed.Key(r)
		if _, ok := index[key]; !ok {
			index[key] = len(logs)
			logs = append(logs, nil)
		}
		logs[index[key]] = append(logs[index[key]], piece{f, r})
	}
	groups := make([][]T, len(logs))
	for i, pieces := range logs {
		Sort(pieces, func(p piece) Piece { return p.rotation })
		for _, p := range pieces {
			groups[i] = append(groups[i], p.file)
		}
	}
	return groups
}

// LiveName returns the name of the file that a rotated piece once was, such as
// 0.log for 0.log.20240101-120000.gz. Any other name is returned as it is.
func LiveName(name string) string { return filepath.FromSlash(Of(filepath.ToSlash(name)).Log) }

// OldestFirst orders the names of one log's pieces. Of a piece that is there
// both plain and compressed it keeps the plain name, since the other file may
// not be complete yet.
func OldestFirst(names []string) []string {
	var kept []string
	index := map[Piece]int{}
	for _, name := range names {
		r := Of(name)
		if i, twin := index[r]; !twin {
			index[r], kept = len(kept), append(kept, name)
		} else if len(name) < len(kept[i]) {
			kept[i] = name
		}
	}
	Sort(kept, Of)
	return kept
}
