//go:build integration && linux

package test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	commonpb "go.opentelemetry.io/proto/otlp/common/v1"
	"google.golang.org/grpc/codes"
	"google.golang.org/protobuf/proto"

	"github.com/log2span/log2span/tools/dev/child"
	"github.com/log2span/log2span/tools/dev/logtest"
	"github.com/log2span/log2span/tools/dev/otlptest"
)

// startFollow runs "log2span follow" with its messages going to a file, at most until the test ends.
func startFollow(t testing.TB, messages string, args ...string) *child.Process {
	t.Helper()
	p, err := child.Start(command(binary(t), append([]string{"follow"}, args...)...), messages)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(p.Kill)
	return p
}

// eventually waits for a condition. The limit only ends a test that has failed.
func eventually(t testing.TB, what string, holds func() bool) {
	t.Helper()
	for limit := time.Now().Add(2 * time.Minute); !holds(); time.Sleep(50 * time.Millisecond) {
		if time.Now().After(limit) {
			t.Fatalf("gave up waiting until %s", what)
		}
	}
}

// A record is one CRI record of a replay.
type record struct {
	at        time.Time
	component string
	text      string
}

// pairedRecords returns a recorded pair of logs in CRI form, in the order they were written.
func pairedRecords(t *testing.T, name string) (records []record) {
	for component, text := range pairedLogs(t, name) {
		var at time.Time
		for line := range strings.Lines(text) {
			if printed := printedAt(line); printed.After(at) {
				at = printed
			}
			// Shorter than a runtime's, so that many lines are split.
			for _, text := range logtest.CRI(at, strings.TrimSuffix(line, "\n"), 500) {
				records = append(records, record{at, component, text})
			}
		}
	}
	slices.SortStableFunc(records, func(a, b record) int {
		if c := a.at.Compare(b.at); c != 0 {
			return c
		}
		return strings.Compare(a.component, b.component)
	})
	return records
}

// printedAt returns the time of a zap or klog line, or else zero.
func printedAt(line string) time.Time {
	var etcd struct{ TS time.Time }
	var klog struct{ TS float64 }
	switch {
	case json.Unmarshal([]byte(line), &etcd) == nil:
		return etcd.TS
	case json.Unmarshal([]byte(line), &klog) == nil:
		return time.UnixMicro(int64(klog.TS * 1000))
	}
	at, _ := time.Parse("20060102 15:04:05.000000", "2026"+line[1:min(len(line), 21)])
	return at
}

// distinct returns the first copy of each span, and fails the test if a span
// came under two trace IDs or two parents, or with two explanations.
func distinct(t testing.TB, spans []otlptest.Span) (kept []otlptest.Span) {
	t.Helper()
	first := map[string]otlptest.Span{}
	for _, s := range spans {
		if was, seen := first[s.ID()]; !seen {
			first[s.ID()], kept = s, append(kept, s)
		} else if was.Trace() != s.Trace() || was.Parent() != s.Parent() {
			t.Errorf("span %s (%s) came in trace %s under %q, and in trace %s under %q", s.ID(), s.Name, was.Trace(), was.Parent(), s.Trace(), s.Parent())
		} else if explanationOf(was) != explanationOf(s) {
			t.Errorf("span %s (%s) came with %q, and with %q", s.ID(), s.Name, explanationOf(was), explanationOf(s))
		}
	}
	return kept
}

var explanationKeys = [...]string{"log2span.cause", "log2span.cause.subject", "log2span.cause.inferred", "log2span.explanation"}

func explanationOf(s otlptest.Span) (values [len(explanationKeys)]string) {
	for i, key := range explanationKeys {
		values[i] = s.Attr(key)
	}
	return values
}

// withoutReasons keeps of each span's explanation only that it has one.
func withoutReasons(spans []otlptest.Span) []otlptest.Span {
	for i, s := range spans {
		s.Span = proto.CloneOf(s.Span)
		s.Links, s.Events = nil, nil
		s.Attributes = slices.DeleteFunc(s.Attributes, func(a *commonpb.KeyValue) bool { return slices.Contains(explanationKeys[1:], a.GetKey()) })
		for _, a := range s.Attributes {
			if a.GetKey() == explanationKeys[0] {
				a.Value = nil
			}
		}
		spans[i] = s
	}
	return spans
}

// The replay goes by the follower's lives, not by the clock, so that any
// machine kills it as often and at the same places in the logs.
func TestFollowLosesNothingToCrashes(t *testing.T) {
	binary(t)
	var runs sync.WaitGroup
	for seed, c := range []struct{ pair, join string }{
		{"k8s-1.30-etcd-3.5", "--join-wait=12s"},
		{"k8s-1.34-json-etcd-3.6", "--join-wait=12s"},
		{"k8s-1.30-etcd-3.5", "--no-join"},
	} {
		// They mostly sleep, so they need not take turns for the cores as t.Parallel would have it.
		runs.Go(func() {
			t.Run(c.pair+c.join, func(t *testing.T) { replayWithCrashes(t, uint64(seed), c.pair, c.join) })
		})
	}
	runs.Wait()
}

func replayWithCrashes(t *testing.T, seed uint64, pair, join string) {
	const lives = 60
	dir, random := t.TempDir(), rand.New(rand.NewPCG(seed, 1))
	var running atomic.Pointer[child.Process]
	var healed atomic.Bool
	var faults, ambushes atomic.Int64
	moods := rand.New(rand.NewPCG(seed, 2))
	var unanswered sync.Map // the requests whose spans were kept, though the follower was told otherwise
	receiver := otlptest.Start(t, otlptest.Config{Script: func(n int) otlptest.Reply {
		mood := moods.IntN(8)
		if healed.Load() || mood > 3 {
			return otlptest.Reply{}
		}
		faults.Add(1)
		if mood%2 == 1 {
			unanswered.Store(n, true)
		}
		switch mood {
		case 0:
			return otlptest.Reply{Code: codes.Unavailable}
		case 1:
			return otlptest.Reply{Code: codes.Unavailable, Keep: true}
		case 2:
			return otlptest.Reply{Delay: time.Duration(moods.IntN(3000)) * time.Millisecond}
		}
		// The worst moment: the receiver has the spans, and the state does not say so.
		ambushes.Add(1)
		time.AfterFunc(5*time.Millisecond, running.Load().Kill)
		return otlptest.Reply{Code: codes.Unavailable, Keep: true}
	}})

	logs, sizes := map[string]*logtest.Log{}, map[string]int{}
	for _, component := range []string{"etcd", "kube-apiserver"} {
		logs[component] = logtest.New(t, logtest.PodPath(dir, component, 0))
	}
	rotations := 0
	var lastEtcd time.Time
	write := func(r record, pause time.Duration) {
		log, cut := logs[r.component], random.IntN(len(r.text))
		log.Write(r.text[:cut])
		time.Sleep(pause)
		log.Write(r.text[cut:])
		if r.component == "etcd" {
			lastEtcd = r.at
		}
		sizes[r.component] += len(r.text)
		if sizes[r.component] > 30_000 {
			log.Rotate()
			sizes[r.component], rotations = 0, rotations+1
		}
	}

	args := append(receiver.Flags(), filepath.Join(dir, "pods/*/*/*.log"), "--state", filepath.Join(dir, "state"), join)
	messages := func(life int) string { return filepath.Join(dir, fmt.Sprint("messages-", life)) }
	records := pairedRecords(t, pair)
	from := records[0].at
	unit := records[len(records)-1].at.Sub(from)/(3*lives) + 1
	for life := range lives {
		// Three short lives, then one long enough for the join to get somewhere.
		slice := unit
		if life%4 == 3 {
			slice *= 9
		}
		running.Store(startFollow(t, messages(life), args...))
		// At one to four times the speed they were written, and the last fifth while it is dead.
		speed := 1 + 3*random.Float64()*random.Float64()
		clock, death := from, from.Add(slice*4/5)
		for len(records) > 0 && records[0].at.Before(death) {
			r, pause := records[0], time.Duration(0)
			// Without the join a line waits only briefly for its companions, and a
			// busy machine oversleeps. So the writer then rests only between requests.
			if join != "--no-join" || r.at.Sub(lastEtcd) > 250*time.Millisecond {
				pause, clock = time.Duration(float64(r.at.Sub(clock))/speed), r.at
			}
			write(r, pause)
			records = records[1:]
		}
		time.Sleep(time.Duration(float64(death.Sub(clock)) / speed))
		running.Load().Kill()
		for ; len(records) > 0 && records[0].at.Before(from.Add(slice)); records = records[1:] {
			write(records[0], 0)
		}
		from = from.Add(slice)
	}
	healed.Store(true)
	underFire := len(distinct(t, receiver.Spans()))

	out, _ := log2span(t, "convert", filepath.Join(dir, "pods"), "--output", "-", join)
	want := otlptest.ParseJSON(t, out)
	last := startFollow(t, messages(lives), args...)
	eventually(t, "it has started", func() bool { return len(readFile(t, messages(lives))) > 0 })
	eventually(t, "every span has come", func() bool { return t.Failed() || len(distinct(t, receiver.Spans())) >= len(want) })
	last.Stop()
	if !last.EndedCleanly() {
		t.Error(last.Err())
	}

	got := receiver.Spans()
	once := distinct(t, got)
	if join == "--no-join" { // a request is then explained at once, by the lines that happen to have been read
		once, want = withoutReasons(once), withoutReasons(want)
	}
	otlptest.Same(t, once, want)
	for life := range lives + 1 {
		said, _ := os.ReadFile(messages(life))
		if bytes.Contains(said, []byte("lost")) || bytes.Contains(said, []byte("skipped")) || bytes.Contains(said, []byte("damaged")) {
			t.Errorf("life %d raised a false alarm:\n%s", life, said)
		}
	}
	if underFire == 0 || faults.Load() == 0 {
		t.Errorf("%d spans and %d faults while the follower was being killed: nothing was put to the test", underFire, faults.Load())
	}
	forced := 0
	for n, request := range receiver.Requests() {
		if _, ok := unanswered.Load(n); ok {
			forced += request.Spans
		}
	}
	percent := func(spans int) float64 { return 100 * float64(spans) / float64(len(want)) }
	t.Logf("%d kills (%d with a request unanswered), %d receiver faults, %d rotations: %d spans, %d of them before the last life; "+
		"duplicates %.1f%%, of which lost acknowledgements force %.1f%%",
		lives, ambushes.Load(), faults.Load(), rotations, len(want), underFire, percent(len(got)-len(want)), percent(forced))
}

func TestFollowEndsOnSIGTERMWhileTheReceiverIsDown(t *testing.T) {
	dir, receiver := t.TempDir(), otlptest.Start(t, otlptest.Config{})
	receiver.Stop()
	writePods(t, dir, pairedLogs(t, pairedSets[0]))
	args := append(receiver.Flags(), filepath.Join(dir, "*/*/*.log"), "--state", t.TempDir())
	run := func(until string) {
		messages := filepath.Join(t.TempDir(), "messages")
		cmd := command(binary(t), append([]string{"follow"}, args...)...)
		p, err := child.Start(cmd, messages)
		if err != nil {
			t.Fatal(err)
		}
		defer p.Kill()
		eventually(t, "it says "+until, func() bool { return bytes.Contains(readFile(t, messages), []byte(until)) })
		err = cmd.Process.Signal(syscall.SIGTERM)
		time.Sleep(10 * time.Millisecond)
		_ = cmd.Process.Signal(syscall.SIGTERM) // as timeout(1) does; the process may be gone
		if err != nil || !p.EndedCleanly() {
			t.Fatal(err, p.Err())
		}
	}
	run("will retry")
	receiver.Restart()
	run("resuming")
	want, _ := log2span(t, "convert", dir, "--output", "-")
	otlptest.Same(t, receiver.Spans(), otlptest.ParseJSON(t, want))
}
