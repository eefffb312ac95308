package converter_test

import (
	"errors"
	"fmt"
	"io"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/log2span/log2span/converter"
)

// chunkBytes is the size of the Parser's reads.
const chunkBytes = 256 << 10

// blocksInNoise returns a log of exactly that size, whose blocks cross the ends of chunks in many places.
func blocksInNoise(size int) string {
	var log strings.Builder
	for i := 0; log.Len()+2000 < size; i++ {
		log.WriteString(strings.Repeat("noise\n", i%97) + blockC + "\n")
	}
	return log.String() + strings.Repeat("\n", size-log.Len())
}

func readFrom(r io.Reader) (lines []int, n int64, err error) {
	var found result
	p := found.parser(converter.Config{})
	n, err = p.ReadFrom(r)
	_ = p.Close()
	for _, trace := range found.traces {
		lines = append(lines, trace.Origin.Line)
	}
	return lines, n, err
}

func TestASectionGivesWhatAStreamDoes(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(4))
	const skipped = "read before\n"
	for _, size := range []int{chunkBytes, chunkBytes + 1, 8*chunkBytes - 1, 8 * chunkBytes, 8*chunkBytes + 1} {
		t.Run(fmt.Sprint(size), func(t *testing.T) {
			log := blocksInNoise(size)
			want, _, _ := readFrom(strings.NewReader(log))
			section := io.NewSectionReader(strings.NewReader(skipped+log), 0, int64(len(skipped)+size))
			_, _ = section.Seek(int64(len(skipped)), io.SeekStart)
			got, n, err := readFrom(section)
			if err != nil || n != int64(size) || len(got) != strings.Count(log, blockC) || !slices.Equal(got, want) {
				t.Errorf("%d traces in %d bytes and error %v; the stream gave %d traces", len(got), n, err, len(want))
			}
			if rest, _ := io.ReadAll(section); len(rest) > 0 {
				t.Errorf("%d bytes were left to read", len(rest))
			}
		})
	}
}

// A badSector is a file in which one byte cannot be read, and those after it can.
type badSector struct {
	io.ReaderAt
	at int64
}

var errBadSector = errors.New("bad sector")

func (b badSector) ReadAt(p []byte, offset int64) (int, error) {
	if before := b.at - offset; 0 <= before && before < int64(len(p)) {
		n, _ := b.ReaderAt.ReadAt(p[:before], offset)
		return n, errBadSector
	}
	return b.ReaderAt.ReadAt(p, offset)
}

func TestASectionEndsAtItsFirstFailure(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(4))
	const good = 3*chunkBytes + 100
	log := blocksInNoise(8 * chunkBytes)
	want, _, _ := readFrom(strings.NewReader(log[:good]))
	for name, c := range map[string]struct {
		file io.ReaderAt
		err  error
	}{
		"bad sector": {badSector{strings.NewReader(log), good}, errBadSector},
		"truncated":  {strings.NewReader(log[:good]), nil},
	} {
		got, n, err := readFrom(io.NewSectionReader(c.file, 0, int64(len(log))))
		if !errors.Is(err, c.err) || n != good || !slices.Equal(got, want) {
			t.Errorf("%s: %d traces in %d bytes and error %v; want %d in %d", name, len(got), n, err, len(want), good)
		}
	}
}
