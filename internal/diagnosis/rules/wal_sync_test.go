package rules_test

import (
	"strings"
	"testing"

	"github.com/log2span/log2span/converter/tree"
	"github.com/log2span/log2span/tools/dev/built"
)

func TestWALSync(t *testing.T) {
	sync := func(member string, from, to int64) *tree.Trace { return built.Record(member, built.Sync, from, to) }
	write := func(member string, from, to int64) *tree.Trace { return built.Write(member, built.Raft, from, to) }
	built.Check(t, cases{
		"a wait during a sync":               {traces{write("a", 0, 1500), sync("a", 0, 1500)}, "wal-sync a 1.5s"},
		"a sync counts without requests":     {traces{sync("a", 0, 1500)}, "wal-sync a 1.5s"},
		"another member's that released it":  {traces{write("a", 0, 1500), sync("b", 0, 1500)}, "wal-sync b 1.5s"},
		"another member's that did not":      {traces{write("a", 0, 5000), sync("b", 1000, 2500)}, "raft-wait a 5s"},
		"the leader's holds up every member": {three(write("b", 1000, 2000), sync("a", 0, 3000)), "wal-sync a 3s"},
		"a call that was not joined":         {traces{built.Get(0, 1500), sync("a", 0, 1500)}, "wal-sync a 1.5s"},
		"a clock that is 3 s ahead": {
			traces{built.Join(built.Get(0, 1200), built.Read("a", built.Agree, 3000, 4200)), sync("a", 3000, 4200)}, "wal-sync a 2.4s",
		},
		"a wait soon after one sync":    {traces{sync("a", 0, 1000), write("a", 20_000, 24_000)}, "wal-sync~ a 5s"},
		"a wait long after one sync":    {traces{sync("a", 0, 1000), write("a", 90_000, 94_000)}, "raft-wait a 4s, wal-sync a 1s"},
		"a wait long after several":     {traces{sync("a", 0, 1000), sync("a", 9000, 10_000), write("a", 90_000, 97_000)}, "wal-sync~ a 9s"},
		"a sole member's other waits":   {append(built.Members("a"), sync("a", 0, 1000), write("a", 20_000, 24_000)), "member-slow a 4s, wal-sync a 1s"},
		"a leader that was stuck in it": {three(sync("a", 0, 1700), built.Wins("b", 1750, 3), built.Read("b", built.Agree, 900, 6000)), "wal-sync a 6s"},
	})
}

func TestSyncsThatStallTogether(t *testing.T) {
	for gap, shared := range map[int64]bool{20: true, 5000: false} {
		f := first(built.Record("a", built.Sync, 0, 1100), built.Record("b", built.Sync, gap, gap+1100))
		if strings.Contains(f.Detail, "storage that they share") != shared || !strings.Contains(f.Title, "a and b") {
			t.Errorf("%d ms apart: %s. %s", gap, f.Title, f.Detail)
		}
	}
}

func TestSyncThatOutlastsItsRequests(t *testing.T) {
	f := first(built.Record("a", built.Sync, 0, 9000), built.Read("a", built.Agree, 500, 3500))
	if !strings.Contains(f.Detail, "1 request for up to 3.00s") || !strings.Contains(f.Detail, "1 slow fdatasync of up to 9.00s") {
		t.Error(f.Detail)
	}
}
