package journal

import (
	"os"
	"slices"
	"strconv"
	"strings"
	"time"
)

const (
	// A journalctl whose output has not been read for this long is started again.
	// That shows whether the journal has meanwhile deleted entries that were still to be read.
	stale      = 10 * time.Second
	retryEvery = 5 * time.Second
	// A file that a crash has damaged can fail at the same entry for ever. After so many attempts, earlier boots are skipped.
	maxFailures = 3
)

// bootIDPath is where journalctl, too, learns which boot this is. Tests change it.
var bootIDPath = "/proc/sys/kernel/random/boot_id"

// thisBoot returns the ID of this boot, as the journal spells it.
func thisBoot() (string, error) {
	id, err := os.ReadFile(bootIDPath)
	return strings.ReplaceAll(strings.TrimSpace(string(id)), "-", ""), err
}

// A reader gives each entry after a place, in two steps: one journalctl reads
// what is left of earlier boots and ends, and then another follows this boot.
//
// One journalctl cannot do both. From systemd 250 --follow implies --boot, and
// what undoes that (--merge, --boot=all) differs by release. A cursor of one
// boot is also no sure place in the next, whose clock and sequence numbers can
// begin lower, so this boot is read from its own start.
type reader struct {
	args []string
	boot string
	lost func(cause string)

	// last is the entry that was read last. With none, since is the Unix time of the first start, or 0 if this is it.
	last  place
	since int64
	// inEarlierBoots is true during the first step.
	inEarlierBoots bool
	// failures counts the attempts at that step that have failed since the last new entry.
	failures int
	// resuming is true while journalctl's next entry should be last.
	resuming bool

	source          *journalctl
	fault           error
	started, polled time.Time
}

// newest returns the last entry of this boot, or nothing.
func (r *reader) newest() (entry []byte, err error) {
	j, err := startJournalctl(slices.Concat([]string{"--boot=0", "--lines=1"}, r.args), "")
	if err != nil {
		return nil, err
	}
	defer j.stop()
	for line := range j.entries {
		entry = line
	}
	if !j.succeeded {
		return nil, j.err
	}
	return entry, nil
}

func (r *reader) start() (err error) {
	from, skipBoot := []string{"--follow", "--no-tail", "--boot=0"}, ""
	r.resuming = r.last.Boot == r.boot
	if r.inEarlierBoots {
		from, skipBoot, r.resuming = nil, r.boot, r.last.Cursor != ""
	}
	if r.resuming {
		from = append(from, "--cursor="+r.last.Cursor)
	} else if r.inEarlierBoots {
		from = append(from, "--since=@"+strconv.FormatInt(r.since, 10))
	}
	r.started, r.polled = time.Now(), time.Now()
	r.source, err = startJournalctl(append(from, r.args...), skipBoot)
	return err
}

func (r *reader) stop(why error) {
	if r.source != nil {
		r.source.stop()
	}
	r.source, r.fault = nil, why
}

// read passes about limit bytes of the entries that are ready to keep, and
// reports whether there were any. If keep fails, they are read again later.
func (r *reader) read(limit int, keep func(text []byte) error) (bool, error) {
	if time.Since(r.polled) > stale {
		r.stop(r.fault)
	}
	if r.source == nil && time.Since(r.started) > retryEvery {
		r.fault = r.start()
	}
	r.polled = time.Now()
	text, last, ended := r.ready(limit)
	if last != nil {
		if err := keep(text); err != nil {
			r.stop(err)
			return false, err
		}
		r.last, r.failures = placeOf(last), 0
	}
	if ended {
		source := r.source
		r.stop(source.err)
		if r.inEarlierBoots {
			r.leaveEarlierBoots(source)
		}
	}
	return last != nil, r.fault
}

// leaveEarlierBoots goes on to this boot, unless the journalctl that ended has failed and is worth another attempt.
func (r *reader) leaveEarlierBoots(ended *journalctl) {
	if !ended.succeeded {
		if r.failures++; r.failures < maxFailures {
			return
		}
		r.lost("the rest of earlier boots cannot be read, and is skipped: " + ended.err.Error())
	} else if r.resuming {
		r.reportGap()
	}
	r.inEarlierBoots = false
	r.fault = r.start()
}

// ready returns the new entries that journalctl has printed, the last of them, and whether it has ended.
func (r *reader) ready(limit int) (text, last []byte, ended bool) {
	for r.source != nil && len(text) < limit {
		select {
		case entry, running := <-r.source.entries:
			if !running {
				return text, last, true
			}
			if r.isNew(entry) {
				text, last = append(text, entry...), entry
			}
		default:
			return text, last, false
		}
	}
	return text, last, false
}

func (r *reader) isNew(entry []byte) bool {
	if !r.resuming {
		return true
	}
	r.resuming = false
	if placeOf(entry) == r.last {
		return false
	}
	r.reportGap()
	return true
}

func (r *reader) reportGap() {
	r.lost("the journal no longer has the last entry that was read, so later ones may be gone too")
}
