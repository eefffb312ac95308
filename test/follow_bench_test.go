//go:build integration && linux

package test

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/log2span/log2span/tools/dev/child"
	"github.com/log2span/log2span/tools/dev/logtest"
	"github.com/log2span/log2span/tools/dev/otlptest"
)

// Each of these runs once, whatever b.N is: "make bench-follow".

// A sidecar is the built program following a node's two logs.
type sidecar struct {
	*child.Process
	b               *testing.B
	receiver        *otlptest.Receiver
	etcd, apiserver *logtest.Log
	dir, url        string
	written         int // etcd traces, of two spans each
}

func newSidecar(b *testing.B) *sidecar {
	s := &sidecar{b: b, receiver: otlptest.Start(b, otlptest.Config{}), dir: b.TempDir(), url: "http://" + freeAddrs(b, 1)[0]}
	s.etcd, s.apiserver = logtest.New(b, logtest.PodPath(s.dir, "etcd", 0)), logtest.New(b, logtest.PodPath(s.dir, "kube-apiserver", 0))
	// A node's other pods, which every scan looks through.
	for i := range 30 {
		logtest.New(b, logtest.PodPath(s.dir, fmt.Sprint("other", i), 0))
	}
	b.ReportMetric(0, "ns/op")
	return s
}

func (s *sidecar) start(flags ...string) *sidecar {
	s.Process = startFollow(s.b, filepath.Join(s.dir, "messages"), slices.Concat(s.receiver.Flags(), flags, []string{
		s.dir + "/pods/kube-system_etcd-*/etcd/*.log", s.dir + "/pods/kube-system_kube-apiserver-*/kube-apiserver/*.log",
		"--state", s.dir + "/state", "--listen", strings.TrimPrefix(s.url, "http://"),
	})...)
	eventually(s.b, "it serves", func() bool {
		_, err := get(s.b, s.url+"/readyz")
		return err == nil
	})
	return s
}

// write adds n traces to etcd's log, which end a step apart from a time on.
func (s *sidecar) write(n int, from time.Time, step time.Duration) (bytes int) {
	var text strings.Builder
	for i := range n {
		s.written++
		at := from.Add(time.Duration(i) * step)
		text.WriteString(logtest.CRI(at, strings.TrimSuffix(logtest.EtcdTrace(s.written, at), "\n"), 16<<10)[0])
	}
	s.etcd.Write(text.String())
	return text.Len()
}

func (s *sidecar) metric(name string) float64 {
	page, err := get(s.b, s.url+"/metrics")
	if err != nil {
		s.b.Fatal(err, s.Err())
	}
	return s.number(page, `(?m)^`+name+` (\S+)$`)
}

func (s *sidecar) number(text []byte, pattern string) float64 {
	found := regexp.MustCompile(pattern).FindSubmatch(text)
	if found == nil {
		s.b.Fatalf("no %s in:\n%s", pattern, text)
	}
	value, err := strconv.ParseFloat(string(found[1]), 64)
	if err != nil {
		s.b.Fatal(err)
	}
	return value
}

func (s *sidecar) awaitSpans(n int) {
	eventually(s.b, "every span has come", func() bool {
		time.Sleep(200 * time.Millisecond)
		return s.metric("log2span_spans_delivered_total") >= float64(n)
	})
}

func (s *sidecar) megabytes(field string) float64 {
	return s.number(readFile(s.b, fmt.Sprintf("/proc/%d/status", s.PID())), field+`:\s*(\d+)`) * 1024 / 1e6
}

// cpu returns the time that its threads have run, which unlike the process's own figure is not rounded to ticks.
func (s *sidecar) cpu() (total time.Duration) {
	threads, _ := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/schedstat", s.PID()))
	for _, path := range threads {
		total += time.Duration(s.number(readFile(s.b, path), `^(\d+)`))
	}
	if total == 0 {
		s.b.Fatal("this kernel gives no schedstat")
	}
	return total
}

// footprint reports what must not grow.
func (s *sidecar) footprint(when string) {
	fds, err := os.ReadDir(fmt.Sprintf("/proc/%d/fd", s.PID()))
	if err != nil {
		s.b.Fatal(err)
	}
	s.b.ReportMetric(s.megabytes("VmRSS"), "RSS-MB@"+when)
	s.b.ReportMetric(float64(len(fds)), "fds@"+when)
	s.b.ReportMetric(float64(len(readFile(s.b, s.dir+"/state/state.json"))), "state-B@"+when)
}

// From the write of a line to its request at the receiver, with a rotation every 100 lines.
func BenchmarkFollowLatency(b *testing.B) {
	s, random := newSidecar(b).start("--no-join"), rand.New(rand.NewPCG(1, 1))
	var written []time.Time
	for i := range 1000 {
		time.Sleep(time.Duration(random.Int64N(int64(40 * time.Millisecond))))
		if i%100 == 99 {
			s.etcd.Rotate()
		}
		written = append(written, time.Now())
		s.write(1, time.Now(), 0)
	}
	s.awaitSpans(2 * s.written)
	var delays []float64
	spans := s.receiver.Spans()
	for _, request := range s.receiver.Requests() {
		for _, span := range spans[:request.Spans] {
			if n, err := strconv.Atoi(span.Attr("log2span.id")); err == nil {
				delays = append(delays, request.At.Sub(written[n-1]).Seconds()*1000)
			}
		}
		spans = spans[request.Spans:]
	}
	slices.Sort(delays)
	if len(delays) != len(written) {
		b.Fatalf("%d traces came of %d", len(delays), len(written))
	}
	b.ReportMetric(delays[499], "p50-ms")
	b.ReportMetric(delays[989], "p99-ms")
	b.ReportMetric(delays[999], "max-ms")
}

// From the write of a line until Jaeger's query API gives its span.
func BenchmarkFollowToJaeger(b *testing.B) {
	const traces = 100
	for _, flag := range []string{"--no-join", "--join-wait=10s", "--join-wait=65s"} {
		b.Run(flag, func(b *testing.B) {
			server, random := startJaeger(b), rand.New(rand.NewPCG(1, 1))
			s := newSidecar(b).start("--endpoint", server.OTLPGRPC, flag)
			var written []time.Time
			delays := map[int]float64{}
			for began := time.Now(); len(delays) < traces; time.Sleep(10 * time.Millisecond) {
				if len(written) < traces && random.IntN(10) == 0 {
					written = append(written, time.Now())
					s.write(1, time.Now(), 0)
				}
				found, err := server.Search(b.Context(), "etcd", began.Add(-time.Minute), time.Now(), traces)
				if time.Since(began) > 5*time.Minute {
					b.Fatalf("%d traces came: %v", len(delays), err)
				}
				now := time.Now()
				for _, span := range otlptest.ParseJSON(b, found) {
					if n, err := strconv.Atoi(span.Attr("log2span.id")); err == nil && delays[n] == 0 {
						delays[n] = now.Sub(written[n-1]).Seconds()
					}
				}
			}
			sorted := slices.Sorted(maps.Values(delays))
			b.ReportMetric(sorted[traces/2], "p50-s")
			b.ReportMetric(sorted[traces-1], "max-s")
		})
	}
}

// Silent logs, once a recorded pair has been joined and delivered and the metrics have been scraped.
func BenchmarkFollowIdle(b *testing.B) {
	const period = 30 * time.Second
	s, logs := newSidecar(b), inCRI(pairedLogs(b, pairedSets[0]))
	s.etcd.Write(logs["etcd"])
	s.apiserver.Write(logs["kube-apiserver"])
	s.start("--join-wait=5s").awaitSpans(len(convert(b, s.dir+"/pods")))
	before := s.cpu()
	time.Sleep(period)
	b.ReportMetric(100*float64(s.cpu()-before)/float64(period), "%core")
	b.ReportMetric(s.megabytes("VmRSS"), "RSS-MB")
	b.ReportMetric(s.megabytes("RssAnon"), "of-which-anon-MB")
}

// Each file has ten traces and stands for ten seconds, so the join's window is always full.
func BenchmarkFollowRotations(b *testing.B) {
	s, at := newSidecar(b).start("--join-wait=5s"), time.Now().Add(-24*time.Hour)
	s.etcd.Keep = 4
	bytes := 0
	for i := 1; i <= 1000; i++ {
		bytes += s.write(10, at.Add(time.Duration(i)*10*time.Second), time.Second)
		s.etcd.Rotate()
		if i%3 == 0 {
			// Any faster, and files would be deleted unread.
			eventually(b, "it has read on", func() bool { return s.metric("log2span_read_bytes_total") >= float64(bytes) })
		}
		if i == 300 || i == 600 || i == 1000 {
			s.footprint(strconv.Itoa(i))
		}
	}
	s.awaitSpans(2 * s.written)
	if got, gaps := len(s.receiver.Spans()), s.metric("log2span_gaps_total"); got != 2*s.written || gaps > 0 {
		b.Errorf("%d spans of %d, and %v gaps", got, 2*s.written, gaps)
	}
}

// Three minutes of 2,000 traces and one rotation a second, with nobody listening; then SIGTERM.
func BenchmarkFollowReceiverDown(b *testing.B) {
	s := newSidecar(b).start("--no-join")
	s.etcd.Keep = 4
	s.receiver.Stop()
	bytes := 0
	for i := 1; i <= 180; i++ {
		bytes += s.write(2000, time.Now(), 500*time.Microsecond)
		time.Sleep(time.Second)
		s.etcd.Rotate()
		if i%60 == 0 {
			s.footprint(fmt.Sprint(i, "s"))
		}
	}
	time.Sleep(time.Second)
	b.ReportMetric(float64(bytes)/1e6, "written-MB")
	b.ReportMetric(s.metric("log2span_lost_bytes_total")/1e6, "reported-lost-MB")
	b.ReportMetric(s.metric("log2span_lag_bytes")/1e6, "lag-MB")
	began := time.Now()
	if err := syscall.Kill(s.PID(), syscall.SIGTERM); err != nil || !s.EndedCleanly() {
		b.Fatal(err, s.Err())
	}
	b.ReportMetric(time.Since(began).Seconds(), "SIGTERM-s")
}

// A backlog of nothing but traces, 1,000 for each second of the log, with the join on.
func BenchmarkFollowStorm(b *testing.B) {
	s := newSidecar(b)
	bytes := s.write(200_000, time.Now().Add(-time.Hour), time.Millisecond)
	s.etcd.Rotate()
	// It was written a while ago, so its end waits for no partner.
	pieces, _ := filepath.Glob(s.etcd.Path + ".*")
	if err := os.Chtimes(pieces[0], time.Time{}, time.Now().Add(-time.Hour)); err != nil {
		b.Fatal(err)
	}
	s.start().awaitSpans(2 * s.written)
	b.ReportMetric(float64(s.written)/s.cpu().Seconds(), "traces/CPU-s")
	b.ReportMetric(float64(bytes)/1e6/s.cpu().Seconds(), "MB/CPU-s")
	b.ReportMetric(s.megabytes("VmHWM"), "peak-RSS-MB")
}
