package main

import (
	"bytes"
	"fmt"
	"regexp"
	"slices"
)

// slowLine is matched against the raw text, so that a recording does not depend
// on the parser that it will test.
var slowLine = regexp.MustCompile(`.*([Tt]race\[\d+\]|took too long|slow fdatasync|"request stats").*`)

// check accepts a recording that is calm outside the fault, shows the fault and
// no other, and does not name the folder it was made in. The three sets of logs
// were read before the fault, after the recovery and at the end.
func check(f fault, before, recovered, whole logs, dir string) error {
	var during []byte
	for name, text := range whole {
		if bytes.Contains(text, []byte(dir)) {
			return fmt.Errorf("the %s log names the folder %s", name, dir)
		}
		from, to := len(before[name]), len(recovered[name])
		if line := slowLine.Find(slices.Concat(text[:from], text[to:])); line != nil {
			return fmt.Errorf("%s was slow outside the fault; record on a quieter machine: %.300s", name, line)
		}
		during = append(during, text[from:to]...)
	}
	if !bytes.Contains(during, []byte(f.sign)) {
		return fmt.Errorf("the fault left no %q in the logs", f.sign)
	}
	for _, other := range []string{signWebhook, signFdatasync, signDefrag, signElection} {
		if other != f.sign && other != f.also && bytes.Contains(during, []byte(other)) {
			return fmt.Errorf("the logs show a second fault: %q", other)
		}
	}
	return nil
}
