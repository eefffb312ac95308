// Precision and recall are scored against recordings in converter/joinscore_test.go.
package join_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/log2span/log2span/converter"
	"github.com/log2span/log2span/converter/tree"
	"github.com/log2span/log2span/tools/dev/converttest"
)

// A scenario is logs under construction. Times are milliseconds from one instant.
type scenario struct {
	logs   map[string]string
	number int
}

func at(ms float64) time.Time {
	return time.Date(2026, 3, 4, 10, 0, 0, 0, time.UTC).Add(time.Duration(ms * float64(time.Millisecond)))
}

func span(from, to float64) time.Duration { return at(to).Sub(at(from)) }

func (s *scenario) write(log, text string) {
	if s.logs == nil {
		s.logs = map[string]string{}
	}
	s.logs[log] += text + "\n"
}

// block writes a Trace[...] block; head is its name and fields.
func (s *scenario) block(log, head string, from, to float64, items ...string) {
	s.number++
	prefix := fmt.Sprintf("Trace[%d]: ", s.number)
	s.write(log, fmt.Sprintf("I%s 1 trace.go:236] %s%s (%s) (total time: %dms):",
		at(to+0.03).Format("0102 15:04:05.000000"), prefix, head, at(from).Format("02-Jan-2006 15:04:05.000"), int(to-from)))
	for _, item := range items {
		s.write(log, prefix+item)
	}
	s.write(log, fmt.Sprintf("%s[%v] [%[2]v] END", prefix, span(from, to)))
}

func step(name string, from, to float64) string {
	return fmt.Sprintf("---%q %dms (%s)", name, int(to-from), at(to).Format("15:04:05.000"))
}

func nested(head string, from float64) string {
	return fmt.Sprintf("[%s 999ms (%s)", head, at(from).Format("15:04:05.000"))
}

func (s *scenario) get(log, url string, from, to float64) {
	s.block(log, `"Get" url:`+url, from, to, step("About to write a response", from, to))
}

func (s *scenario) update(key string, from, to float64) {
	s.block("api", `"Update" url:/api/v1`+key, from, to,
		nested(`"GuaranteedUpdate etcd3" key:`+key, from), " "+step("Txn call completed", from, to)+"]")
}

func (s *scenario) zap(log string, ts float64, rest string) {
	s.write(log, `{"level":"info","ts":"`+at(ts).Format("2006-01-02T15:04:05.000000Z")+`","caller":"a/b.go:1",`+rest+"}")
}

func (s *scenario) trace(log, operation, detail, firstStep string, from, to float64) {
	s.number++
	s.zap(log, to, fmt.Sprintf(`"msg":"trace[%d] %s","detail":%s,"duration":"%v","start":"%s","steps":["'%s'  (duration: %v)"]`,
		s.number, operation, converttest.Quote("{"+detail+"}"), span(from, to), at(from).Format("2006-01-02T15:04:05.000000Z"), firstStep, span(from, to-0.1)))
}

func (s *scenario) read(log, key, end string, from, to float64) {
	s.trace(log, "range", "range_begin:"+key+"; range_end:"+end+"; response_count:1; response_revision:9; ",
		"agreement among raft nodes before linearized reading", from, to)
}

func put(key string, compared int) string {
	return fmt.Sprintf(`compare:<target:MOD key:%q mod_revision:%d > success:<request_put:<key:%[1]q value_size:9 >>`, key, compared)
}

// txn writes a transaction that made a revision, and its call unless request is empty.
func (s *scenario) txn(log, request string, revision int, from, to float64) {
	s.trace(log, "transaction", fmt.Sprintf("read_only:false; response_revision:%d; number_of_response:1; ", revision), "process raft request", from, to)
	if request != "" {
		s.zap(log, to+0.1, fmt.Sprintf(`"msg":"request stats","start time":"%s","time spent":"%v","response type":"/etcdserverpb.KV/Txn","response size":38,"request content":%s`,
			at(from-0.03).Format("2006-01-02T15:04:05.000000Z"), span(from-0.03, to+0.05), converttest.Quote(request)))
	}
}

func parse(t *testing.T, name, log string) []*tree.Trace {
	t.Helper()
	traces, _ := converttest.Convert(t, log, converter.Config{File: name})
	return traces
}

func (s *scenario) join(t *testing.T, cfg converter.JoinConfig) ([]*tree.Trace, converter.JoinReport) {
	t.Helper()
	var logs [][]*tree.Trace
	for name, log := range s.logs {
		logs = append(logs, parse(t, name, log))
	}
	return converttest.JoinAll(cfg, logs...)
}

// relations returns each parent and link as "child > Trace/span by evidence"
// or "from ~reason~ to", naming traces by their numbers.
func relations(t *testing.T, requests []*tree.Trace) []string {
	t.Helper()
	names, traceIDs := map[tree.SpanID]string{}, map[tree.SpanID]tree.TraceID{}
	for _, request := range requests {
		for trace := range request.All() {
			for s := range trace.Root.All() {
				names[s.ID], traceIDs[s.ID] = trace.Main().Number+"/"+s.Operation, trace.ID
			}
		}
	}
	var all []string
	for _, request := range requests {
		for trace := range request.All() {
			if trace != request {
				all = append(all, fmt.Sprintf("%s > %s by %s", trace.Main().Number, names[trace.Parent], trace.Evidence))
				if trace.ID != traceIDs[trace.Parent] {
					t.Errorf("%s has another trace ID than its parent", trace.Main().Number)
				}
			}
			for s := range trace.Root.All() {
				for _, link := range s.Links {
					all = append(all, fmt.Sprintf("%s ~%s~ %s", trace.Main().Number, link.Reason, names[link.Span]))
					if link.Trace != traceIDs[link.Span] {
						t.Errorf("a link to %s has the wrong trace ID", names[link.Span])
					}
				}
			}
		}
	}
	slices.Sort(all)
	return all
}

func TestJoin(t *testing.T) {
	const pod, response = "/api/v1/namespaces/shop/pods/a", "About to write a response"
	for name, c := range map[string]struct {
		build func(*scenario)
		want  []string
	}{
		"a read, with a custom prefix": {func(s *scenario) {
			s.get("api", pod, 0, 900)
			s.read("etcd", "/my/cluster/pods/shop/a", "", 1, 899)
			s.read("etcd", "/my/cluster/pods/shop/aa", "", 1, 899)
		}, []string{"2 > 1/" + response + " by key+time"}},
		"renamed and custom resources": {func(s *scenario) {
			s.get("api", "/api/v1/nodes/n/status", 0, 900)
			s.get("api", "/apis/example.com/v1/namespaces/shop/widgets/w", 0, 900)
			s.read("etcd", "/registry/minions/n", "", 1, 899)
			s.read("etcd", "/registry/example.com/widgets/shop/w", "", 1, 899)
		}, []string{"3 > 1/" + response + " by key+time", "4 > 2/" + response + " by key+time"}},
		"two requests fit equally": {func(s *scenario) {
			s.get("api", pod, 0, 900)
			s.get("api", pod, 0.2, 900.2)
			s.read("etcd", "/registry/pods/shop/a", "", 1, 899)
		}, []string{"3 ~candidate~ 1/" + response, "3 ~candidate~ 2/" + response}},
		"one call has one cause": {func(s *scenario) {
			s.get("api", pod, 0, 900)
			s.read("etcd", "/registry/pods/shop/a", "", 1, 899)
			s.read("etcd", "/registry/pods/shop/a", "", 600, 899)
		}, []string{"2 > 1/" + response + " by key+time"}},
		"etcd stood still": {func(s *scenario) {
			s.get("api", pod, 0, 1900)
			s.read("etcd", "/registry/pods/shop/a", "", 1300, 1899)
		}, []string{"2 > 1/" + response + " by key+time"}},
		"etcd outlasted the request": {func(s *scenario) {
			s.get("api", pod, 0, 900)
			s.read("etcd", "/registry/pods/shop/a", "", 1, 1500)
		}, nil},
		"the pages of a list": {func(s *scenario) {
			s.block("api", `"List" url:/api/v1/pods`, 0, 900, nested(`"List(recursive=true) etcd3" key:/pods,limit:500,continue:`, 0)+"]")
			s.read("etcd", "/registry/pods/", "/registry/pods0", 1, 400)
			s.read("etcd", "/registry/pods/shop/a\x00", "/registry/pods0", 420, 890)
			s.read("etcd", "/registry/pods/shop/", "/registry/pods/shop0", 2, 400)
		}, []string{"2 > 1/List(recursive=true) etcd3 by key+time", "3 > 1/List(recursive=true) etcd3 by key+time"}},
		"a retry, the second with no key": {func(s *scenario) {
			s.block("api", `"Patch" url:`+pod, 0, 700, nested(`"GuaranteedUpdate etcd3" key:/pods/shop/a`, 0),
				" "+step("Txn call completed", 0, 500), " "+step("Txn call completed", 502, 700)+"]")
			s.trace("etcd", "transaction", "read_only:false; number_of_response:1; response_revision:8; ", "process raft request", 1, 499)
			s.txn("etcd", "", 9, 503, 699)
		}, []string{"2 > 1/Txn call completed by op+time", "3 > 1/Txn call completed by op+time"}},
		"a later write names the revision": {func(s *scenario) {
			s.update("/nodes/a", 0, 600)
			s.update("/nodes/b", 0, 600)
			s.txn("etcd", "", 7, 400, 599)
			s.txn("etcd", put("/registry/nodes/b", 7), 20, 5000, 5400)
		}, []string{"3 > 2/Txn call completed by key+time+revision"}},
		"two apiservers and two members": {func(s *scenario) {
			s.get("api1", pod, 0, 900)
			s.get("api2", pod, 200, 905)
			s.read("etcd1", "/registry/pods/shop/a", "", 201, 904)
			s.read("etcd2", "/registry/pods/shop/a", "", 1, 899)
		}, []string{"3 > 2/" + response + " by key+time", "4 > 1/" + response + " by key+time"}},
		"blocks of one audit-id": {func(s *scenario) {
			s.block("api", `"GuaranteedUpdate etcd3" audit-id:x,key:/pods/shop/a`, 1, 899, step("Txn call finished", 1, 899))
			s.block("api", `"Update" url:`+pod+`,audit-id:x`, 0, 900, step("Write to database call finished", 0, 900))
			s.txn("etcd", put("/registry/pods/shop/a", 3), 9, 2, 898)
		}, []string{"1 > 2/Write to database call finished by audit-id", "3 > 1/Txn call finished by key+time"}},
		"a block of the watch cache with no audit-id": {func(s *scenario) {
			s.block("api", `"cacher list" type:*garden.PlantPot`, 1, 899, step("watchCache fresh enough", 1, 899))
			s.block("api", `"cacher list" type:*core.Secret`, 1, 899)
			s.block("api", `"List" url:/apis/garden.example.org/v1/plantpots`, 0, 900, step("Listing from storage done", 0, 900))
		}, []string{"1 > 3/Listing from storage done by type+time"}},
		"a storage block with no audit-id": {func(s *scenario) {
			s.block("api", `"GuaranteedUpdate etcd3" type:*core.Pod`, 1, 899, step("Transaction committed", 1, 899))
			s.block("api", `"GuaranteedUpdate etcd3" type:*core.Secret`, 1, 899)
			s.block("api", `"Update" url:`+pod, 0, 900, step("Object stored in database", 0, 900))
			s.txn("etcd", put("/registry/pods/shop/a", 3), 9, 2, 898)
		}, []string{"1 > 3/Object stored in database by type+time", "4 > 1/Transaction committed by key+time"}},
		"a read and its loop": {func(s *scenario) {
			s.trace("etcd", "linearizableReadLoop", "", "read index received", 700, 1201)
			s.read("etcd", "/a", "", 700, 1202)
			s.txn("etcd", "", 9, 500, 1201)
		}, []string{"2 ~read-loop~ 1/linearizableReadLoop"}},
		"a write applied on another member": {func(s *scenario) {
			s.update("/nodes/a", 0, 600)
			s.txn("etcd1", put("/registry/nodes/a", 3), 9, 1, 599)
			s.zap("etcd2", 598, `"msg":"apply request took too long","took":"300ms","prefix":"","request":`+
				converttest.Quote("header:<ID:1 > txn:<"+put("/registry/nodes/a", 3)+">"))
		}, []string{" ~origin~ 2/transaction", "2 > 1/Txn call completed by key+time"}},
	} {
		t.Run(name, func(t *testing.T) {
			var s scenario
			c.build(&s)
			requests, _ := s.join(t, converter.JoinConfig{})
			if got := relations(t, requests); !slices.Equal(got, c.want) {
				t.Errorf("got  %q\nwant %q", got, c.want)
			}
			for _, request := range requests {
				for _, trace := range request.Joined {
					converttest.CheckInside(t, trace.Root, converttest.SpanByID(request, trace.Parent))
				}
			}
			requests, _ = s.join(t, converter.JoinConfig{Off: true})
			if relations(t, requests) != nil {
				t.Errorf("with the join off: %q", relations(t, requests))
			}
		})
	}
}

func TestClockOffset(t *testing.T) {
	var s scenario
	const offset = 250
	for i := range 5 {
		from := float64(i) * 2000
		s.get("api", fmt.Sprint("/api/v1/nodes/n", i), from, from+600+float64(i)*50)
		s.read("etcd", fmt.Sprint("/registry/minions/n", i), "", from+offset+1, from+offset+599+float64(i)*50)
	}
	for align, want := range map[bool]time.Duration{false: 251 * time.Millisecond, true: time.Millisecond} {
		requests, report := s.join(t, converter.JoinConfig{AlignClocks: align})
		if report.Joined != 5 || len(report.Offsets) != 1 || report.Offsets[0].Offset.Round(time.Millisecond) != offset*time.Millisecond {
			t.Fatalf("report %+v", report)
		}
		child := requests[0].Joined[0]
		if got := child.Root.Start.UTC().Sub(at(0)).Round(time.Millisecond); got != want || (child.Aligned != 0) != align {
			t.Errorf("align %v: the first read starts at %v, moved by %v", align, got, child.Aligned)
		}
	}
}

func TestEtcdNarrowsANestedEnd(t *testing.T) {
	var s scenario
	s.block("api", `"Get" url:/api/v1/nodes/n`, 0, 3000, nested(`"cacher.Get" key:/minions/n`, 0)+"]")
	s.read("etcd", "/registry/minions/n", "", 1, 2995)
	requests, _ := s.join(t, converter.JoinConfig{})
	if got := requests[0].Root.Children[0].Uncertainty(); got > 7*time.Millisecond {
		t.Errorf("uncertainty %v, though etcd answered 5 ms before the request ended", got)
	}
}

func TestReusedAuditID(t *testing.T) {
	const id = "17b40895-e315-4c6f-8a81-8fef1e32d9a8"
	var s scenario
	for _, from := range []float64{0, 1000, 3_600_000} {
		s.get("api", "/api/v1/nodes/n,audit-id:"+id, from, from+600)
	}
	for _, off := range []bool{false, true} {
		r, _ := s.join(t, converter.JoinConfig{Off: off})
		if r[0].ID.String() != strings.ReplaceAll(id, "-", "") || r[1].ID != r[0].ID || r[2].ID == r[0].ID {
			t.Errorf("trace IDs %v, %v and %v", r[0].ID, r[1].ID, r[2].ID)
		}
	}
}

func TestTheFullerCopyIsKept(t *testing.T) {
	var s scenario
	s.update("/nodes/a", 0, 600)
	s.txn("etcd", put("/registry/nodes/a", 3), 9, 1, 599)
	cut := func(log string) []*tree.Trace { return parse(t, "cut", strings.SplitAfter(s.logs[log], "\n")[0]) }
	whole := parse(t, "whole", s.logs["api"]+s.logs["etcd"])
	want, told := converttest.Describe(whole), 0
	cfg := converter.JoinConfig{Off: true, Duplicate: func(*tree.Trace) { told++ }}
	requests, report := converttest.JoinAll(cfg, cut("api"), cut("etcd"), whole, cut("etcd"))
	if diff := converttest.Difference(converttest.Describe(requests), want); diff != "" || report.Duplicates != 3 || told != 3 {
		t.Errorf("%d duplicates, told of %d:\n%s", report.Duplicates, told, diff)
	}
}

func TestJoinerHoldsAWindow(t *testing.T) {
	emitted := 0
	j := converter.NewJoiner(converter.JoinConfig{Wait: 8 * time.Second}, func(*tree.Trace) { emitted++ })
	add := func(i int, ms float64) {
		end := tree.Time{At: at(ms).UnixNano()}
		j.Add(&tree.Trace{Emitter: tree.Etcd, Root: &tree.Span{ID: tree.SpanID{1, byte(i), byte(i >> 8), byte(i >> 16)}, Start: end, End: end}})
	}
	for i := range 100 {
		add(i, float64(i)*1000)
	}
	if j.Held() != 11 {
		t.Errorf("%d traces a second apart are held, want those of 8 s and a quarter more", j.Held())
	}
	j.Advance(at(200_000))
	if j.Held() != 0 || emitted != 100 {
		t.Errorf("after the wait %d are held and %d emitted", j.Held(), emitted)
	}
	const flood = 100_000
	for i := range flood {
		add(101+i, 200_000+float64(i)/100)
		if i == 100 {
			add(100, 0)
		}
	}
	if r := j.Report(); j.Held() > 20_000 || r.Early != flood-j.Held() || r.Late != 1 {
		t.Errorf("%d are held in a flood; report %+v", j.Held(), r)
	}
}

func TestAnyWaitLosesNothing(t *testing.T) {
	logs := func() (all []*tree.Trace) {
		for _, name := range []string{"apiserver", "etcd"} {
			all = append(all, parse(t, name, string(converttest.ReadFile(t, "../../../testdata/paired/"+name+".log.gz")))...)
		}
		// The estimated end of the storage block is just after its handler's, and a read comes between.
		var s scenario
		s.block("api", `"GuaranteedUpdate etcd3" audit-id:x,key:/a`, 1, 900.5)
		s.block("api", `"Update" url:/api/v1/nodes/a,audit-id:x`, 0.9, 900.2)
		s.read("api", "/b", "", 700, 900.3)
		return append(all, parse(t, "api", s.logs["api"])...)
	}
	for _, wait := range []time.Duration{1, time.Millisecond, time.Second, time.Hour} {
		traces, count := logs(), 0
		j := converter.NewJoiner(converter.JoinConfig{Wait: wait}, func(request *tree.Trace) { count += 1 + len(request.Joined) })
		for _, trace := range traces { // out of order, too
			j.Add(trace)
		}
		j.Flush()
		if count != len(traces) {
			t.Errorf("wait %v: %d traces of %d came out", wait, count, len(traces))
		}
	}
}
