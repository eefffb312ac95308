package journal

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"os/exec"
	"strings"
)

// Args returns journalctl's arguments for the entries of some units, or with some FIELD=VALUE.
func Args(units []string) []string {
	args := []string{"--quiet", "--all", "--output=json", "--output-fields=MESSAGE,SYSLOG_IDENTIFIER,_HOSTNAME,_LINE_BREAK"}
	for i, unit := range units {
		switch {
		case strings.Contains(unit, "="):
		case strings.HasSuffix(unit, ".service"), strings.HasSuffix(unit, ".scope"):
			unit = "_SYSTEMD_UNIT=" + unit
		default:
			unit = "_SYSTEMD_UNIT=" + unit + ".service"
		}
		if i > 0 {
			args = append(args, "+")
		}
		args = append(args, unit)
	}
	return args
}

// A journalctl is one running process.
type journalctl struct {
	// entries is closed when it has ended. Then err says so, and succeeded is true if its exit code was 0.
	entries   chan []byte
	err       error
	succeeded bool
	stop      func()
}

// startJournalctl passes on the entries that are not of the boot skipBoot, which may be "".
func startJournalctl(args []string, skipBoot string) (*journalctl, error) {
	ctx, cancel := context.WithCancel(context.Background())
	cmd, said := exec.CommandContext(ctx, "journalctl", args...), new(bytes.Buffer)
	cmd.Stderr = said
	out, err := cmd.StdoutPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		cancel()
		return nil, err
	}
	j := &journalctl{entries: make(chan []byte, 1024)}
	j.stop = func() {
		cancel()
		for range j.entries { // until it has ended
		}
	}
	go func() {
		defer close(j.entries)
		for lines := bufio.NewReader(out); ; {
			line, err := lines.ReadBytes('\n')
			if err != nil {
				break
			}
			if skipBoot == "" || placeOf(line).Boot != skipBoot {
				j.entries <- line
			}
		}
		err := cmd.Wait()
		j.succeeded = err == nil
		j.err = fmt.Errorf("journalctl ended (%v): %s", err, bytes.TrimSpace(said.Bytes())) //nolint:errorlint // it can be nil
	}()
	return j, nil
}

// A place says which entry of the journal one is. journalctl prints both fields, whichever it is asked for.
type place struct {
	Cursor string `json:"__CURSOR"`
	Boot   string `json:"_BOOT_ID"`
}

// placeOf returns the place of an entry, or the zero value if the line is none.
func placeOf(line []byte) (p place) {
	_ = json.Unmarshal(line, &p) // it stays empty
	return p
}
