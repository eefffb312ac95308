package main

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"time"
)

// The recording that every log is made from, and how long it lasts.
var recordingStart = time.Date(2026, 12, 25, 5, 8, 58, 0, time.UTC)

const recordingLength = 90 * time.Second

// A generator writes copies of a recording, one after another in time.
type generator struct {
	traces              []template // of both programs, by time
	etcdNoise, apiNoise []template
}

func newGenerator(testdata string) (*generator, error) {
	paired, _ := filepath.Glob(filepath.Join(testdata, "paired", "*.log.gz"))
	samples, _ := filepath.Glob(filepath.Join(testdata, "samples", "*.log"))
	if len(paired) == 0 {
		return nil, errors.New("no logs in " + filepath.Join(testdata, "paired"))
	}
	g := new(generator)
	for i, path := range slices.Concat(paired, samples) {
		traces, noise, err := readTemplates(path, recordingStart)
		if err != nil {
			return nil, err
		}
		if i < len(paired) {
			g.traces = append(g.traces, traces...)
		}
		for _, t := range noise {
			if t.etcd {
				g.etcdNoise = append(g.etcdNoise, t)
			} else {
				g.apiNoise = append(g.apiNoise, t)
			}
		}
	}
	slices.SortStableFunc(g.traces, func(a, b template) int { return cmp.Compare(a.at, b.at) })
	return g, nil
}

// A shape describes a generated log.
type shape struct {
	bytes     int64 // over all its files, bare
	noise     int   // lines for each line of a trace
	apiserver bool  // as well as etcd
	oneFile   bool  // both in one stream, as k3s has them
	cri       bool
	// pieces, if not 0, is how many files each program has, one after another in time and no rotations of one log.
	pieces int64
}

// A workload is generated files, and what they hold.
type workload struct {
	paths        []string
	bytes, lines int64
}

// write generates a log in files whose names begin with prefix.
func (g *generator) write(prefix string, s shape) (w workload, err error) {
	names := []string{"etcd.log"}
	if s.oneFile {
		names[0] = "all.log"
	} else if s.apiserver {
		names = append(names, "apiserver.log")
	}
	pieces := max(1, s.pieces)
	var all []*bufio.Writer
	for piece := range pieces {
		for _, name := range names {
			f, createErr := os.Create(fmt.Sprintf("%s-host%d-%s", prefix, piece, name))
			if createErr != nil {
				return w, createErr
			}
			out := bufio.NewWriterSize(f, 1<<20)
			defer func() { err = errors.Join(err, out.Flush(), f.Close()) }()
			all, w.paths = append(all, out), append(w.paths, f.Name())
		}
	}
	files := all[:len(names)]
	r := rand.New(rand.NewPCG(1, 2))
	var line []byte
	var bare int64
	put := func(t *template, by time.Duration, now time.Time, fixed bool, salt uint64) {
		line = line[:0]
		if s.cri {
			line = append(now.AppendFormat(line, time.RFC3339Nano), " stderr F "...)
		}
		if !fixed {
			now = time.Time{}
		}
		prefix := len(line)
		line = t.appendTo(line, by, now, salt)
		out := files[0]
		if !t.etcd {
			out = files[len(files)-1]
		}
		_, _ = out.Write(line) // Flush reports a failure
		bare, w.bytes, w.lines = bare+int64(len(line)-prefix), w.bytes+int64(len(line)), w.lines+1
	}
	for by := time.Duration(0); ; by += recordingLength {
		salt, owed := r.Uint64(), [2]int{}
		for i := range g.traces {
			t, noise, side := &g.traces[i], g.etcdNoise, 0
			if !t.etcd {
				noise, side = g.apiNoise, 1
			}
			if t.opens && bare >= s.bytes {
				return w, nil
			}
			if t.opens {
				files = all[int(bare*pieces/s.bytes)*len(names):][:len(names)]
			}
			if !t.etcd && !s.apiserver {
				continue
			}
			// A block is one write, so its share of noise comes before the next.
			now := recordingStart.Add(by + t.at + time.Duration(r.IntN(20_000)))
			for ; t.opens && owed[side] > 0; owed[side]-- {
				put(&noise[r.IntN(len(noise))], 0, now, true, 0)
			}
			put(t, by, now, false, salt)
			owed[side] += s.noise
		}
	}
}
