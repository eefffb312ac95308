package main

import (
	"strings"
	"testing"
)

func TestCheck(t *testing.T) {
	const slow = `{"msg":"trace[12] range"}` + "\n"
	for name, tc := range map[string]struct{ before, during, after, want string }{
		"clean":        {"started\n", signFdatasync + "\n" + slow, "calm\n", ""},
		"slow before":  {slow, signFdatasync, "", "outside the fault"},
		"slow after":   {"", signFdatasync, slow, "outside the fault"},
		"no sign":      {"", slow, "", "left no"},
		"second fault": {"", signFdatasync + signElection, "", "second fault"},
		"local path":   {"/scratch/lab/data\n", signFdatasync, "", "names the folder"},
	} {
		t.Run(name, func(t *testing.T) {
			etcd := func(text string) logs { return logs{"etcd": []byte(text)} }
			err := check(fault{sign: signFdatasync},
				etcd(tc.before), etcd(tc.before+tc.during), etcd(tc.before+tc.during+tc.after), "/scratch/lab")
			if (err == nil) != (tc.want == "") || err != nil && !strings.Contains(err.Error(), tc.want) {
				t.Errorf("got %v, want %q", err, tc.want)
			}
		})
	}
}
