package source

import (
	"cmp"
	"path"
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

// A rotation is what a file's name says of its place in a log.
type rotation struct {
	log     string // the path of the piece that is still being written
	age     age
	number  int    // counts up with age
	date    string // digits only
	restart int    // of the container, in must-gather's rotated/
}

var (
	compressedName = regexp.MustCompile(`(?i)\.(gz|zst|zstd|bz2|xz)$`)
	// The kubelet's 0.log.20240101-120000, and logrotate's dateext with its
	// usual formats: -%Y%m%d, -%Y%m%d%H, -%Y-%m-%d and -%Y%m%d-%s.
	datedName = regexp.MustCompile(`^(.+)[-._]((?:19|20)\d\d-?[01]\d-?[0-3]\d(?:[-_T]?\d[-\d]{1,9})?)$`)
	// lumberjack, which etcd and k3s use: etcd-2024-01-01T12-00-00.000.log.
	lumberjackName = regexp.MustCompile(`^(.+)-(\d{4}-\d\d-\d\dT\d\d-\d\d-\d\d\.\d{3})(\.[^.]+)?$`)
	// The stem may not end in a digit: etcd-10.0.0.1 and etcd-10.0.0.2 are two hosts.
	numberedName = regexp.MustCompile(`^(.*\D)\.(\d{1,3})$`)
	restartName  = regexp.MustCompile(`^(\d{1,6})\.log$`)
)

// rotationOf reads a path that has slashes.
func rotationOf(p string) rotation {
	dir, base := path.Split(p)
	base = compressedName.ReplaceAllString(base, "")
	r := rotation{age: current}
	if m := lumberjackName.FindStringSubmatch(base); m != nil {
		base, r.age, r.date = m[1]+m[3], dated, digits(m[2])
	} else if m := datedName.FindStringSubmatch(base); m != nil {
		base, r.age, r.date = m[1], dated, digits(m[2])
	} else if m := numberedName.FindStringSubmatch(base); m != nil {
		base, r.age = m[1], numbered
		r.number, _ = strconv.Atoi(m[2])
	}
	if m := restartName.FindStringSubmatch(base); m != nil && r.age == dated && path.Base(dir) == "rotated" {
		dir, base = strings.TrimSuffix(dir, "rotated/"), "current.log"
		r.restart, _ = strconv.Atoi(m[1])
	} else if base == "previous.log" && r.age == current {
		base, r.age = "current.log", previous
	}
	r.log = dir + base
	return r
}

func digits(s string) string {
	return strings.Map(func(r rune) rune {
		if r < '0' || r > '9' {
			return -1
		}
		return r
	}, s)
}

// sortRotated puts the pieces of one log oldest first.
func sortRotated[T any](pieces []T, of func(T) rotation) {
	// previous.log ends the run before the current one, so what was rotated
	// in the current run follows it. That run is not the first.
	lastRun := 1
	for _, p := range pieces {
		lastRun = max(lastRun, of(p).restart)
	}
	late := func(r rotation) int {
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

// A logKey identifies a log. A second file that claims the same place in it,
// such as etcd.log.gz beside etcd.log, starts another.
type logKey struct {
	path string
	copy int
}

// claims counts the files that have claimed each place.
type claims map[rotation]int

func (c claims) key(r rotation) logKey {
	c[r]++
	return logKey{r.log, c[r]}
}

// groupRotated gathers files into logs, in order of first appearance.
func groupRotated[T any](files []T, pathOf func(T) string) [][]T {
	type piece struct {
		file     T
		rotation rotation
	}
	var logs [][]piece
	index, claimed := map[logKey]int{}, claims{}
	for _, f := range files {
		r := rotationOf(pathOf(f))
		key := claimed.key(r)
		if _, ok := index[key]; !ok {
			index[key] = len(logs)
			logs = append(logs, nil)
		}
		logs[index[key]] = append(logs[index[key]], piece{f, r})
	}
	groups := make([][]T, len(logs))
	for i, pieces := range logs {
		sortRotated(pieces, func(p piece) rotation { return p.rotation })
		for _, p := range pieces {
			groups[i] = append(groups[i], p.file)
		}
	}
	return groups
}
