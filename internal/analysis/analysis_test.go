package analysis

import (
	"cmp"
	"fmt"
	"math"
	"math/rand/v2"
	"runtime"
	"slices"
	"testing"
	"time"

	"github.com/log2span/log2span/converter/tree"
)

// randomTrace ends at end, and has names that no other has.
func randomTrace(random *rand.Rand, end int64) *tree.Trace {
	start, name := end-100-random.Int64N(1500), fmt.Sprintf("n%x", random.Uint64())
	switch random.IntN(8) {
	case 0:
		return record("a", "slow fdatasync", start, end)
	case 1:
		return write("a", []string{stepRaft, "compare", name}[random.IntN(3)], start, end)
	case 2:
		return trace(tree.Kubernetes, "api", span(tree.KindTrace, name, start, end), webhook(start+20, end-20, true))
	case 3:
		return get(start, end)
	}
	root := span(tree.KindTrace, "Update", start, end, "url", "/api/v1/namespaces/"+name+"/"+name+"/x", "user-agent", name)
	return join(trace(tree.Kubernetes, "api", root, span(tree.KindStep, "Txn call completed", start+5, end-5)), write("a", stepRaft, start+10, end-10))
}

// However the window falls, the slow time is that on the wall, and its parts add up to it.
func TestTimeIsCountedOnce(t *testing.T) {
	for seed := range uint64(12) {
		random := rand.New(rand.NewPCG(seed, 0))
		a := New(Config{})
		a.capacity = []int{8, 64, maxHeld}[seed%3]
		busy, requests, end := map[int64]bool{}, 0, int64(0)
		for range 400 {
			end += random.Int64N([]int64{100, 3000}[seed%2])
			tr := randomTrace(random, end-random.Int64N(5000)) // out of order
			for ms := tr.Root.Start.At / millisecond; ms < tr.Root.End.At/millisecond; ms++ {
				busy[ms] = true
			}
			if tr.Root.Kind != tree.KindRecord {
				requests++
			}
			a.Add(tr, true)
			a.Add(record("a", "finished scheduled compaction", end, end+1), true)
			if len(a.held) > a.capacity || len(a.events) > a.capacity {
				t.Fatalf("seed %d: %d requests and %d events in a window of %d", seed, len(a.held), len(a.events), a.capacity)
			}
		}
		r := a.Finish(0, time.Time{}, time.Time{})
		parts := r.OtherTime
		for _, f := range r.Findings {
			parts += f.Time
		}
		if want := time.Duration(len(busy)) * time.Millisecond; r.SlowTime != want || (parts-want).Abs() > time.Microsecond || r.Requests != requests {
			t.Errorf("seed %d: %d requests, %v in all and %v in parts; want %d and %v", seed, r.Requests, r.SlowTime, parts, requests, want)
		}
	}
}

func TestCauseMayComeBeforeOrAfter(t *testing.T) {
	a := New(Config{})
	a.capacity = 64
	for i := range int64(300) {
		at := i * 20_000
		stall := traces{write("a", stepRaft, at, at+1500), read("a", agree, at+100, at+1500), get(at+200, at+1500)}
		for _, tr := range slices.Insert(stall, int(i%4), record("a", "slow fdatasync", at, at+1500)) {
			a.Add(tr, true)
		}
	}
	r := a.Finish(0, time.Time{}, time.Time{})
	wantTimes(t, r, times{WALSync: 300 * 1500})
	if f := r.Findings[0]; f.Stalls != 300 || f.Requests != 900 || r.IncidentCount != 300 || len(r.Incidents) != maxIncidents || r.Events[0].Blamed != 300 {
		t.Errorf("%d stalls, %d requests, %d incidents of which %d are listed, events %v", f.Stalls, f.Requests, r.IncidentCount, len(r.Incidents), r.Events)
	}
}

func TestLongWaitIsCutIntoFewPieces(t *testing.T) {
	a := New(Config{})
	for i := range int64(200) {
		a.Add(write("a", stepRaft, i*300, i*300+100), true)
	}
	a.Add(get(0, 60_000), true)
	newWindow(a.held, a.held, nil, &a.processes, &a.timeline)
	var got ByCause
	pieces := a.held[200].resolved
	for _, p := range pieces {
		got[p.cause] += time.Duration(p.length())
	}
	if len(pieces) > 2*maxSplits+1 || got[Raft] != 20*time.Second || got[EtcdWait] != 40*time.Second {
		t.Errorf("%d pieces, %v of raft and %v unknown", len(pieces), got[Raft], got[EtcdWait])
	}
}

// Independent requests sometimes end together, which must not pass for a stall of the whole process.
func TestChanceIsNoCause(t *testing.T) {
	random := rand.New(rand.NewPCG(4, 4))
	a, end := New(Config{}), int64(0)
	for range 20_000 {
		end += int64(random.ExpFloat64()*200) + 1
		a.Add(api("Get", []string{"About to write a response", "Writing http response done"}[random.IntN(2)], end-500-int64(random.ExpFloat64()*700), end), true)
	}
	for _, f := range a.Finish(0, time.Time{}, time.Time{}).Findings {
		if f.Cause != EtcdWait && f.Cause != Response || f.Stalls > 0 && 3*f.Released >= f.Requests {
			t.Errorf("it claims: %+v", f)
		}
	}
}

func TestFilteredTracesAreEvidence(t *testing.T) {
	a := New(Config{})
	for _, tr := range (traces{elected(1900), read("a", agree, 0, 2000), write("a", stepRaft, 9000, 9500)}) {
		a.Add(tr, tr.Root.Duration() >= time.Second)
	}
	wantTimes(t, a.Finish(0, time.Time{}, time.Time{}), times{LeaderChange: 2000})
}

func TestPercentilesKeepTheirAccuracy(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for _, n := range []int{1, 2, 7, 100, 101, 20_000} {
		row, values := latencies{}.row("", ""), make([]int64, n)
		for i := range values {
			values[i] = int64(1e6 * math.Exp(random.Float64()*12))
			row.add(values[i])
		}
		slices.Sort(values)
		for _, p := range []int{50, 99} {
			want := float64(values[int(math.Ceil(float64(n*p)/100))-1])
			if got := float64(row.percentile(p)); math.Abs(got-want) > accuracy*want+1 {
				t.Errorf("p%d of %d is %v, want %v", p, n, got, want)
			}
		}
	}
}

func TestTotalsKeepTheirBound(t *testing.T) {
	random := rand.New(rand.NewPCG(2, 2))
	zipf := rand.NewZipf(random, 1.1, 1, 1e6)
	var h totals
	var sum time.Duration
	exact := map[string]time.Duration{}
	for range 100_000 {
		name, d := fmt.Sprint(zipf.Uint64()), time.Duration(random.Int64N(1000))
		exact[name], sum = exact[name]+d, sum+d
		h.add(name, &item{}, d)
	}
	if len(h.byName) > maxTotals || h.lost == 0 || h.lost > sum/(maxTotals/2) {
		t.Errorf("%d names, and up to %v of %v lost", len(h.byName), h.lost, sum)
	}
	for name, want := range exact {
		got := cmp.Or(h.byName[name], &total{Cost: Cost{Error: h.lost}})
		if want < got.Time || want > got.Time+got.Error {
			t.Fatalf("%s has %v with an error of %v, want %v", name, got.Time, got.Error, want)
		}
	}
}

// BenchmarkMemory reports the most that stayed alive, for requests that never
// pause and all differ in their names. It fails if ten times as many take half as much again.
func BenchmarkMemory(b *testing.B) {
	live := func() float64 {
		var m runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&m)
		return float64(m.HeapAlloc) / 1e6
	}
	peak := func(n int64) (most float64) {
		random, base, a := rand.New(rand.NewPCG(3, 3)), live(), New(Config{})
		for i := range n {
			a.Add(randomTrace(random, i*20), true)
			if len(a.held) == a.capacity-1 {
				most = max(most, live()-base)
			}
		}
		a.Finish(0, time.Time{}, time.Time{})
		return most
	}
	for b.Loop() {
		few, many := peak(30_000), peak(300_000)
		b.ReportMetric(few, "MB/30k")
		b.ReportMetric(many, "MB/300k")
		if many > 1.5*few {
			b.Errorf("memory grew from %.1f to %.1f MB", few, many)
		}
	}
}
