package audit

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/log2span/log2span/converter/internal/clock"
	"github.com/log2span/log2span/converter/internal/format"
	"github.com/log2span/log2span/converter/tree"
)

// pairAll gives a reader events, and returns how many requests it takes as unfinished, and its notices.
func pairAll(t *testing.T, events []event) (unfinished int, notices []string) {
	t.Helper()
	r := newReader(&format.Stream{
		APIMinDuration: clock.Second,
		Emit:           func(*tree.Trace) { unfinished++ },
		Report:         func(_ format.Place, cause string, _ bool) { notices = append(notices, cause) },
	}).(*reader)
	r.paired.limit, r.lone.limit = 1024, 1024
	at := format.Context{Writer: new(format.Writer)}
	for _, e := range events {
		if e.reader = r; e.stage == received {
			e.span = &tree.Span{Kind: tree.KindAPI, Start: tree.Time{At: e.start.Local}, Fields: []tree.Field{{Key: "audit-id", Value: e.auditID}}}
		}
		at.Start, at.End = at.End, at.End+1
		e.Add(&at)
		if len(r.open) > maxOpen || len(r.times.seconds) > maxSeconds || len(r.paired.current.keys)+len(r.lone.current.keys) > 2048 {
			t.Fatal("memory is not bounded")
		}
	}
	r.Close()
	return unfinished, notices
}

// traffic returns a request a second. The one in the middle never ends.
func traffic(server string, requests int) (events []event) {
	for i := range requests {
		at, id := clock.Stamp{Local: int64(1_800_000_000+i) * clock.Second, Zoned: true}, fmt.Sprint(server, i)
		events = append(events, event{stage: received, auditID: id, key: keyOf(id, microsOf(at.Local)), start: at, end: at})
		if i != requests/2 {
			events = append(events, event{stage: complete, auditID: id, key: keyOf(id, microsOf(at.Local)), start: at, end: at})
		}
	}
	return events
}

func TestLogsOfMoreRequestsThanAreRemembered(t *testing.T) {
	newestFirst, shuffled := traffic("a", 20_000), traffic("a", 2*maxOpen)
	slices.Reverse(newestFirst)
	rand.New(rand.NewPCG(1, 2)).Shuffle(len(shuffled), func(i, j int) { shuffled[i], shuffled[j] = shuffled[j], shuffled[i] })
	for name, c := range map[string]struct {
		events  []event
		hung    int
		notices []string
	}{
		"in order":             {traffic("a", 20_000), 1, nil},
		"newest first":         {newestFirst, 1, nil},
		"one log after others": {append(traffic("a", 20_000), traffic("b", 20_000)...), 2, nil},
		"shuffled":             {shuffled, 0, []string{unproved}},
	} {
		if hung, notices := pairAll(t, c.events); hung != c.hung || !slices.Equal(notices, c.notices) {
			t.Errorf("%s: %d requests hung, and the notices are %q", name, hung, notices)
		}
	}
}

func TestMoreHangsThanAreHeld(t *testing.T) {
	const requests = maxOpen + 1000
	events := traffic("a", requests)
	events = append(events[:2:2], slices.DeleteFunc(events[2:], func(e event) bool { return e.stage == complete })...)
	// The first request has ended, and the log ends as the last one comes.
	if hung, notices := pairAll(t, events); hung != requests-2 || len(notices) > 0 {
		t.Errorf("%d of %d requests hung, and the notices are %q", hung, requests-2, notices)
	}
}
