//go:build e2e && linux

package e2e

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/log2span/log2span/tools/dev/otlptest"
)

// reboot ends journald, as by a loss of power if unclean, and starts it under a new boot ID, which only these namespaces see.
func (k *k3s) reboot(unclean bool) {
	if unclean {
		k.journald.Kill()
	} else {
		k.journald.Stop()
	}
	id := readFile(k.T, "/proc/sys/kernel/random/uuid")
	file := "/run/boot-" + strings.TrimSpace(id)
	writeFile(k.T, file, id)
	run(k.T, "mount", "--bind", file, "/proc/sys/kernel/random/boot_id")
	must(k.T, os.RemoveAll("/run/systemd/journal"))
	k.startJournald()
}

// wantAllSince checks that the receiver has what convert finds from one boot on, and that no gap was reported.
func (k *k3s) wantAllSince(firstBoot, traces int) {
	var entries strings.Builder
	for boot := firstBoot; boot <= 0; boot++ {
		fmt.Fprintln(&entries, run(k.T, "journalctl", "--identifier=k3s", "--output=json", fmt.Sprint("--boot=", boot)))
	}
	writeFile(k.T, "/run/k3s.json", entries.String())
	otlptest.Same(k.T, k.delivered(2*traces), otlptest.ParseJSON(k.T, []byte(run(k.T, built+"/log2span", "convert", "/run/k3s.json", "--output", "-"))))
	if said := readFile(k.T, "/run/log2span.log"); strings.Contains(said, "no longer has") || strings.Contains(said, "journalctl ended") {
		k.Errorf("follow said: %s", said)
	}
}

func TestJournalGoesOnThroughBoots(t *testing.T) {
	isolated(t, func() {
		k := startJournal(t)
		k.log(5) // a first start leaves out earlier boots
		k.reboot(false)
		k.log(5)
		follower := k.follow("--journal=k0scontroller")
		k.delivered(10)
		follower.Stop()

		k.log(5)
		k.reboot(true)
		k.log(5) // follow never runs in this boot
		k.reboot(false)
		k.follow("--journal=k0scontroller")
		k.delivered(30)
		k.log(5)
		k.wantAllSince(-2, 20)
	})
}

func TestJournalKeepsItsStartWhileTheUnitIsSilent(t *testing.T) {
	isolated(t, func() {
		k := startJournal(t)
		follower := k.follow("--from=end")
		eventually(t, "follow has begun", func() error {
			_, err := os.Stat("/var/lib/log2span/state.json")
			return err
		})
		follower.Stop()

		k.log(5)
		k.reboot(false)
		k.log(5)
		k.follow("--from=end")
		k.wantAllSince(-1, 10)
	})
}
