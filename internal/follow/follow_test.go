//go:build unix

package follow

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"google.golang.org/grpc/codes"

	"github.com/log2span/log2span/converter"
	"github.com/log2span/log2span/internal/follow/tail"
	"github.com/log2span/log2span/tools/dev/logtest"
	"github.com/log2span/log2span/tools/dev/otlptest"
)

const auditID = "6f1c2a34-0b7d-4e55-9a01-3c8d2f6e7b90"

var (
	joined   = converter.JoinConfig{}
	unjoined = converter.JoinConfig{Off: true}
)

func isJoined(s otlptest.Span) bool { return s.Attr("log2span.join") != "" }

func TestJoinsLiveAsConvertDoes(t *testing.T) {
	r := newRig(t, joined)
	etcd, apiserver := r.log("etcd"), r.log("kube-apiserver")
	r.start()
	etcd.Write(recorded(t, "etcd"))
	r.pass(20 * time.Second)
	r.wantSpans(0)
	r.start()
	apiserver.Write(recorded(t, "apiserver"))
	r.pass(2 * time.Minute)
	r.wantConverted()
	if !slices.ContainsFunc(r.receiver.Spans(), isJoined) {
		t.Error("nothing was joined")
	}

	r.start()
	r.pass(2 * time.Minute)
	r.wantConverted()
}

func TestBacklogIsMergedByTime(t *testing.T) {
	r := newRig(t, joined)
	// Hours of etcd's log, and many queues full, lie on both sides of the apiserver's.
	etcd := recorded(t, "etcd")
	var later strings.Builder
	for i := range 2 * 1024 {
		later.WriteString(logtest.EtcdTrace(1e6+i, time.Date(2040, 1, 1, 0, 0, 10*i, 0, time.UTC)))
	}
	r.log("etcd").Write(reads(0, 2*1024, 10*time.Second) + etcd + later.String())
	r.log("kube-apiserver").Write(strings.Repeat(strings.Repeat("I0301 noise ", 20)+"\n", 20_000) + recorded(t, "apiserver"))
	r.start()
	r.pass(10 * time.Second)
	r.pass(2 * time.Minute)
	r.wantConverted()
	if late := r.status.Join.Late; late > 0 || r.status.Join.Joined == 0 {
		t.Errorf("%d traces came late, and %d were joined", late, r.status.Join.Joined)
	}
}

func TestOneKindOfLogDoesNotWait(t *testing.T) {
	r := newRig(t, joined)
	r.start()
	r.log("etcd").Write(reads(0, 3, time.Second))
	r.pass(time.Second)
	r.wantSpans(6)
}

func TestLogsFromDifferentYearsAreBothSent(t *testing.T) {
	r := newRig(t, joined)
	etcd := r.log("etcd")
	r.log("kube-apiserver").Write(strings.Join(block("1", auditID, noon.AddDate(2, 0, 0)), ""))
	r.start()
	for i := range 9 {
		etcd.Write(reads(i, 1, 10*time.Second))
		r.pass(10 * time.Second)
	}
	r.pass(2 * time.Minute)
	r.wantSpans(20)
}

// loseAcknowledgements makes the receiver keep spans but answer with an error,
// and returns a function that runs the follower until that has happened.
func loseAcknowledgements(r *rig) (sendAndCrash func(d time.Duration)) {
	var cancel atomic.Pointer[context.CancelFunc]
	r.receiver = otlptest.Start(r, otlptest.Config{Script: func(int) otlptest.Reply {
		if c := cancel.Load(); c != nil {
			time.AfterFunc(30*time.Millisecond, *c)
			return otlptest.Reply{Code: codes.Unavailable, Keep: true}
		}
		return otlptest.Reply{}
	}})
	return func(d time.Duration) {
		r.Helper()
		ctx, stop := context.WithCancel(r.Context())
		defer stop()
		cancel.Store(&stop)
		if err := r.try(ctx, d); !errors.Is(err, context.Canceled) || len(r.receiver.Spans()) == 0 {
			r.Fatalf("nothing was in flight: %v", err)
		}
		r.crash()
		cancel.Store(nil)
	}
}

func (r *rig) wantOnePlaceEach(spans int) {
	r.Helper()
	places := map[string]string{}
	for _, s := range r.receiver.Spans() {
		place := s.Trace() + "/" + s.Parent()
		if was, seen := places[s.ID()]; seen && was != place {
			r.Fatalf("span %s (%s) came as %s and as %s", s.ID(), s.Name, was, place)
		}
		places[s.ID()] = place
	}
	if len(places) != spans {
		r.Errorf("%d different spans, want %d", len(places), spans)
	}
}

func TestRestartKeepsDecisionsThatItWouldNotMake(t *testing.T) {
	t.Run("partners come too late", func(t *testing.T) {
		r := newRig(t, joined)
		sendAndCrash := loseAcknowledgements(r)
		r.log("etcd").Write(recorded(t, "etcd"))
		apiserver := r.log("kube-apiserver")
		r.start()
		sendAndCrash(2 * time.Minute)
		apiserver.Write(recorded(t, "apiserver"))
		r.start()
		r.save() // what has not been read again yet must outlast another crash
		r.start()
		r.pass(2 * time.Minute)
		r.wantOnePlaceEach(len(r.converted()))
	})
	t.Run("the join is turned off", func(t *testing.T) {
		r := newRig(t, joined)
		sendAndCrash := loseAcknowledgements(r)
		r.log("etcd").Write(recorded(t, "etcd"))
		r.log("kube-apiserver").Write(recorded(t, "apiserver"))
		r.start()
		sendAndCrash(2 * time.Minute)
		r.cfg.Join = unjoined
		r.start()
		r.pass(time.Second)
		r.wantOnePlaceEach(len(r.converted()))
	})
	t.Run("a call's line comes after its trace has gone", func(t *testing.T) {
		r := newRig(t, joined)
		sendAndCrash := loseAcknowledgements(r)
		etcd := r.log("etcd")
		r.start()
		etcd.Write(logtest.EtcdTrace(1, noon))
		r.pass(time.Second)
		etcd.Write(`{"level":"warn","ts":"2024-03-01T12:00:00.000100Z","caller":"v3rpc/interceptor.go:197","msg":"request stats",` +
			`"start time":"2024-03-01T11:59:59.849950Z","time spent":"150.1ms","remote":"127.0.0.1:4000","response type":"/etcdserverpb.KV/Range",` +
			`"request count":0,"request size":30,"response count":1,"response size":90,"request content":"key:\"/registry/pods/default/p1\" "}` + "\n")
		if want := r.converted(); len(want) != 3 || want[0].Trace() != want[2].Trace() {
			t.Fatal("read together, the two lines are not one trace")
		}
		sendAndCrash(time.Second)
		r.start()
		r.pass(time.Second)
		r.wantOnePlaceEach(3)
	})
	t.Run("an audit-id is used again", func(t *testing.T) {
		r := newRig(t, unjoined)
		sendAndCrash := loseAcknowledgements(r)
		apiserver := r.log("kube-apiserver")
		r.start()
		apiserver.Write(strings.Join(block("1", auditID, noon), ""))
		r.pass(time.Hour)
		apiserver.Write(strings.Join(block("2", auditID, noon.Add(time.Hour)), ""))
		sendAndCrash(time.Second)
		r.start()
		r.pass(time.Second)
		r.wantOnePlaceEach(4)
	})
}

func TestPositionStaysBeforeAnOpenBlockAndAHalfLine(t *testing.T) {
	r := newRig(t, unjoined)
	apiserver := r.log("kube-apiserver")
	text := strings.Join(block("1", auditID, noon), "")
	r.start()
	for _, part := range []string{text[:40], text[40 : len(text)-60], text[len(text)-60 : len(text)-2]} {
		apiserver.Write(part)
		r.pass(time.Hour)
		r.wantSpans(0)
		r.start()
	}
	apiserver.Write(text[len(text)-2:])
	r.pass(time.Second)
	r.wantConverted()
}

func TestQuietLogLeavesNothingToReadAgain(t *testing.T) {
	r := newRig(t, joined)
	etcd := r.log("etcd")
	etcd.Write(`{"level":"info","ts":"2024-03-01T11:00:00.000000Z","caller":"etcdserver/server.go:873","msg":"starting etcd server","local-member-id":"8e9e05c52164694d"}` + "\n")
	r.start()
	r.pass(time.Hour)
	etcd.Rotate()
	time.Sleep(tail.Linger)
	etcd.Write(reads(0, 100, time.Second))
	r.start()
	r.pass(time.Hour)
	saved, err := r.store.Load()
	r.must(err)
	if log := saved.Logs[0]; log.Resume != log.Sent || log.Sent.Offset != log.Sent.File.Size || len(saved.Acknowledged)+len(saved.InFlight) > 0 {
		t.Errorf("the state still holds on to something: %+v", saved)
	}

	r.start()
	etcd.Write(reads(100, 1, time.Minute))
	r.pass(time.Second)
	r.wantConverted()
	if member := r.receiver.Spans()[201].Attr("etcd.member.id"); member != "8e9e05c52164694d" {
		t.Errorf("the member is %q", member)
	}
}

func TestContainerRestartEndsTheOldLog(t *testing.T) {
	r := newRig(t, unjoined)
	old := r.log("kube-apiserver")
	old.Write(strings.Join(block("1", auditID, noon)[:2], ""))
	r.start()
	r.pass(time.Minute)
	r.wantSpans(0)
	logtest.New(t, logtest.PodPath(r.dir, "kube-apiserver", 1)).Write(strings.Join(block("2", "7"+auditID[1:], noon.Add(time.Minute)), ""))
	r.pass(time.Minute)
	r.wantConverted()
	if r.saidCount("0.log:1: Trace[1] is cut off") != 1 || r.status.Damaged != 1 {
		t.Errorf("%d damaged; said %q", r.status.Damaged, r.said)
	}

	r.must(os.Remove(old.Path))
	r.pass(time.Minute)
	if saved, _ := r.store.Load(); len(saved.Logs) != 1 || r.status.Gaps > 0 {
		t.Errorf("after the old log was deleted: %+v, and %d gaps", saved, r.status.Gaps)
	}
}

func TestDamageIsReportedOnceWithItsLine(t *testing.T) {
	r := newRig(t, unjoined)
	etcd := r.log("etcd")
	etcd.Write(reads(0, 5, time.Second))
	r.start()
	r.pass(time.Hour)
	r.start()
	etcd.Write(reads(5, 1, time.Second) + reads(6, 1, time.Second)[:200] + "\n" + reads(7, 2*storedByID, time.Second))
	r.pass(time.Second)
	r.start()
	r.pass(time.Second)
	if r.saidCount("0.log:7: ") != 1 || r.saidCount("0.log:") != 1 {
		t.Errorf("said %q", r.said)
	}
	r.wantConverted()
}

func TestFromEnd(t *testing.T) {
	r := newRig(t, unjoined)
	r.cfg.FromEnd = true
	apiserver, lines := r.log("kube-apiserver"), block("2", auditID, noon.Add(time.Minute))
	apiserver.Write(strings.Join(block("1", auditID, noon), "") + lines[0])
	r.start()
	r.crash()
	// With a state, neither the downtime nor a new log is history.
	apiserver.Write(lines[1] + lines[2] + strings.Join(block("3", auditID, noon.Add(time.Hour)), ""))
	r.log("etcd").Write(reads(0, 1, 0))
	r.start()
	r.pass(time.Second)
	r.wantSpans(4)
	if r.status.Damaged > 0 {
		t.Errorf("said %q", r.said)
	}

	r.crash()
	r.must(os.WriteFile(filepath.Join(r.cfg.StateDir, "state.json"), []byte("{"), 0o600))
	r.start()
	r.pass(time.Second)
	r.wantSpans(4 + 8)
	if r.saidCount("set aside") != 1 {
		t.Errorf("said %q", r.said)
	}
}

func TestMovedFolderIsKnownByItsContent(t *testing.T) {
	r := newRig(t, unjoined)
	etcd := r.log("etcd")
	etcd.Write(reads(0, 5, time.Second))
	r.start()
	r.pass(time.Hour)
	r.crash()
	pod := filepath.Dir(filepath.Dir(etcd.Path))
	r.must(os.Rename(pod, pod+"0"))
	logtest.Append(t, filepath.Join(pod+"0", "etcd/0.log"), reads(5, 1, time.Second))
	r.start()
	r.pass(time.Hour)
	r.wantConverted()
}

func TestReceiverDown(t *testing.T) {
	r := newRig(t, unjoined)
	etcd := r.log("etcd")
	etcd.Keep = 1
	etcd.Write(reads(0, 4*batchTraces, time.Second))
	r.receiver.Stop()
	r.start()
	// stall runs the follower until it has looked at the files while it waits.
	stall := func(run func(context.Context) error) {
		for r.status.NotReady = ""; r.status.NotReady == ""; run = r.send {
			ctx, cancel := context.WithTimeout(t.Context(), 2*watchEvery)
			err := run(ctx)
			cancel()
			if !errors.Is(err, context.DeadlineExceeded) {
				t.Fatalf("got %v", err)
			}
		}
	}
	stall(func(ctx context.Context) error { return r.try(ctx, time.Second) })
	if r.status.Unread == 0 {
		t.Error("the whole log was read into memory")
	}
	if saved, _ := r.store.Load(); saved.Logs[0].Sent.Offset > 0 {
		t.Errorf("the position moved to %+v", saved.Logs[0].Sent)
	}

	doomed := reads(1e6, 3, time.Second)
	etcd.Rotate()
	etcd.Write(doomed)
	stall(r.send)
	etcd.Rotate()
	etcd.Rotate()
	etcd.Write(reads(2e6, 1, time.Second))
	stall(r.send)
	if r.status.Gaps != 1 || r.status.LostBytes != int64(len(doomed)) || r.saidCount("deleted before it could be read") != 1 {
		t.Errorf("%d gaps of %d bytes; said %q", r.status.Gaps, r.status.LostBytes, r.said)
	}

	r.receiver.Restart()
	r.must(r.send(t.Context()))
	r.pass(time.Second)
	r.wantOnePlaceEach(2 * (4*batchTraces + 1))
}

func TestTimeStandsStillForTheReceiver(t *testing.T) {
	const delay = 300 * time.Millisecond
	r := newRig(t, unjoined)
	r.receiver = otlptest.Start(t, otlptest.Config{Script: func(int) otlptest.Reply { return otlptest.Reply{Delay: delay} }})
	r.log("etcd").Write(reads(0, 1, 0))
	r.start()
	r.pass(time.Second)
	if stood := r.stopped + time.Second; stood < delay {
		t.Errorf("the clock stood for %v of a request that took %v", stood, delay)
	}
}

func TestCopyInAnotherLogAndMinDuration(t *testing.T) {
	r := newRig(t, joined)
	r.cfg.Filter.MinDuration = 500 * time.Millisecond
	text := strings.Join(block("1", auditID, noon), "")
	r.log("etcd").Write(reads(0, 3, time.Second))
	r.log("kube-apiserver").Write(text)
	logtest.New(t, logtest.PodPath(r.dir, "kube-apiserver", 1)).Write(text)
	r.start()
	r.pass(time.Hour)
	r.wantConverted()
	for _, s := range r.streams {
		if len(s.ledger.entries) > 0 || len(r.copies) > 0 {
			t.Errorf("%s is still held back", s.log.Path)
		}
	}
}

func TestDrainSendsWhatWaitsForPartners(t *testing.T) {
	r := newRig(t, joined)
	r.log("etcd").Write(recorded(t, "etcd"))
	r.log("kube-apiserver").Write(recorded(t, "apiserver"))
	r.start()
	r.must(r.drain(t.Context()))
	r.save()
	r.wantConverted()
	r.start()
	r.pass(time.Hour)
	r.wantConverted()
}

func TestStateThatCannotBeWrittenStopsNothing(t *testing.T) {
	r := newRig(t, joined)
	r.start()
	r.must(os.Mkdir(filepath.Join(r.cfg.StateDir, "state.json.tmp"), 0o700))
	r.log("etcd").Write(reads(0, 3, time.Second))
	r.pass(time.Second)
	r.wantConverted()
	if r.status.StateErrors == 0 || r.status.NotReady == "" || r.saidCount("writing the state") != 1 {
		t.Errorf("status %+v; said %q", r.status, r.said)
	}
}

func TestLastLineNeedsNoNewlineOnceItIsWhole(t *testing.T) {
	r := newRig(t, unjoined)
	etcd, apiserver := r.log("etcd"), r.log("kube-apiserver")
	etcd.Write(strings.TrimSuffix(reads(0, 1, 0), "\n"))
	apiserver.Write(strings.TrimSuffix(strings.Join(block("1", auditID, noon), ""), "\n"))
	r.start()
	r.pass(time.Hour)
	r.wantSpans(4)
	etcd.Write("\n" + reads(1, 1, time.Second)[:200] + "\n" + reads(2, 1, time.Second))
	r.pass(time.Second)
	r.start()
	apiserver.Write("\n")
	r.pass(time.Second)
	r.wantConverted()
	if r.saidCount("0.log:2: ") != 1 || r.saidCount("0.log:") != 1 {
		t.Errorf("said %q", r.said)
	}
}

func TestLinkThatMovesOn(t *testing.T) {
	r := newRig(t, unjoined)
	link := r.log("etcd").Path
	point := func(name, text string) {
		logtest.Append(t, filepath.Join(r.dir, name), text)
		r.must(errors.Join(os.Remove(link), os.Symlink(filepath.Join(r.dir, name), link)))
	}
	point("first", reads(0, 2, time.Second))
	r.start()
	r.pass(time.Second)
	r.crash()
	logtest.Append(t, link, reads(2, 1, time.Second))
	point("second", reads(3, 1, time.Second))
	r.start()
	r.pass(time.Hour)
	r.wantSpans(8)
	r.pass(time.Hour)
	if len(r.streams) != 1 {
		t.Errorf("%d logs are still open", len(r.streams))
	}
	point("first", reads(4, 1, time.Second))
	r.pass(time.Hour)
	r.wantSpans(10)
}

// A file that was touched just now can still end in old traces, which the
// parser holds for their companions.
func TestQuietLogWaitsForTheEndOfABusyOne(t *testing.T) {
	r := newRig(t, joined)
	apiserver := r.log("kube-apiserver")
	apiserver.Write(recorded(t, "apiserver"))
	r.must(os.Chtimes(apiserver.Path, time.Time{}, time.Now().Add(-time.Hour)))
	r.log("etcd").Write(recorded(t, "etcd"))
	r.start()
	r.pass(0)
	r.pass(time.Hour)
	r.wantConverted()
}
