//go:build e2e && linux

package e2e

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/log2span/log2span/tools/dev/child"
	"github.com/log2span/log2span/tools/dev/logtest"
	"github.com/log2span/log2span/tools/dev/otlptest"
)

// A k3s writes etcd's traces to a real journald, among other lines.
type k3s struct {
	*testing.T
	receiver *otlptest.Receiver
	journald *child.Process
	traces   int
	began    time.Time // of its log, which has ten traces a second
}

func startJournal(t *testing.T) *k3s {
	writeFile(t, "/etc/systemd/journald.conf", "[Journal]\nStorage=persistent\nRateLimitIntervalSec=0\nReadKMsg=no\nAudit=\n")
	k := &k3s{T: t, began: time.Now().Add(-time.Hour), receiver: otlptest.Start(t, otlptest.Config{})}
	k.startJournald()
	return k
}

// stdoutSocket listens for journald, with the PassCredentials=yes of systemd-journald.socket.
// On a socket of its own, journald asks for credentials only after it has accepted a writer.
// It takes what was sent in between for another process's text, and cuts a line in two there.
func stdoutSocket(t *testing.T) *os.File {
	const path = "/run/systemd/journal/stdout"
	must(t, os.MkdirAll(filepath.Dir(path), 0o755))
	fd, err := syscall.Socket(syscall.AF_UNIX, syscall.SOCK_STREAM|syscall.SOCK_NONBLOCK|syscall.SOCK_CLOEXEC, 0)
	must(t, err)
	must(t, syscall.SetsockoptInt(fd, syscall.SOL_SOCKET, syscall.SO_PASSCRED, 1))
	must(t, syscall.Bind(fd, &syscall.SockaddrUnix{Name: path}))
	must(t, syscall.Listen(fd, syscall.SOMAXCONN))
	return os.NewFile(uintptr(fd), path)
}

func (k *k3s) startJournald() {
	socket := stdoutSocket(k.T)
	defer socket.Close()
	cmd := exec.Command("sh", "-c", "LISTEN_FDS=1 LISTEN_PID=$$ exec /lib/systemd/systemd-journald")
	cmd.ExtraFiles = []*os.File{socket}
	k.journald = startCommand(k.T, "systemd-journald", cmd)
	eventually(k.T, "journald runs", func() error {
		_, err := try("journalctl", "--flush") // as every boot does, to move the journal to the disk
		return err
	})
}

// log writes n traces of two spans each, and returns once the journal has each line whole.
func (k *k3s) log(n int) {
	var text strings.Builder
	for range n {
		k.traces++
		text.WriteString(logtest.EtcdTrace(k.traces, k.began.Add(time.Duration(k.traces)*100*time.Millisecond)))
		fmt.Fprintf(&text, "time=\"2026-01-01T00:00:00Z\" level=info msg=\"line %d.\"\n", k.traces)
	}
	cmd := exec.Command("systemd-cat", "--identifier=k3s")
	cmd.Stdin = strings.NewReader(text.String())
	must(k.T, cmd.Run())
	eventually(k.T, "the journal has them", func() error {
		last, err := try("journalctl", "--identifier=k3s", "--output=cat", fmt.Sprint("--lines=", 2*n))
		if last+"\n" != text.String() {
			return errors.Join(errors.New("its last lines are not those that were written"), err)
		}
		return nil
	})
}

func (k *k3s) follow(flags ...string) *child.Process {
	always := []string{"follow", "--no-join", "--state=/var/lib/log2span", "--journal=SYSLOG_IDENTIFIER=k3s"}
	return start(k.T, built+"/log2span", slices.Concat(k.receiver.Flags(), always, flags)...)
}

// delivered returns the spans at the receiver, without repeats, once there are so many.
func (k *k3s) delivered(n int) (spans []otlptest.Span) {
	eventually(k.T, fmt.Sprint(n, " spans have come"), func() error {
		seen := map[string]bool{}
		spans = nil
		for _, s := range k.receiver.Spans() {
			if !seen[s.ID()] {
				seen[s.ID()], spans = true, append(spans, s)
			}
		}
		if len(spans) < n {
			return fmt.Errorf("%d came; follow said:\n%s", len(spans), readFile(k.T, "/run/log2span.log"))
		}
		return nil
	})
	return spans
}

func TestJournalLosesNothing(t *testing.T) {
	isolated(t, func() {
		k := startJournal(t)
		for round := range 8 {
			if round%4 == 1 {
				k.receiver.Stop()
			}
			k.log(1500)
			follower := k.follow()
			k.log(1500)
			run(t, "journalctl", "--rotate")
			time.Sleep(time.Duration(round) * 200 * time.Millisecond)
			follower.Kill()
			if round%4 == 2 {
				k.receiver.Restart()
			}
		}
		follower := k.follow()
		got := k.delivered(2 * k.traces)
		follower.Stop()

		writeFile(t, "/run/k3s.json", run(t, "journalctl", "--identifier=k3s", "--output=json")+"\n")
		otlptest.Same(t, got, otlptest.ParseJSON(t, []byte(run(t, built+"/log2span", "convert", "/run/k3s.json", "--output", "-"))))
		if pieces := count("/var/lib/log2span/journal/*.log"); pieces > 3 || !follower.EndedCleanly() {
			t.Errorf("the copy has %d files; %v", pieces, follower.Err())
		}
	})
}

func TestJournalReportsWhatWasVacuumed(t *testing.T) {
	isolated(t, func() {
		k := startJournal(t)
		follower := k.follow()
		k.log(10)
		k.delivered(20)
		follower.Stop()

		k.log(10)
		run(t, "journalctl", "--rotate", "--vacuum-size=1")
		k.log(10)
		k.follow()
		got := k.delivered(40)
		said, err := os.ReadFile("/run/log2span.log")
		if len(got) != 40 || !strings.Contains(string(said), "the journal no longer has the last entry") {
			t.Errorf("%d spans, and follow said: %s%v", len(got), said, err)
		}
	})
}
