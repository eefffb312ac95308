package source

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

// Each is one log, oldest piece first.
var rotatedLogs = [][]string{
	{"etcd/0.log.20231231-235959.gz", "etcd/0.log.20240101-000000", "etcd/0.log"},
	{"etcd/1.log"},
	{"api.log.10.gz", "api.log.2.gz", "api.log.1", "api.log"},
	{"messages-20231231.xz", "messages-20240101", "messages"},
	{"k.log-2024-01-01.gz", "k.log-2024-01-02", "k.log"},
	{"s.log-20240101-1704067200", "s.log-20240101-1704070800"},
	{"k3s-2024-01-01T09-00-00.000.log.gz", "k3s-2024-01-01T10-00-00.000.log", "k3s.log"},
	{"a/logs/rotated/0.log.20240101-000000.gz", "a/logs/previous.log", "a/logs/current.log"},
	{"b/logs/rotated/2.log.20240101-000000.gz", "b/logs/previous.log", "b/logs/rotated/3.log.20240102-000000", "b/logs/current.log"},
	{"etcd-10.0.0.1"}, {"etcd-10.0.0.2"}, {"etcd-2026-03-31.log"}, {"etcd-2026-05-12.log"},
}

func TestRotatedPiecesInAnyOrder(t *testing.T) {
	content := func(name string) string { return name + "\n" + noise(1, 1000) }
	shuffled := func(seed uint64) (files []string) {
		names := slices.Concat(rotatedLogs...)
		rand.New(rand.NewPCG(seed, 0)).Shuffle(len(names), func(i, j int) { names[i], names[j] = names[j], names[i] })
		for _, name := range names {
			if data := content(name); strings.HasSuffix(name, ".gz") {
				files = append(files, name, gz(data))
			} else {
				files = append(files, name, data)
			}
		}
		return files
	}
	want := func(prefix string) logs {
		want := logs{}
		for _, pieces := range rotatedLogs {
			for _, name := range pieces {
				want[prefix+pieces[0]] += content(name)
			}
		}
		return want
	}
	t.Run("folder", func(t *testing.T) {
		inFolder(t, shuffled(0)...)
		readAll(defaultLimits, nil, ".").expect(t, want(""))
	})
	for seed := range uint64(9) {
		l := defaultLimits
		l.stash, l.openLogs = []int{0, 2500, l.stash}[seed%3], []int{1, 2, 8}[seed/3]
		files := shuffled(seed)
		for _, c := range []struct{ prefix, data string }{
			{"stdin!", gz(tarOf(files...))},
			{"stdin!", zipOf(files...)},
			{"stdin!n!", zipOf("n", gz(tarOf(files...)))},
			{"stdin!n!", tarOf("empty", "", "n", zipOf(files...))},
		} {
			t.Run(fmt.Sprint(seed), func(t *testing.T) {
				bothWays(t, l, c.data, func(t *testing.T, r *recording) {
					r.expect(t, want(c.prefix))
					if len(r.notices) > 0 {
						t.Errorf("notices: %q", r.notices)
					}
				})
			})
		}
	}
}

func TestLargePipeIsReadOnce(t *testing.T) {
	l := defaultLimits
	l.replay = 100
	r := readPiped(l, tarOf("a.log.1", "1\n", "a.log", "2\n", "b.log", "4\n", "b.log.1", "3\n"))
	r.expect(t, logs{"stdin!a.log.1": "1\n2\n", "stdin!b.log": "4\n", "stdin!b.log.1": "3\n"})
	if len(r.notices) != 1 || !strings.Contains(r.notices[0], "b.log.1: the 2 rotated pieces") {
		t.Errorf("notices = %q, want one about b.log", r.notices)
	}
}

// A pipe that cannot be read again shows whether a second pass was needed.
func TestNearbyPiecesOfACompressedArchiveNeedOnePass(t *testing.T) {
	l := defaultLimits
	l.replay, l.stash = 0, 10_000
	files := []string{"far.log", "far 2\n"}
	want := logs{"stdin!far.log": "far 2\n", "stdin!far.log.1": "far 1\n", "stdin!near.log.1": "near 1\nnear 2\n"}
	for i := range uint64(20) {
		name := fmt.Sprint("other", i, ".log")
		files, want["stdin!"+name] = append(files, name, noise(i, 2000)), noise(i, 2000)
	}
	files = append(files, "near.log", "near 2\n", "near.log.1", "near 1\n", "far.log.1", "far 1\n")
	r := readPiped(l, gz(tarOf(files...)))
	r.expect(t, want)
	if len(r.notices) != 1 || !strings.Contains(r.notices[0], "far.log.1: the 2 rotated pieces") {
		t.Errorf("notices = %q, want one about far.log, whose copy had to make room", r.notices)
	}
}

func TestLargePlainFileIsWholeAfterAHole(t *testing.T) {
	text := noise(1, 2*largeFile)
	inFolder(t, "a.log", text, "b.log", strings.Repeat("\x00", 100_000)+text)
	readAll(defaultLimits, nil, ".").expect(t, logs{"a.log": text, "b.log": text})
}

func TestACopyIsNotAPiece(t *testing.T) {
	files := []string{"a.log", lines, "a.log.gz", gz(lines)}
	readSeekable(defaultLimits, tarOf(files...)).expect(t, logs{"stdin!a.log": lines, "stdin!a.log.gz": lines})
	inFolder(t, files...)
	readAll(defaultLimits, nil, ".").expect(t, logs{"a.log": lines, "a.log.gz": lines})
}

func TestPathIsThatOfTheLivePiece(t *testing.T) {
	r := readPiped(defaultLimits, tarOf("./pods/ns_pod_uid/etcd/0.log.20240101-000000.gz", gz(lines)))
	if got, want := r.logs[0].Paths, []string{"pods/ns_pod_uid/etcd/0.log"}; !slices.Equal(got, want) {
		t.Errorf("paths = %q, want %q", got, want)
	}
}
