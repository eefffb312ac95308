package journal

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"
)

// The test binary stands in for journalctl, to act as releases that are not installed. test/e2e has the real one.
func TestMain(m *testing.M) {
	if filepath.Base(os.Args[0]) == "journalctl" {
		fakeJournalctl(os.Getenv("PATH"))
		return
	}
	m.Run()
}

type fakeEntry struct {
	place
	Time    int64  `json:"__REALTIME_TIMESTAMP,string"`
	Message string `json:"MESSAGE"`
}

// A machine has a journal, and a state folder that outlasts its boots.
type machine struct {
	Release int
	Boot    string
	Entries []fakeEntry
	// Damaged is the message of an entry at which journalctl fails.
	Damaged string

	t    *testing.T
	dir  string
	now  int64 // in microseconds
	gaps int
}

// fakeJournalctl seeks by time, as the real one does when a cursor is of another file and boot.
func fakeJournalctl(dir string) {
	var m machine
	if text, err := os.ReadFile(filepath.Join(dir, "machine")); err != nil || json.Unmarshal(text, &m) != nil {
		os.Exit(1)
	}
	flags := map[string]string{}
	for _, arg := range os.Args[1:] {
		name, value, _ := strings.Cut(arg, "=")
		flags[name] = value
	}
	_, follows := flags["--follow"]
	from, _ := strconv.ParseInt(flags["--cursor"], 10, 64)
	if since, ok := flags["--since"]; ok {
		from, _ = strconv.ParseInt(since[1:]+"000000", 10, 64)
	}
	onlyThisBoot := flags["--boot"] == "0" || follows && m.Release >= 250
	shown := slices.DeleteFunc(m.Entries, func(e fakeEntry) bool { return e.Time < from || onlyThisBoot && e.Boot != m.Boot })
	if flags["--lines"] == "1" {
		shown = shown[max(0, len(shown)-1):]
	}
	for _, e := range shown {
		if e.Message == m.Damaged {
			os.Exit(1)
		}
		_ = json.NewEncoder(os.Stdout).Encode(e)
	}
	if follows {
		time.Sleep(time.Minute)
	}
}

func newMachine(t *testing.T, release int) *machine {
	m := &machine{Release: release, t: t, dir: t.TempDir(), now: time.Now().Add(time.Hour).UnixMicro()}
	self, err := os.Executable()
	m.must(errors.Join(err, os.Symlink(self, filepath.Join(m.dir, "journalctl"))))
	t.Setenv("PATH", m.dir)
	t.Setenv("GORACE", "atexit_sleep_ms=0")
	usual := bootIDPath
	bootIDPath = filepath.Join(m.dir, "boot_id")
	t.Cleanup(func() { bootIDPath = usual })
	m.reboot()
	return m
}

func (m *machine) must(err error) {
	m.t.Helper()
	if err != nil {
		m.t.Fatal(err)
	}
}

func (m *machine) reboot() {
	m.Boot += "ab"
	m.must(os.WriteFile(bootIDPath, []byte(m.Boot[:1]+"-"+m.Boot[1:]+"\n"), 0o600))
}

// log adds an entry for each letter.
func (m *machine) log(letters string) {
	for _, letter := range letters {
		m.now += 1000
		m.Entries = append(m.Entries, fakeEntry{place{fmt.Sprint(m.now), m.Boot}, m.now, string(letter)})
	}
}

// save shows the journal as it is now to each journalctl that starts from here on.
func (m *machine) save() {
	text, err := json.Marshal(m)
	m.must(errors.Join(err, os.WriteFile(filepath.Join(m.dir, "machine"), text, 0o600)))
}

func (m *machine) open(fromEnd bool) *Copy {
	m.t.Helper()
	m.save()
	c, err := Open(m.dir, []string{"k3s"}, fromEnd, func(string) { m.gaps++ })
	m.must(err)
	return c
}

// follow is one run of follow: see pump.
func (m *machine) follow(fromEnd bool, want string) {
	m.t.Helper()
	c := m.open(fromEnd)
	defer c.Close()
	m.pump(c, want)
}

const patience = 20 * time.Second

// pump copies until it is following this boot and the copy has as many entries as want, which they must spell.
func (m *machine) pump(c *Copy, want string) {
	m.t.Helper()
	for began := time.Now(); ; time.Sleep(time.Millisecond) {
		if _, err := c.Pump(); m.Damaged == "" {
			m.must(err)
		}
		c.reader.started = time.Time{} // so that another attempt need not wait
		got := m.copied()
		if len(got) >= len(want) && !c.reader.inEarlierBoots || time.Since(began) > patience {
			if got != want {
				m.t.Fatalf("the copy has %q, want %q", got, want)
			}
			return
		}
	}
}

func (m *machine) copied() (letters string) {
	text, err := os.ReadFile(Path(m.dir))
	m.must(err)
	for line := range strings.Lines(string(text)) {
		var e fakeEntry
		m.must(json.Unmarshal([]byte(line), &e))
		letters += e.Message
	}
	return letters
}

func TestCopyGoesOnThroughBoots(t *testing.T) {
	for name, c := range map[string]struct {
		story func(m *machine)
		gaps  int
	}{
		"a first start reads this boot only": {story: func(m *machine) {
			m.log("ab")
			m.reboot()
			m.log("cd")
			m.follow(false, "cd")
		}},
		"earlier boots left entries": {story: func(m *machine) {
			m.log("ab")
			m.follow(false, "ab")
			m.log("cd")
			m.reboot()
			m.log("ef")
			m.reboot()
			m.log("gh")
			m.follow(false, "abcdefgh")
			m.log("i")
			m.follow(false, "abcdefghi")
		}},
		"the unit is still silent in this boot": {story: func(m *machine) {
			m.log("a")
			m.follow(false, "a")
			m.log("b")
			m.reboot()
			m.follow(false, "ab")
			m.log("c")
			m.follow(false, "abc")
		}},
		"the unit was silent while follow ran": {story: func(m *machine) {
			m.Entries = []fakeEntry{{place{"1", "older"}, 1, "x"}}
			m.follow(true, "")
			m.log("ab")
			m.reboot()
			m.log("c")
			m.follow(false, "abc")
		}},
		"from the end, only the last entry marks the place": {story: func(m *machine) {
			m.log("ab")
			m.follow(true, "b")
			m.log("cd")
			m.reboot()
			m.log("e")
			m.follow(false, "bcde")
		}},
		"the clock begins lower": {story: func(m *machine) {
			m.log("ab")
			m.follow(false, "ab")
			m.log("c")
			m.reboot()
			m.now -= 3500
			m.log("defg")
			m.follow(false, "abcdefg")
		}},
		"a loss of power left zeros in the copy": {story: func(m *machine) {
			m.log("abc")
			m.follow(false, "abc")
			text, err := os.ReadFile(Path(m.dir))
			clear(text[len(text)/2 : len(text)-5])
			m.must(errors.Join(err, os.WriteFile(Path(m.dir), text, 0o600)))
			m.reboot()
			m.log("d")
			m.follow(false, "abcd")
		}},
		"the journal was kept in memory": {gaps: 1, story: func(m *machine) {
			m.log("a")
			m.follow(false, "a")
			m.reboot()
			m.Entries = nil
			m.log("b")
			m.follow(false, "ab")
		}},
		"the last boot's file is damaged": {gaps: 1, story: func(m *machine) {
			m.log("a")
			m.follow(false, "a")
			m.log("bc")
			m.reboot()
			m.log("d")
			m.Damaged = "c"
			m.follow(false, "abd")
		}},
		"part of the last boot was vacuumed": {gaps: 1, story: func(m *machine) {
			m.log("a")
			m.follow(false, "a")
			m.log("bc")
			m.reboot()
			m.Entries = m.Entries[2:]
			m.log("d")
			m.follow(false, "acd")
		}},
	} {
		for _, release := range []int{249, 250} {
			t.Run(fmt.Sprint(name, " on systemd ", release), func(t *testing.T) {
				m := newMachine(t, release)
				if c.story(m); m.gaps != c.gaps {
					t.Errorf("%d gaps were reported, want %d", m.gaps, c.gaps)
				}
			})
		}
	}
}
