package converter_test

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/log2span/log2span/converter"
)

// amidQuickRequests returns events in order, among those of a quick request for each step up to a time.
func amidQuickRequests(until, step time.Duration, events ...auditEvent) []auditEvent {
	for at := time.Duration(0); at < until; at += step {
		id := fmt.Sprint("quick-", at)
		events = append(events, auditEvent{id: id, stage: "RequestReceived", start: at}, auditEvent{id: id, start: at, end: at + time.Millisecond})
	}
	slices.SortStableFunc(events, func(a, b auditEvent) int { return cmp.Compare(max(a.start, a.end), max(b.start, b.end)) })
	return events
}

func requestLines(r *result) (lines []string) {
	for _, t := range r.traces {
		lines = append(lines, requestLine(t))
	}
	return lines
}

func TestUnfinishedRequestsOfAGrowingLog(t *testing.T) {
	const s, received, backlog = time.Second, "RequestReceived", 8 << 20
	hang := auditEvent{stage: received, start: s}
	shuffled := amidQuickRequests(600*s, s, hang)
	rand.New(rand.NewPCG(1, 2)).Shuffle(len(shuffled), func(i, j int) { shuffled[i], shuffled[j] = shuffled[j], shuffled[i] })
	for name, c := range map[string]struct {
		events []auditEvent
		// behind is how many bytes short of what it has written the reader flushes.
		behind int64
		want   []string
		notice string
	}{
		"a hang":          {events: amidQuickRequests(130*s, s, hang), want: []string{"a1 Get 1s 1m1s the log does not show its end"}},
		"not yet overdue": {events: amidQuickRequests(110*s, s, hang)},
		"a long deletion": {events: amidQuickRequests(300*s, s, auditEvent{verb: "deletecollection", stage: received}, auditEvent{verb: "deletecollection", end: 200 * s}),
			want: []string{"a1 Delete 0s 3m20s"}},
		"an end further on in a backlog": {events: amidQuickRequests(300*s, s/60, hang, auditEvent{start: s, end: 290 * s}), behind: backlog,
			want: []string{"a1 Get 1s 4m50s"}},
		"out of order": {events: shuffled, notice: "to prove that they hung"},
		"a policy without the last stage": {events: []auditEvent{hang, {verb: "watch", id: "w", stage: received}, {verb: "watch", id: "w", stage: "ResponseStarted"},
			{id: "b", stage: received, start: time.Hour}}, notice: "must not omit"},
	} {
		t.Run(name, func(t *testing.T) {
			var r result
			p := r.parser(converter.Config{})
			for events := range slices.Chunk(c.events, 25) {
				_, _ = p.Write([]byte(auditLog(events...)))
				p.Flush(p.Offset() - c.behind)
			}
			if got := requestLines(&r); !slices.Equal(got, c.want) || (len(r.problems) > 0) != (c.notice != "") || !strings.Contains(fmt.Sprint(r.problems), c.notice) {
				t.Errorf("got %q and %v, want %q and %q", got, r.problems, c.want, c.notice)
			}
		})
	}
}

func TestLiveParsersShareTheEndsOfRequests(t *testing.T) {
	var r result
	cfg := converter.Config{AuditLogs: converter.NewLiveAuditLogs()}
	first, second, late := r.parser(cfg), r.parser(cfg), r.parser(cfg)
	_, _ = first.Write([]byte(auditLog(amidQuickRequests(9*time.Second, time.Second, auditEvent{stage: "RequestReceived"}, auditEvent{id: "quick", stage: "RequestReceived"})...)))
	_, _ = second.Write([]byte(auditLog(auditEvent{end: 10 * time.Second})))
	_, _ = late.Write([]byte(auditLog(auditEvent{id: "quick", end: time.Millisecond})))
	_, _, _ = late.Close(), first.Close(), second.Close()
	if got := requestLines(&r); !slices.Equal(got, []string{"a1 Get 0s 10s"}) {
		t.Errorf("got %q", got)
	}
}

func TestADamagedEndIsNoHang(t *testing.T) {
	log := auditLog(amidQuickRequests(200*time.Second, time.Second, auditEvent{stage: "RequestReceived"})...) + auditEvent{end: time.Second}.String()[:200] + "\n"
	if r := convert(t, log, converter.Config{}); len(r.traces) > 0 || len(r.problems) != 1 {
		t.Errorf("got %q and %v", requestLines(&r), r.problems)
	}
}
