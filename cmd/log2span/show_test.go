package main

import (
	"regexp"
	"slices"
	"strings"
	"testing"
)

var showHeading = regexp.MustCompile(`(?m)^(\S+ .*) \(.*\) at 20`)

func shown(t *testing.T, args ...string) (headings []string) {
	t.Helper()
	for _, m := range showHeading.FindAllStringSubmatch(execute(t, nil, append([]string{"show"}, args...)...).want(t, exitOK).stdout, -1) {
		headings = append(headings, m[1])
	}
	return headings
}

func TestShowSlowestFirst(t *testing.T) {
	t.Setenv("COLUMNS", "100")
	if got, want := shown(t, samples, "--top", "3"), []string{"3.90s Get leases", "3.67s Get leases", "3.49s Update leases"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
	if got := shown(t, samples, "--until", "2026-04-01", "-n", "1"); !slices.Equal(got, []string{"456ms transaction"}) {
		t.Errorf("with a filter, got %q", got)
	}
}

func TestShowOneTrace(t *testing.T) {
	t.Setenv("COLUMNS", "100")
	for _, id := range []string{
		"2ab934a17b6b48ac9ff7dde79292d9e6", "2AB934A1", "2ab934a1-7b6b-48ac-9ff7-dde79292d9e6", "1620457593", "Trace[1620457593]",
	} {
		if got := shown(t, samples, "--trace", id); !slices.Equal(got, []string{"1.75s Get customresourcedefinitions"}) {
			t.Errorf("%s: got %q", id, got)
		}
	}
	execute(t, nil, "show", samples, "--trace", "2ab9").want(t, exitFailure, `no trace matches "2ab9"`)
	execute(t, nil, "show", samples, "--top", "0").want(t, exitUsage, "--top")
}

func TestShowMarksGapsAndEstimates(t *testing.T) {
	t.Setenv("COLUMNS", "60")
	const log = `I0304 10:00:02.100460       1 trace.go:236] Trace[42]: "Create" url:/api/v1/namespaces/a/pods,user-agent:kubectl/v1 (04-Mar-2026 10:00:01.100) (total time: 1000ms):
Trace[42]: ["Create etcd3" key:/pods/a/p 800ms (10:00:01.300)
Trace[42]:  ---"Txn call failed" err:timeout 600ms (10:00:01.900)]
Trace[42]: [1.0002s] [1.0002s] END
`
	const want = `Create pods                 1.00s ██████████████████████████
  (unaccounted)             200ms ░░░░░
  ! Create etcd3           ~600ms      ████████████████▒▒▒▒▒
    ! Txn call failed       600ms      ████████████████
  (unaccounted)             200ms                      ░░░░░
`
	if out := execute(t, strings.NewReader(log), "show", "-").want(t, exitOK).stdout; !strings.Contains(out, want) {
		t.Errorf("got:\n%s\nwant:\n%s", out, want)
	}
}

func TestShowPutsEtcdUnderItsStep(t *testing.T) {
	t.Setenv("COLUMNS", "120")
	out := execute(t, nil, "show", faults+"defrag/*.log.gz", "--top", "99").want(t, exitOK).stdout
	if !regexp.MustCompile(`\n    Txn call completed .*\n      etcd: KV/Txn .*\n        transaction .*\n          process raft request `).MatchString(out) ||
		!strings.Contains(out, "linked   defragmentation ") {
		t.Errorf("got:\n%s", out)
	}
}
