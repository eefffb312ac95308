package source

import (
	"context"
	"fmt"
	"io"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"testing/iotest"
	"time"
)

const lines = "one\ntwo\n"

type logs = map[string]string

func TestFormats(t *testing.T) {
	two := logs{"stdin!a.log": lines, "stdin!d/b.log": "three\n"}
	members := []string{"./a.log", lines, "d/b.log", "three\n"}
	utf16 := "o\x00n\x00e\x00\n\x00"
	for name, c := range map[string]struct {
		data string
		want logs
	}{
		"plain":            {lines, logs{"stdin": lines}},
		"gzip members":     {gz("one\n") + gz("") + gz("two\n") + "\x00\x00\x00", logs{"stdin": lines}},
		"zstd frames":      {zst("one\n") + zst("two\n"), logs{"stdin": lines}},
		"zstd skippable":   {"\x50\x2a\x4d\x18\x01\x00\x00\x00x" + zst(lines), logs{"stdin": lines}},
		"bzip2":            {fixture("lines.bz2") + fixture("lines.bz2"), logs{"stdin": lines + lines}},
		"xz":               {fixture("lines.xz") + fixture("lines.xz"), logs{"stdin": lines + lines}},
		"text like bzip2":  {"BZh9 is a word\n", logs{"stdin": "BZh9 is a word\n"}},
		"tar":              {tarOf(members...), two},
		"two tars":         {tarOf(members[:2]...) + tarOf(members[2:]...), two},
		"zip":              {zipOf(members...), two},
		"stored zip":       {storedZip(members...), two},
		"sized zip":        {sizedZip(members...), two},
		"zip64":            {gz(fixture("zip64.zip")), logs{"stdin!-": lines}},
		"zip from Windows": {zipOf(`d\`, "", `d\b.log`, lines), logs{"stdin!d/b.log": lines}},
		"UTF-16":           {"\xff\xfe" + utf16, logs{"stdin": "\xff\xfe" + utf16}},
		"hole":             {strings.Repeat("\x00", 200_001) + lines, logs{"stdin": lines}},
		"framed":           {"\x02\x00\x00\x00\x00\x00\x00\x0aTrace[1]:\n", logs{"stdin": "\x02\x00\x00\x00\x00\x00\x00\x0aTrace[1]:\n"}},
	} {
		t.Run(name, func(t *testing.T) {
			bothWays(t, defaultLimits, c.data, func(t *testing.T, r *recording) { r.expect(t, c.want) })
			if len(c.data) < 1e4 {
				readAll(defaultLimits, iotest.OneByteReader(strings.NewReader(c.data)), "-").expect(t, c.want)
			}
		})
	}
}

func TestAnyNesting(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	text := noise(1, 100_000)
	for i := range 20 {
		data, want := text, logs{"": text}
		for range 1 + r.IntN(6) {
			layer := r.IntN(6)
			if layer < 2 {
				data = []func(string) string{gz, zst}[layer](data)
				continue
			}
			data = []func(...string) string{tarOf, zipOf, storedZip, sizedZip}[layer-2]("m", data, "after", lines)
			outer := logs{"!after": lines}
			for name, text := range want {
				outer["!m"+name] = text
			}
			want = outer
		}
		named := logs{}
		for name, text := range want {
			named[Stdin+name] = text
		}
		t.Run(fmt.Sprint(i), func(t *testing.T) {
			bothWays(t, defaultLimits, data, func(t *testing.T, r *recording) { r.expect(t, named) })
		})
	}
}

func TestOtherFilesArePassedOver(t *testing.T) {
	random := make([]byte, 5000)
	must(rand.NewChaCha8([32]byte{}).Read(random))
	data := gz(tarOf("db", string(random), "pod.yaml", "kind: Pod\n", "empty.log", "", "system.journal", "LPKSHHRH",
		"paste.yaml", "Trace[1]: x\n", "a.log", lines))
	r := readPiped(defaultLimits, data)
	r.expect(t, logs{"stdin!a.log": lines, "stdin!paste.yaml": "Trace[1]: x\n"})
	want := []string{"stdin!db: binary data", "stdin!pod.yaml: a .yaml file", "stdin!empty.log: empty", "stdin!system.journal: a binary systemd journal"}
	if !slices.EqualFunc(r.passedOver, want, strings.HasPrefix) {
		t.Errorf("passed over %q, want %q", r.passedOver, want)
	}
}

func TestCutAtAnyByte(t *testing.T) {
	a, b := noise(1, 700), noise(2, 700)
	members := []string{"a", a, "b", b}
	for name, data := range map[string]string{
		"tar": strings.TrimSuffix(tarOf(members...), "\x00"), "tar.gz": gz(tarOf(members...)),
		"tar.zst": zst(tarOf(members...)[:3072]) + zst(tarOf(members...)[3072:]), // zstd yields only whole blocks
		"zip":     zipOf(members...), "stored zip": storedZip(members...), "sized zip": sizedZip(members...),
	} {
		t.Run(name, func(t *testing.T) {
			first, last := 10, len(data)-1
			if name == "tar" {
				first = 263 // its magic
			} else if strings.HasSuffix(name, "zip") {
				last = strings.Index(data, zipDirectory) + 3 // what follows holds no log
			}
			kept := 0
			for cut := first; cut <= last; cut += 1 + cut%3 {
				r := readSeekable(defaultLimits, data[:cut])
				if len(r.failed) != 1 || !strings.Contains(r.failed[0], "truncated") {
					t.Fatalf("cut at %d of %d: failures %q, want one truncation", cut, len(data), r.failed)
				}
				got := r.texts()
				if !strings.HasPrefix(a, got["stdin!a"]) || !strings.HasPrefix(b, got["stdin!b"]) {
					t.Fatalf("cut at %d: got text that was not in the archive", cut)
				}
				kept = len(got["stdin!a"] + got["stdin!b"])
			}
			if kept != len(a+b) {
				t.Errorf("the last cut kept %d bytes, want %d", kept, len(a+b))
			}
		})
	}
}

func TestCutZipDoesNotPassForTheOneInsideIt(t *testing.T) {
	inner := zipOf("b", lines)
	data := sizedZip("a", lines, "inner.zip", inner)
	readSeekable(defaultLimits, data[:strings.Index(data, inner)+len(inner)]).
		expect(t, logs{"stdin!a": lines, "stdin!inner.zip!b": lines}, "stdin: truncated")
}

func TestOneBadMemberLeavesTheRest(t *testing.T) {
	deep := lines
	for range defaultLimits.depth {
		deep = gz(deep)
	}
	for name, c := range map[string]struct{ data, failure string }{
		"cut":         {gz(lines)[:11], "stdin!bad: truncated"},
		"too deep":    {deep, "stdin!bad: refused: it lies under more than 12 layers"},
		"xz memory":   {fixture("huge-dictionary.xz"), "stdin!bad: refused: it needs more than 128 MiB"},
		"zstd memory": {"\x28\xb5\x2f\xfd\x00\xa0\x09\x00\x00x", "stdin!bad: refused: it needs more than 128 MiB"},
		"encrypted":   {fixture("encrypted.zip"), "stdin!bad!a.log: it is encrypted"},
	} {
		t.Run(name, func(t *testing.T) {
			for _, archive := range []func(...string) string{tarOf, zipOf} {
				bothWays(t, defaultLimits, archive("bad", c.data, "good", lines), func(t *testing.T, r *recording) {
					r.expect(t, logs{"stdin!good": lines}, c.failure)
				})
			}
		})
	}
}

func TestChecksumsAreChecked(t *testing.T) {
	bothWays(t, defaultLimits, strings.Replace(storedZip("a", lines), "one", "One", 1), func(t *testing.T, r *recording) {
		r.expect(t, logs{"stdin!a": "One\ntwo\n"}, "stdin!a: zip: checksum error")
	})
	data := []byte(gz(tarOf("a", lines)))
	data[len(data)-5]++
	readPiped(defaultLimits, string(data)).expect(t, logs{"stdin!a": lines}, "stdin: gzip: invalid checksum")
	readPiped(defaultLimits, gz(lines)+"text").expect(t, logs{"stdin": lines}, "stdin: what follows the gzip data")
}

func TestLimits(t *testing.T) {
	bomb := zst(strings.Repeat("a\n", 4<<20))
	t.Run("one log", func(t *testing.T) {
		l := defaultLimits
		l.logFloor = 1 << 10
		r := readSeekable(l, gz(tarOf("bomb", bomb, "good", lines)))
		got := r.texts()
		if len(got["stdin!bomb"]) > 1<<20 {
			t.Errorf("read %d bytes of the bomb", len(got["stdin!bomb"]))
		}
		r.expect(t, logs{"stdin!bomb": got["stdin!bomb"], "stdin!good": lines}, "stdin!bomb: refused: it expands more than 500 times")
	})
	t.Run("hole", func(t *testing.T) {
		l := defaultLimits
		l.holeFloor = 2 * bufferSize
		hole := strings.Repeat("\x00", 8<<20) + lines
		readSeekable(l, zipOf("bomb", zst(hole), "good", lines)).expect(t, logs{"stdin!good": lines}, "stdin!bomb: refused: it expands")
		readSeekable(l, hole).expect(t, logs{"stdin": lines})
	})
	t.Run("whole input", func(t *testing.T) {
		l := defaultLimits
		l.inputFloor, l.inputRatio = 1<<20, 10
		for _, archive := range []func(...string) string{tarOf, zipOf} {
			r := readSeekable(l, archive("good", lines, "a", bomb, "b", bomb))
			r.expect(t, logs{"stdin!good": lines, "stdin!a": r.texts()["stdin!a"]}, "stdin!a: refused: the archive expands more than 10 times")
		}
	})
	t.Run("members", func(t *testing.T) {
		l := defaultLimits
		l.members = 1
		bothWays(t, l, zipOf("a", lines, "b", lines, "c", lines), func(t *testing.T, r *recording) {
			r.expect(t, logs{"stdin!a": lines}, "stdin: refused: it has more than 1 members")
		})
	})
}

func TestSilentPipeCanBeCancelled(t *testing.T) {
	stdin, w := io.Pipe()
	defer w.Close()
	ctx, cancel := context.WithTimeout(t.Context(), 10*time.Millisecond)
	defer cancel()
	r := &recording{}
	Plan(ctx, []string{"-"}, stdin, r.Fail)[0].Read(ctx, r)
	r.expect(t, logs{})
}

// FuzzArchive checks that no input crashes or hangs the reader, or has it
// break the rules of Consumer, which a recording enforces.
func FuzzArchive(f *testing.F) {
	rotated := []string{"0.log", "c\n", "0.log.20240102-000000", "b\n", "0.log.20240101-000000.gz", gz("a\n")}
	for _, seed := range []string{
		lines, gz(lines), zst(lines), fixture("lines.bz2"), fixture("lines.xz"), fixture("zip64.zip"), fixture("encrypted.zip"),
		tarOf(rotated...), gz(tarOf(rotated...)), zipOf(rotated...), storedZip("z", sizedZip(rotated...)), sizedZip("t", tarOf(rotated[:4]...)),
	} {
		f.Add([]byte(seed), true)
		f.Add([]byte(seed), false)
	}
	l := defaultLimits
	l.logFloor, l.logRatio, l.inputFloor, l.inputRatio, l.stash, l.openLogs = 1<<20, 10, 2<<20, 10, 100, 1
	f.Fuzz(func(t *testing.T, data []byte, piped bool) {
		read := readSeekable
		if piped {
			read = readPiped
		}
		r := read(l, string(data))
		size := int64(0)
		for _, text := range r.texts() {
			size += int64(len(text))
		}
		if limit := 2 * (l.inputFloor + l.inputRatio*int64(len(data))); size > limit {
			t.Errorf("%d bytes expanded to %d, past the limit", len(data), size)
		}
	})
}
