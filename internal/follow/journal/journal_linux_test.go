package journal

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

// fill writes a whole piece, whose last entry has that cursor. The next write rotates it.
func (m *machine) fill(c *Copy, cursor string) {
	m.t.Helper()
	entry := `{"__CURSOR":"` + cursor + `","_BOOT_ID":"` + m.Boot + `"}` + "\n"
	m.must(c.write([]byte(strings.Repeat("\n", pieceBytes-len(entry)) + entry)))
}

// cursors returns the one that each rotated piece was filled with, newest first.
func (m *machine) cursors(c *Copy) (all string) {
	for _, path := range c.rotated() {
		text, err := os.ReadFile(path)
		m.must(err)
		all += placeOf(bytes.TrimSpace(text)).Cursor
	}
	return all
}

func TestPruneKeepsWhatIsNeeded(t *testing.T) {
	m := newMachine(t, 250)
	c := m.open(false)
	defer c.Close()
	for _, cursor := range "12345" {
		m.fill(c, string(cursor))
	}
	for _, step := range []struct {
		needed int64
		want   string
	}{
		{3*pieceBytes + 1, "4321"},
		{2*pieceBytes + 1, "432"},
		{1, "4"},
	} {
		c.Prune(step.needed)
		if got := m.cursors(c); got != step.want {
			t.Errorf("with %d bytes needed, the pieces are %q, want %q", step.needed, got, step.want)
		}
	}
}

// For a moment after a rotation, follow stays at the end of the old piece while the new one fills.
func TestPruneKeepsThePieceThatIsStillBeingRead(t *testing.T) {
	m := newMachine(t, 250)
	c := m.open(false)
	defer c.Close()
	m.fill(c, "1")
	m.must(c.write(bytes.Repeat([]byte("\n"), pieceBytes+pieceBytes/4)))
	for _, needed := range []int64{1000, 0} {
		c.Prune(needed)
		if got := m.cursors(c); got != "1" {
			t.Fatalf("with %d bytes needed, the pieces are %q, want 1", needed, got)
		}
	}
}

func TestPiecesStayInOrderWhenTheClockGoesBack(t *testing.T) {
	m := newMachine(t, 250)
	c := m.open(false)
	defer c.Close()
	m.fill(c, "1")
	m.fill(c, "2")
	tomorrow := filepath.Join(filepath.Dir(Path(m.dir)), time.Now().AddDate(0, 0, 1).Format(pieceName))
	m.must(os.Rename(c.rotated()[0], tomorrow))
	m.fill(c, "3")
	if got := m.cursors(c); got != "21" {
		t.Errorf("the pieces are %q, want 2 and then 1", got)
	}
}

func TestACrashJustAfterARotationKeepsThePlace(t *testing.T) {
	m := newMachine(t, 250)
	m.log("ab")
	m.follow(false, "ab")
	c := m.open(false)
	m.must(c.rotate())
	c.Close()
	m.log("c")
	m.follow(false, "c")
	if m.gaps != 0 {
		t.Errorf("%d gaps were reported", m.gaps)
	}
}

func TestHalfALineIsReadAgain(t *testing.T) {
	m := newMachine(t, 250)
	m.log("abc")
	m.follow(false, "abc")
	info, err := os.Stat(Path(m.dir))
	m.must(err)
	m.must(os.Truncate(Path(m.dir), info.Size()-10))
	m.follow(false, "abc")
}

func TestEntriesThatCouldNotBeWrittenAreReadAgain(t *testing.T) {
	m := newMachine(t, 250)
	m.log("ab")
	c := m.open(false)
	defer c.Close()
	m.must(c.live.Close())
	for began := time.Now(); ; time.Sleep(time.Millisecond) {
		if _, err := c.Pump(); err != nil {
			break
		}
		if time.Since(began) > patience {
			t.Fatal("writing to a closed file did not fail")
		}
	}
	m.must(c.openLive(Path(m.dir)))
	c.reader.started = time.Time{} // so that another attempt need not wait
	m.pump(c, "ab")
}

func TestAVacuumDuringALongWaitIsReported(t *testing.T) {
	m := newMachine(t, 250)
	m.log("a")
	c := m.open(false)
	defer c.Close()
	m.pump(c, "a")
	m.log("bc")
	m.Entries = m.Entries[2:]
	m.save()
	c.reader.polled = time.Now().Add(-2 * stale)
	m.pump(c, "ac")
	if m.gaps != 1 {
		t.Errorf("%d gaps were reported, want 1", m.gaps)
	}
}

func TestOpenFailsWithoutJournalctl(t *testing.T) {
	m := newMachine(t, 250)
	m.must(os.Remove(filepath.Join(m.dir, "journalctl")))
	if _, err := Open(m.dir, []string{"k3s"}, false, nil); err == nil || !strings.Contains(err.Error(), "journalctl") {
		t.Errorf("error = %v, want one that names journalctl", err)
	}
}
