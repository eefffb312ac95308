package main

import (
	"bufio"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"
)

// floodStep is the time between two lines, as in a recording of a member that had lost its leader.
const floodStep = 235 * time.Microsecond

// flood times a million error lines. In their formats, the first argument is the time of day and the second the line's number.
func (b *bench) flood() error {
	const noLeader = "E0304 %[1]s       1 watcher.go:335] watch chan error: etcdserver: no leader\n"
	for _, c := range []struct {
		title   string
		formats []string
	}{
		{"a million errors, all alike", []string{noLeader}},
		{"a million errors, CRI", []string{"2026-03-04T%[1]s417Z stderr F " + noLeader}},
		{"a million errors, of two loggers in turn", []string{
			`{"level":"warn","ts":"2026-03-04T%[1]sZ","logger":"etcd-client","caller":"v3@v3.6.4/retry_interceptor.go:65",` +
				`"msg":"retrying of unary invoker failed","attempt":0,"error":"rpc error: code = Unavailable desc = etcdserver: leader changed"}` + "\n",
			`E0304 %[1]s       1 status.go:71] "Unhandled Error" err="apiserver received an error that is not an metav1.Status: ` +
				`etcdserver: leader changed" logger="UnhandledError"` + "\n",
		}},
		{"a million errors that no row knows, each with its own name", []string{
			`E0304 %[1]s       1 gc.go:409] "Unhandled Error" err="error syncing item shop/web-%[2]d: it is not ready" logger="UnhandledError"` + "\n",
		}},
	} {
		path := filepath.Join(b.dir, "apiserver.log")
		f, err := os.Create(path)
		if err != nil {
			return err
		}
		w := bufio.NewWriter(f)
		for i := range int(mb * b.scale) {
			fmt.Fprintf(w, c.formats[i%len(c.formats)], recordingStart.Add(time.Duration(i)*floodStep).Format("15:04:05.000000"), i)
		}
		if err := errors.Join(w.Flush(), f.Close()); err != nil {
			return err
		}
		fmt.Printf("\n%s\n", c.title)
		took, err := b.race(b.report("log2span report", path), b.command("grep -c error", "grep", "-c", "error", path))
		if err != nil {
			return err
		}
		b.atMost(c.title+": time against grep", ratio(took[0], took[1]), 10)
	}
	return nil
}
