//go:build unix

// Windows lets no one rename or delete a file that is open.

package tail

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/log2span/log2span/internal/follow/state"
	"github.com/log2span/log2span/tools/dev/logtest"
)

// A rig writes numbered lines to a log and reads them back.
type rig struct {
	*testing.T
	writer  *logtest.Log
	log     *Log
	lines   int
	written strings.Builder
	fresh   strings.Builder
	offset  int64
	gaps    []string
	lost    int64
}

func newRig(t *testing.T) *rig {
	r := &rig{T: t, writer: logtest.New(t, filepath.Join(t.TempDir(), "0.log"))}
	r.open(state.Place{})
	t.Cleanup(func() { r.log.Close() })
	return r
}

func (r *rig) open(from state.Place) {
	r.log, r.offset = New(r.writer.Path, from, func(cause string, bytes int64) { r.gaps, r.lost = append(r.gaps, cause), r.lost+bytes }), 0
}

// restart is a new process, after one that delivered all it read.
func (r *rig) restart() {
	place := r.log.Place(r.offset, r.offset, r.offset)
	r.log.Close()
	r.open(place)
}

// text returns n new lines of 50 bytes, which are expected back.
func (r *rig) text(n int) string {
	var text string
	for range n {
		r.lines++
		text += fmt.Sprintf("line %-44d\n", r.lines)
	}
	r.written.WriteString(text)
	return text
}

func (r *rig) write(n int) { r.writer.Write(r.text(n)) }

// rotate also ages the renamed file, to spare the wait for its last line.
func (r *rig) rotate() string {
	name := r.writer.Rotate()
	r.age(name)
	return name
}

func (r *rig) age(path string) { r.must(os.Chtimes(path, time.Time{}, time.Now().Add(-time.Second))) }

func (r *rig) copyTruncate(to string) {
	text, err := os.ReadFile(r.writer.Path)
	r.must(errors.Join(err, os.WriteFile(to, text, 0o644), os.Truncate(r.writer.Path, 0)))
	r.age(to)
}

func (r *rig) must(err error) {
	r.Helper()
	if err != nil {
		r.Fatal(err)
	}
}

// read reads to the end, and returns what came as a replay.
func (r *rig) read() (replayed string) {
	r.Helper()
	for buf := make([]byte, 2*state.Window); ; {
		c, err := r.log.Read(buf, time.Now())
		if errors.Is(err, ErrEnd) {
			return replayed
		}
		r.must(err)
		if c.Offset != r.offset {
			r.Fatalf("a chunk at %d follows one that ended at %d", c.Offset, r.offset)
		}
		r.offset += int64(len(c.Data))
		switch c.Use {
		case Fresh:
			r.fresh.Write(c.Data)
		case Replayed:
			replayed += string(c.Data)
		}
	}
}

// wantAll checks that every line came once and in order, with no alarm.
func (r *rig) wantAll() {
	r.Helper()
	r.read()
	if got, want := r.fresh.String(), r.written.String(); got != want || len(r.gaps) > 0 {
		r.Fatalf("gaps %q; got %d bytes, want %d:\n%.600s", r.gaps, len(got), len(want), strings.Join(strings.Fields(strings.ReplaceAll(got, "line", "")), " "))
	}
}

func (r *rig) wantGap(text string, bytes int64) {
	r.Helper()
	if !strings.Contains(strings.Join(r.gaps, "\n"), text) || r.lost != bytes {
		r.Errorf("gaps %q of %d bytes; want %q and %d", r.gaps, r.lost, text, bytes)
	}
}

func TestAnyOrderOfWritesRotationsAndRestarts(t *testing.T) {
	for _, scheme := range []string{"kubelet", "copytruncate", "numbered"} {
		for seed := range uint64(8) {
			t.Run(fmt.Sprint(scheme, seed), func(t *testing.T) {
				r, random, rotated := newRig(t), rand.New(rand.NewPCG(seed, 0)), 0
				for range 80 {
					switch random.IntN(7) {
					case 0, 1:
						r.write(1 + random.IntN(60))
					case 2:
						r.read()
					case 3:
						r.restart()
					case 4:
						r.log.Watch(time.Now())
					default:
						if scheme == "kubelet" {
							r.rotate()
							continue
						}
						for n := rotated; n > 0; n-- {
							r.must(os.Rename(fmt.Sprint(r.writer.Path, ".", n), fmt.Sprint(r.writer.Path, ".", n+1)))
						}
						rotated++
						if scheme == "copytruncate" {
							r.copyTruncate(r.writer.Path + ".1")
						} else {
							r.age(r.writer.Path)
							r.must(os.Rename(r.writer.Path, r.writer.Path+".1"))
							r.writer.Write("")
						}
					}
				}
				r.wantAll()
			})
		}
	}
}

func TestRenamedFileIsDrainedBeforeItsSuccessor(t *testing.T) {
	r := newRig(t)
	r.write(3)
	r.read()
	old := r.rotate()
	r.read()
	logtest.Append(t, old, r.text(2))
	r.age(old)
	r.write(1)
	r.wantAll()
}

func TestRotationThatIsUndone(t *testing.T) {
	r := newRig(t)
	r.write(3)
	r.must(os.Rename(r.writer.Path, r.writer.Path+".20260101-000000"))
	r.read()
	r.must(os.Rename(r.writer.Path+".20260101-000000", r.writer.Path))
	r.write(1)
	r.wantAll()
}

// Rewriting a file in place is the surest way to give new content an old inode.
func TestSameInodeAndBannerWithOtherContent(t *testing.T) {
	r := newRig(t)
	banner := strings.Repeat("banner\n", state.Window)
	r.writer.Write(banner + "first\n")
	r.read()
	r.restart()
	r.fresh.Reset()
	r.must(os.WriteFile(r.writer.Path, []byte(banner+"second\nthird\n"), 0o644))
	r.read()
	if r.fresh.String() != banner+"second\nthird\n" {
		t.Errorf("read %d bytes of the new file", r.fresh.Len())
	}
	r.wantGap("is gone", 0)
}

func TestTruncatedAndGrownBetweenTwoReads(t *testing.T) {
	r := newRig(t)
	r.write(3)
	r.read()
	r.writer.Write("never seen\n")
	r.log.Watch(time.Now())
	r.must(os.Truncate(r.writer.Path, 0))
	r.write(30)
	r.read()
	if r.fresh.String() != r.written.String() {
		t.Errorf("got:\n%s", &r.fresh)
	}
	r.wantGap("truncated", 11)
}

func TestFileReplacedByALongerCopy(t *testing.T) {
	r := newRig(t)
	r.write(30)
	r.read()
	r.text(5)
	r.must(os.WriteFile(r.writer.Path+".new", []byte(r.written.String()), 0o644))
	r.must(os.Rename(r.writer.Path+".new", r.writer.Path))
	r.wantAll()
}

func TestLossWhileReadingHasStopped(t *testing.T) {
	for _, watched := range []bool{true, false} {
		r := newRig(t)
		r.writer.Keep = 2
		r.write(10)
		r.read()
		for range 5 {
			r.write(10)
			r.rotate()
			if watched {
				r.log.Watch(time.Now())
			}
		}
		// The open file is read to its end though deleted. The next two are gone.
		r.read()
		if r.fresh.Len() != 2000 {
			t.Errorf("read %d bytes", r.fresh.Len())
		}
		if watched {
			r.wantGap("deleted before it could be read", 1000)
		} else {
			r.wantGap("any files between", 0)
		}
	}
}

func TestLossDuringDowntime(t *testing.T) {
	r := newRig(t)
	r.writer.Keep = 1
	r.write(10)
	r.read()
	place := r.log.Place(100, 200, 200)
	r.log.Close()
	r.fresh.Reset()
	r.written.Reset()
	r.rotate()
	r.write(2)
	r.rotate()
	r.write(3)
	r.open(place)
	r.read()
	if r.fresh.String() != r.written.String() {
		t.Errorf("got:\n%s", &r.fresh)
	}
	r.wantGap("past byte 200", 300)
}

func TestReplayRunsFromResumeToSent(t *testing.T) {
	r := newRig(t)
	for range 3 {
		r.write(40)
		r.rotate()
	}
	r.read()
	place := r.log.Place(500, 4500, 4500)
	r.log.Close()
	r.fresh.Reset()
	r.rotate()
	r.open(place)
	if early := r.log.Place(0, 0, 0); early.Sent != place.Sent || early.Resume != place.Resume {
		t.Errorf("before any reading the place became %+v", early)
	}
	all := r.written.String()
	if replayed := r.read(); replayed != all[500:4500] || r.fresh.String() != all[4500:] {
		t.Errorf("%d bytes replayed and %d fresh", len(replayed), r.fresh.Len())
	}
}

func TestEndSkipsHistoryButNotAHalfLine(t *testing.T) {
	r := newRig(t)
	r.write(40)
	r.rotate()
	r.write(40)
	r.written.Reset()
	line := r.text(1)
	r.writer.Write(line[:9])
	place, err := End(r.writer.Path)
	r.must(err)
	r.open(place)
	r.writer.Write(line[9:])
	r.wantAll()

	r.must(os.Remove(r.writer.Path))
	r.write(1)
	time.Sleep(Linger)
	r.wantAll()
}

func TestDamagedRotationIsReportedAndPassed(t *testing.T) {
	r := newRig(t)
	packed := logtest.Gzip([]byte(r.text(400)))
	r.must(os.WriteFile(r.writer.Path+".3.gz", packed[:len(packed)-6], 0o644))
	r.must(os.WriteFile(r.writer.Path+".2.gz", []byte("\x1f\x8bjunk"), 0o644))
	r.write(1)
	r.read()
	if r.fresh.String() != r.written.String() {
		t.Errorf("read %d bytes", r.fresh.Len())
	}
	r.wantGap("0.log.3.gz is damaged", 6)
	r.wantGap("0.log.2.gz cannot be followed", 6)
}

func TestFileRenamedToAnyName(t *testing.T) {
	r := newRig(t)
	other := filepath.Join(filepath.Dir(r.writer.Path), "kept")
	r.write(30)
	r.read()
	r.must(os.WriteFile(other, []byte(r.written.String()), 0o644))
	if r.log.Claims(other) {
		t.Error("a copy beside the live file was claimed")
	}
	r.restart()
	r.write(1)
	r.age(r.writer.Path)
	r.must(os.Rename(r.writer.Path, other))
	r.write(1)
	if !r.log.Claims(other) {
		t.Error("the renamed file was not claimed")
	}
	r.wantAll()
	r.restart()
	if !r.log.Claims(other) {
		t.Error("the claim did not outlast a restart")
	}
	r.wantAll()
	logtest.Append(t, other, "a life of its own\n")
	if r.log.Claims(other) {
		t.Error("a finished file that grows is still claimed")
	}
}

func TestLossFromALogThatWasNeverOpened(t *testing.T) {
	r := newRig(t)
	r.writer.Keep = 1
	r.write(10)
	r.log.Watch(time.Now())
	r.rotate()
	r.rotate()
	r.read()
	r.wantGap("deleted before it could be read", 500)
}
