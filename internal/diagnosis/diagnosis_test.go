package diagnosis_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"testing"
	"time"

	"github.com/log2span/log2span/converter"
	"github.com/log2span/log2span/converter/tree"
	"github.com/log2span/log2span/internal/diagnosis"
	"github.com/log2span/log2span/internal/diagnosis/model"
	"github.com/log2span/log2span/internal/diagnosis/rules"
	"github.com/log2span/log2span/internal/kube"
	"github.com/log2span/log2span/tools/dev/built"
)

// randomCluster returns the same traces for the same seed: every kind of wait and event, in no order.
func randomCluster(seed uint64, n int, apart int64) built.Traces {
	random, end := rand.New(rand.NewPCG(seed, 0)), int64(0)
	all := built.Members("a", "b", "c")
	for i := range n {
		end += random.Int64N(apart)
		start, member := end-100-random.Int64N(1500), string(rune('a'+random.IntN(3)))
		queue, wait := built.Layer(kube.LayerQueue, end-start-50)
		all = append(all, []func() *tree.Trace{
			func() *tree.Trace { return built.Record(member, built.Sync, start, end) },
			func() *tree.Trace { return built.Record(member, built.Defragged, start, end) },
			func() *tree.Trace { return built.Record(member, built.Compacted, start, end) },
			func() *tree.Trace { return built.Record("a", built.Heartbeat, start, end) },
			func() *tree.Trace { return built.Wins(member, end, 3+i) },
			func() *tree.Trace { return built.MemberEvent("a", kube.MemberUnreachable, end, "member", "c") },
			func() *tree.Trace { return built.Write(member, built.Raft, start, end) },
			func() *tree.Trace { return built.Write(member, built.Compare, start, end) },
			func() *tree.Trace { return built.Read(member, built.Bolt, start, end, "response_count", "9000") },
			func() *tree.Trace { return built.Get(start, end) },
			func() *tree.Trace { return built.List(start, end) },
			func() *tree.Trace { return built.Audited("bot", start, end, queue, wait) },
			func() *tree.Trace {
				return built.Join(built.Update(start, end), built.Write(member, built.Raft, start+10, end-10))
			},
		}[random.IntN(13)]())
	}
	return all
}

// output returns all that a run shows, apart from IDs.
func output(t *testing.T, cfg diagnosis.Config, traces built.Traces) string {
	report, err := json.Marshal(built.Run(cfg, traces...))
	if err != nil {
		t.Fatal(err)
	}
	out := regexp.MustCompile(`"trace_id":"\w*"`).ReplaceAllString(string(report), "")
	for _, tr := range traces {
		out += fmt.Sprintln(tr.Explanation, tr.During)
		for s := range tr.Root.All() {
			for _, l := range s.Links {
				out += l.Reason
			}
		}
	}
	return out
}

func TestOrderOfRulesChangesNothing(t *testing.T) {
	for seed := range uint64(6) {
		want := output(t, diagnosis.Config{}, randomCluster(seed, 300, 1500))
		shuffled := slices.Clone(diagnosis.Causes)
		rand.New(rand.NewPCG(seed, 1)).Shuffle(len(shuffled), reflect.Swapper(shuffled))
		if got := output(t, diagnosis.Config{Rules: shuffled}, randomCluster(seed, 300, 1500)); got != want {
			t.Errorf("seed %d: the output differs with the rules in the order %v", seed, shuffled)
		}
	}
}

func TestNoCauseIsItsOwnEffect(t *testing.T) {
	for _, cause := range diagnosis.Causes {
		if diagnosis.LeadsTo(cause, cause) || cause != rules.Unexplained && !diagnosis.LeadsTo(cause, rules.Unexplained) {
			t.Errorf("%s leads to itself, or does not outrank what is unexplained", cause)
		}
	}
}

// However the meter's batches fall, the slow time is that on the wall, and its parts add up to it.
func TestTimeIsCountedOnce(t *testing.T) {
	for seed, apart := range []int64{30, 3000} {
		traces := randomCluster(uint64(seed), 9000, apart)
		var busy model.Track
		for _, tr := range traces {
			if tr.Event == nil || tr.Event.Kind == kube.SlowFdatasync || tr.Event.Kind == kube.LateHeartbeat {
				busy.Add(model.Interval{Start: tr.Root.Start.At, End: tr.Root.End.At})
			}
		}
		r := built.Run(diagnosis.Config{}, traces...)
		parts := r.OtherTime
		for _, f := range r.Findings {
			parts += f.Time
		}
		explained := len(slices.DeleteFunc(traces, func(tr *tree.Trace) bool { return tr.Explanation == nil }))
		if want := time.Duration(busy.Overlap(model.Always)); r.SlowTime != want || (parts-want).Abs() > time.Millisecond || r.Requests != explained {
			t.Errorf("%d requests, %v in all and %v in parts; want %d and %v", r.Requests, r.SlowTime, parts, explained, want)
		}
	}
}

func TestEveryStallFindsItsCause(t *testing.T) {
	var all built.Traces
	for i := range int64(1500) {
		at := i*20_000 + 9000 // some lie across two periods
		all = append(all, built.Write("a", built.Raft, at, at+1500), built.Read("a", built.Agree, at+100, at+1500),
			built.Get(at+200, at+1500), built.Record("a", built.Sync, at, at+1500))
	}
	r := built.Run(diagnosis.Config{}, all...)
	if got := built.Findings(r); got != "wal-sync a 37m30s" {
		t.Error(got)
	}
	if f := r.Findings[0]; f.Stalls != 1500 || f.Requests != 4500 || r.IncidentCount != 1500 || len(r.Incidents) != 100 || r.Events[0].Blamed != 1500 {
		t.Errorf("%d stalls, %d requests, %d incidents of which %d are listed, events %v", f.Stalls, f.Requests, r.IncidentCount, len(r.Incidents), r.Events)
	}
}

func TestTwoFaultsAtOnceAreTwoIncidents(t *testing.T) {
	all := built.Members("a")
	for at := int64(0); at < 5000; at += 1000 {
		key, value := built.Layer(kube.LayerMutating, 700)
		all = append(all, built.Write("a", built.Raft, at, at+900), built.Audited("web", at+1, at+701, key, value, kube.MutatingWebhooksField, "guard"))
	}
	var got []string
	for _, in := range built.Run(diagnosis.Config{}, all...).Incidents {
		got = append(got, fmt.Sprint(in.Cause, " ", in.Subject, " ", in.Requests))
	}
	if want := []string{"member-slow a 5", "webhook guard 5"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestAnnotations(t *testing.T) {
	sync, write, call := built.Record("a", built.Sync, 0, 1500), built.Write("a", built.Raft, 0, 2000), built.Get(0, 1500)
	gone, hung := built.MemberEvent("c", kube.MemberStopped, 200_000), built.Failed(built.Get(199_900, 207_000))
	built.Run(diagnosis.Config{}, append(built.Members("a", "b", "c"), sync, write, call, gone, hung)...)
	for tr, want := range map[*tree.Trace]tree.Explanation{
		write: {Cause: "wal-sync", Subject: "a", Sentence: "Its 2.00s went to a slow WAL sync on a."},
		hung: {
			Cause: "member-down", Subject: "c", Inferred: true,
			Sentence: "It failed after 7.10s, of which 7.10s most likely went to the loss or return of the etcd member on c.",
		},
	} {
		if *tr.Explanation != want {
			t.Errorf("got  %+v\nwant %+v", *tr.Explanation, want)
		}
	}
	link := []tree.Link{{Trace: sync.ID, Span: sync.Root.ID, Reason: "fdatasync"}}
	if !slices.Equal(write.Root.Links, link) || !slices.Equal(call.Root.Children[0].Links, link) || sync.Root.Links != nil || sync.Explanation != nil {
		t.Errorf("the write has the links %v, the call %v and the sync %v", write.Root.Links, call.Root.Children[0].Links, sync.Root.Links)
	}
	if want := []tree.Event{{Kind: kube.MemberStopped, Subject: "c", Time: gone.Root.End.At}}; !slices.Equal(hung.During, want) {
		t.Errorf("its events are %v", hung.During)
	}
}

func TestRequestGetsTheTimeOfARunThatLiesInIt(t *testing.T) {
	for from, want := range map[int64]int64{100: 100, -500: 400} {
		run, hung := built.ServerEvent(kube.EtcdUnreachable, "127.0.0.1:2379", from, "local", "true"), built.Get(0, 2000)
		run.Root.End, run.Event.Repeats = run.Root.End.Add(900*time.Millisecond), 5
		built.Run(diagnosis.Config{}, run, hung)
		if len(hung.During) != 1 || hung.During[0].Time != built.Epoch+want*model.Millisecond {
			t.Errorf("a run from %d ms gives %v, want the time %d ms", from, hung.During, want)
		}
	}
}

func explain(cluster *model.Cluster, r *model.Request) *diagnosis.Explanation {
	active, e := diagnosis.NewConditions(diagnosis.Causes), new(diagnosis.Explanation)
	active.Detect(cluster)
	active.Explain(e, r)
	return e
}

func TestRunnersUpAreKept(t *testing.T) {
	cluster := model.New()
	key, value := built.Layer(kube.LayerQueue, 2000)
	cluster.Observe(built.Record("a", built.Sync, 0, 2000))
	r := cluster.Observe(built.Audited("bot", 0, 2000, key, value)).Request
	e := explain(cluster, r)
	if e.Main().Cause() != rules.WALSync || len(e.RunnersUp) != 1 || e.RunnersUp[0].Cause() != rules.APFQueue {
		t.Errorf("%s, and then %v", e.Main().Cause(), e.RunnersUp)
	}
}

func TestLongWaitGetsFewShares(t *testing.T) {
	cluster := model.New()
	for i := range int64(200) {
		cluster.Observe(built.Write("a", built.Raft, i*300, i*300+100))
	}
	e := explain(cluster, cluster.Observe(built.Get(0, 60_000)).Request)
	if len(e.Shares) > 17 || e.Causes[0].Time != 40*model.Second || e.Causes[1].Cause() != rules.RaftWait || e.Causes[1].Time != 20*model.Second {
		t.Errorf("%d shares of %+v", len(e.Shares), e.Causes)
	}
}

func TestFastRequestIsNotSlow(t *testing.T) {
	fast := built.Audited("bot", 0, 4)
	if r := built.Run(diagnosis.Config{}, fast); r.Requests != 0 || fast.Explanation != nil {
		t.Errorf("%d slow requests; %v", r.Requests, fast.Explanation)
	}
}

// Whatever a log says of its times, the report can be encoded and its shares are shares.
func FuzzReport(f *testing.F) {
	paths, err := filepath.Glob("../../testdata/samples/*.log")
	if err != nil || len(paths) == 0 {
		f.Fatalf("no samples: %v", err)
	}
	for _, path := range paths {
		log, err := os.ReadFile(path)
		if err != nil {
			f.Fatal(err)
		}
		f.Add(log[len(log)-4000:])
	}
	f.Fuzz(func(t *testing.T, log []byte) {
		var traces built.Traces
		for tr, err := range converter.Read(bytes.NewReader(log), converter.Config{Events: true}) {
			if err == nil {
				traces = append(traces, tr)
			}
		}
		r := built.Run(diagnosis.Config{}, traces...)
		if _, err := json.Marshal(r); err != nil {
			t.Fatal(err)
		}
		for _, finding := range r.Findings {
			if finding.Share < 0 || finding.Share > 1 || finding.End.Before(finding.Start) || len(finding.Evidence) == 0 {
				t.Errorf("%+v", finding)
			}
		}
	})
}
