package log2spanconnector

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/log2span/log2span/converter"
)

// inYears repeats a log in each of those years, so that it outlasts any wait.
func inYears(lines []string, years ...string) (all []string) {
	for _, year := range years {
		shift := strings.NewReplacer(`"2026-`, `"`+year+"-", " 2026-", " "+year+"-", "-2026 ", "-"+year+" ")
		for _, line := range lines {
			all = append(all, shift.Replace(line))
		}
	}
	return all
}

func longPair(t *testing.T) (apiserver, etcd []string) {
	apiserver, etcd = pair(t)
	return inYears(apiserver, "2027", "2028", "2029"), inYears(etcd, "2027", "2028", "2029")
}

func TestBatchesInAnyOrderGiveTheSameSpans(t *testing.T) {
	apiserver, etcd := longPair(t)
	want := joined(t, apiserver, etcd)
	for seed := range uint64(8) {
		synctest.Test(t, func(t *testing.T) {
			r, random := start(t, nil), rand.New(rand.NewPCG(seed, 0))
			left := [][]string{apiserver, etcd}
			for len(left[0])+len(left[1]) > 0 {
				i := random.IntN(2)
				n := min(len(left[i]), 1+random.IntN(1<<seed))
				r.send("a", fmt.Sprint(i), left[i][:n]...)
				left[i] = left[i][n:]
				time.Sleep(time.Duration(random.IntN(20)) * time.Millisecond)
			}
			r.stop()
			r.has("a", want)
			assert.Equal(t, len(apiserver)+len(etcd), r.metric("records"))
			assert.Equal(t, len(want), r.metric("spans_sent"))
			assert.Positive(t, r.metric("traces_joined"))
			for _, name := range []string{"spans_held", "streams", "clusters", "traces_late", "damaged"} {
				assert.Zero(t, r.metric(name), name)
			}
		})
	}
}

// replay sends a log at its own pace: each trace's lines when it ended, plus delay.
func (r *rig) replay(file string, lines []string, from time.Time, delay time.Duration) {
	log, began, sent := strings.Join(lines, "\n")+"\n", time.Now(), int64(0)
	for trace := range converter.Read(strings.NewReader(log), converter.Config{}) {
		if trace.Origin.End > sent {
			time.Sleep(trace.Root.End.UTC().Sub(from) + delay - time.Since(began))
			assert.NoError(r.t, r.ConsumeLogs(r.t.Context(), logsOf("a", file, strings.Split(log[sent:trace.Origin.End-1], "\n")...)))
			sent = trace.Origin.End
		}
	}
}

func TestLiveLogsGiveTheSameSpans(t *testing.T) {
	apiserver, etcd := pair(t)
	want := joined(t, apiserver, etcd)
	from := time.Unix(0, slices.MinFunc(want, func(a, b row) int { return cmp.Compare(a.end, b.end) }).end)
	for _, delays := range [][2]time.Duration{{0, 0}, {8 * time.Second, 0}, {0, 8 * time.Second}} {
		synctest.Test(t, func(t *testing.T) {
			r := start(t, nil)
			var logs sync.WaitGroup
			logs.Go(func() { r.replay("apiserver.log", apiserver, from, delays[0]) })
			logs.Go(func() { r.replay("etcd.log", etcd, from, delays[1]) })
			logs.Wait()
			time.Sleep(90 * time.Second)
			r.has("a", want)
		})
	}
}

func TestALaggingStreamIsWaitedForWhileItCatchesUp(t *testing.T) {
	apiserver, etcd := longPair(t)
	apiserver = slices.DeleteFunc(apiserver, func(line string) bool { return !strings.Contains(line, "Trace[") })
	synctest.Test(t, func(t *testing.T) {
		r, began := start(t, nil), time.Now()
		r.send("a", "etcd.log", etcd...)
		time.Sleep(3 * time.Second)
		for lines := range slices.Chunk(apiserver, len(apiserver)/30) {
			r.send("a", "apiserver.log", lines...)
			time.Sleep(time.Second)
		}
		require.Greater(t, time.Since(began), 30*time.Second, "several times max_lag")
		r.stop()
		r.has("a", joined(t, apiserver, etcd))
	})
}

func TestAStreamBeyondMaxLagLosesJoinsButNoSpans(t *testing.T) {
	apiserver, etcd := longPair(t)
	synctest.Test(t, func(t *testing.T) {
		r := start(t, nil)
		r.send("a", "etcd.log", etcd...)
		time.Sleep(30 * time.Second)
		r.send("a", "apiserver.log", apiserver...)
		r.stop()
		want := joined(t, apiserver, etcd)
		assert.Len(t, r.rows("a"), len(want))
		assert.Less(t, joins(r.rows("a")), joins(want))
		assert.Positive(t, r.metric("traces_late"))
	})
}

func TestAStreamThatNeverCatchesUpHoldsNoOtherForGood(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := start(t, nil)
		r.send("a", "ahead.log", inYears(block, "2027")...)
		for i := range 400 {
			r.send("a", "behind.log", strings.ReplaceAll(strings.Join(block, "\n"), "06:52:00", fmt.Sprintf("07:%02d:%02d", i/60, i%60)))
			time.Sleep(time.Second)
		}
		assert.Subset(t, r.rows("a"), expected(t, converter.JoinConfig{}, inYears(block, "2027")))
	})
}

func TestIdleLogsAreSentAndThenForgotten(t *testing.T) {
	apiserver, etcd := pair(t)
	synctest.Test(t, func(t *testing.T) {
		r := start(t, nil)
		// The second round goes back in time, as a backfill does.
		for _, year := range []string{"2028", "2027"} {
			r.sink.Reset()
			r.send("a", "apiserver.log", inYears(apiserver, year)...)
			r.send("a", "etcd.log", inYears(etcd, year)...)
			time.Sleep(9 * time.Second)
			want := joined(t, inYears(apiserver, year), inYears(etcd, year))
			assert.Equal(t, len(want), r.metric("spans_held"))
			time.Sleep(81 * time.Second) // the 90 s that the manual gives
			r.has("a", want)
		}
		assert.Equal(t, 2, r.metric("streams"))
		time.Sleep(time.Hour)
		assert.Zero(t, r.metric("streams")+r.metric("clusters")+r.metric("spans_held"))
	})
}

func TestJoinsStayWithinACluster(t *testing.T) {
	apiserver, etcd := pair(t)
	r := start(t, nil)
	var senders sync.WaitGroup
	for _, log := range []struct {
		cluster, file string
		lines         []string
	}{
		{"both", "apiserver.log", apiserver}, {"both", "etcd.log", etcd},
		{"twin", "apiserver.log", apiserver}, {"twin", "etcd.log", etcd},
		{"apiserver only", "apiserver.log", apiserver}, {"etcd only", "etcd.log", etcd},
		{"", "apiserver.log", apiserver}, {"", "etcd.log", etcd},
	} {
		senders.Go(func() {
			for lines := range slices.Chunk(log.lines, 7) {
				assert.NoError(t, r.ConsumeLogs(t.Context(), logsOf(log.cluster, log.file, lines...)))
			}
		})
	}
	senders.Wait()
	r.stop()
	r.has("both", joined(t, apiserver, etcd))
	r.has("twin", joined(t, apiserver, etcd))
	r.has("apiserver only", expected(t, converter.JoinConfig{}, apiserver))
	r.has("etcd only", expected(t, converter.JoinConfig{}, etcd))
	r.has("", expected(t, converter.JoinConfig{Off: true}, apiserver, etcd))
	assert.Equal(t, len(apiserver)+len(etcd), r.metric("records_without_cluster"))
	assert.Equal(t, 1, r.logs.FilterMessageSnippet("without the cluster attribute").Len())
}

func TestJoinSettings(t *testing.T) {
	apiserver, etcd := pair(t)
	for name, test := range map[string]struct {
		cluster string
		change  func(*Config)
		like    converter.JoinConfig
	}{
		"one cluster": {"", func(c *Config) { c.ClusterAttribute = "" }, converter.JoinConfig{}},
		"no join":     {"a", func(c *Config) { c.Join = false }, converter.JoinConfig{Off: true}},
		"short wait":  {"a", func(c *Config) { c.JoinWait = time.Microsecond }, converter.JoinConfig{Wait: time.Microsecond}},
	} {
		t.Run(name, func(t *testing.T) {
			r := start(t, test.change)
			r.send(test.cluster, "apiserver.log", apiserver...)
			r.send(test.cluster, "etcd.log", etcd...)
			r.stop()
			r.has(test.cluster, expected(t, test.like, apiserver, etcd))
		})
	}
}

func TestALogSentTwiceGivesEachSpanOnce(t *testing.T) {
	r := start(t, nil)
	r.send("a", "apiserver.log", block...)
	r.send("a", "copy.log", block...)
	r.stop()
	r.has("a", expected(t, converter.JoinConfig{}, block))
	assert.Equal(t, 1, r.metric("traces_duplicate"))
	assert.Zero(t, r.metric("spans_held"))
}

func TestAStormIsBoundedAndSparesOtherClusters(t *testing.T) {
	apiserver, etcd := pair(t)
	want := joined(t, apiserver, etcd)
	storm := inYears(etcd, strings.Fields("2027 2028 2029 2030 2031 2032 2033 2034 2035 2036 2037 2038")...)
	synctest.Test(t, func(t *testing.T) {
		limit := 2 * len(want)
		r := start(t, func(c *Config) { c.MaxHeldSpans = limit })
		r.send("calm", "etcd.log", etcd...)
		for lines := range slices.Chunk(storm, 50) {
			r.send("storm", "etcd.log", lines...)
			r.send("storm", "etcd.log") // sends what the last call let go
			require.LessOrEqual(t, r.metric("spans_held"), limit)
		}
		r.send("calm", "apiserver.log", apiserver...)
		time.Sleep(8 * time.Second)
		require.LessOrEqual(t, r.metric("spans_held"), limit)
		r.stop()
		r.has("calm", want)
		assert.Len(t, r.rows("storm"), len(expected(t, converter.JoinConfig{}, storm)))
		assert.Positive(t, r.metric("traces_early"))
	})
}

func TestTheQuietestClusterMakesRoom(t *testing.T) {
	r := start(t, func(c *Config) { c.MaxClusters = 2 })
	for _, cluster := range []string{"a", "b", "a", "c", "a"} {
		r.send(cluster, "apiserver.log", block...)
	}
	r.has("b", expected(t, converter.JoinConfig{}, block))
	assert.Empty(t, r.rows("a"))
	assert.Equal(t, 2, r.metric("clusters"))
	assert.Equal(t, 1, r.metric("evictions"))
}
