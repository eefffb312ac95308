package log2spanconnector

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/component/componenttest"
	"go.opentelemetry.io/collector/config/configopaque"
	"go.opentelemetry.io/collector/consumer/consumererror"
	"go.opentelemetry.io/collector/pdata/plog"

	"github.com/log2span/log2span/converter"
)

// numbered returns lines[from:to] as file_log sends them with include_file_record_number.
func numbered(file string, lines []string, from, to int) plog.Logs {
	return eachRecord(logsOf("a", file, lines[from:to]...), func(record plog.LogRecord) {
		from++
		record.Attributes().PutInt("log.file.record_number", int64(from))
	})
}

// printTimes returns about when each line of a log was printed: when the next trace to be whole ended.
func printTimes(lines []string) []int64 {
	log, times := strings.Join(lines, "\n")+"\n", make([]int64, len(lines))
	for trace := range converter.Read(strings.NewReader(log), converter.Config{}) {
		if trace != nil && !trace.Root.Incomplete {
			times[strings.Count(log[:trace.Origin.End], "\n")-1] = trace.Root.End.At
		}
	}
	next := slices.Max(times)
	for i := range slices.Backward(times) {
		next = min(next, cmp.Or(times[i], next))
		times[i] = next
	}
	return times
}

// A sender stands for file_log: after a crash it goes back to the last position that it saved.
type sender struct {
	file        string
	lines       []string
	times       []int64
	sent, saved int
}

// sendUntil sends, in small batches, the lines printed by that time. It stops at a refusal.
func (s *sender) sendUntil(r *rig, at int64, random *rand.Rand) {
	due, _ := slices.BinarySearch(s.times, at)
	for s.sent < due {
		to := min(due, s.sent+1+random.IntN(20))
		if r.ConsumeLogs(r.t.Context(), numbered(s.file, s.lines, s.sent, to)) != nil {
			return
		}
		s.sent = to
	}
}

// The recording is played at its own pace with a short wait, so that the connector
// also crashes with the beginning of the logs gone from its storage.
func TestCrashesAndRestartsChangeNoSpan(t *testing.T) {
	logs := logSet{}
	for _, log := range []string{"1/etcd", "2/etcd", "3/etcd", "1/apiserver", "2/apiserver", "1/audit", "2/audit"} {
		logs["cp-"+log+".log"] = linesOf(t, "ha/k8s-1.30-v3/cp-"+log)
	}
	apiserver, etcd := longPair(t)
	shortWait := func(c *Config) { c.JoinWait = 12 * time.Second }
	for name, logs := range map[string]logSet{"three nodes": logs, "three years": {"kube-apiserver.log": apiserver, "etcd.log": etcd}} {
		cfg := defaultConfig().(*Config)
		shortWait(cfg)
		want := throughBatch(t, logs.write(t), cfg)
		require.NotZero(t, joins(want))
		var senders []sender
		var times []int64
		for _, file := range slices.Sorted(maps.Keys(logs)) {
			senders = append(senders, sender{file: file, lines: logs[file], times: printTimes(logs[file])})
			times = append(times, senders[len(senders)-1].times...)
		}
		slices.Sort(times)
		for seed := range uint64(2) {
			t.Run(fmt.Sprint(name, "/", seed), func(t *testing.T) {
				synctest.Test(t, func(t *testing.T) { playWithCrashes(t, seed, slices.Clone(senders), times, shortWait, want) })
			})
		}
	}
}

func playWithCrashes(t *testing.T, seed uint64, senders []sender, times []int64, change func(*Config), want []row) {
	random, d := rand.New(rand.NewPCG(seed, 0)), newDisk()
	r := startOn(t, d, change)
	var got []row
	crashes, trimmed := 0, 0
	second := func(at int64) {
		for i := range senders {
			senders[i].sendUntil(r, at, random)
			if random.IntN(3) == 0 {
				senders[i].saved = senders[i].sent
			}
		}
		time.Sleep(time.Second)
		synctest.Wait()
		switch random.IntN(16) {
		case 0:
			r.failWith(down)
			return
		case 1, 2:
			r.failWith(nil)
			return
		case 3:
			r.stop()
		case 4:
			d = r.crash(d)
			for i := range senders {
				senders[i].sent = senders[i].saved
			}
		default:
			return
		}
		assert.Zero(t, r.metric("damaged")+r.metric("spans_dropped"))
		var head walHead
		require.NoError(t, (&store{client: d}).readJSON(t.Context(), headKey(0), &head))
		got, crashes, trimmed = append(got, r.rows("a")...), crashes+1, trimmed+int(min(head.First, 1))
		r = startOn(t, d, change)
	}
	// A silence is cut to a minute, and so is the time after the last line.
	for next := 0; next < len(times); {
		at := times[next]
		for last := at; at < last+int64(time.Minute); at += int64(time.Second) {
			second(at)
			next, _ = slices.BinarySearch(times, at)
			last = max(last, times[max(0, next-1)])
		}
	}
	for range 150 {
		second(times[len(times)-1] + 1)
	}
	r.failWith(nil)
	time.Sleep(2 * time.Minute)
	got = sorted(append(got, r.rows("a")...))
	require.Len(t, got, len(want))
	for i := range want {
		require.Equal(t, want[i], got[i])
	}
	assert.Greater(t, crashes, 10)
	assert.Positive(t, trimmed)
}

func TestSpansThatWereOnTheirWayComeAgainAsTheyWere(t *testing.T) {
	apiserver, etcd := pair(t)
	synctest.Test(t, func(t *testing.T) {
		d := newDisk()
		r := startOn(t, d, nil)
		left := make(chan *disk, 1)
		r.failWith(func(context.Context) error {
			select {
			case left <- d.snapshot():
			default:
			}
			return nil
		})
		r.send("a", "etcd.log", etcd...)
		time.Sleep(2 * time.Minute)
		alone := r.rows("a")

		// Its parents come too late, though a replay that decided again would find them.
		r = startOn(t, <-left, nil)
		time.Sleep(2 * time.Second)
		require.NotEmpty(t, r.rows("a"))
		require.Subset(t, alone, r.rows("a"))
		r.send("a", "apiserver.log", apiserver...)
		time.Sleep(5 * time.Minute)
		assert.Len(t, r.rows("a"), len(joined(t, apiserver, etcd)))
	})
}

func TestSendersHaveTimeToComeBack(t *testing.T) {
	apiserver, etcd := longPair(t)
	synctest.Test(t, func(t *testing.T) {
		d := newDisk()
		r := startOn(t, d, nil)
		r.send("a", "etcd.log", etcd[:1]...)
		time.Sleep(time.Second)
		r.stop()
		time.Sleep(10 * time.Minute)
		r = startOn(t, d, nil)
		r.send("a", "etcd.log", etcd[1:]...)
		time.Sleep(2 * time.Minute)
		r.send("a", "apiserver.log", apiserver...)
		time.Sleep(2 * time.Minute)
		r.has("a", joined(t, apiserver, etcd))
	})
}

func TestARetriedBatchIsReadOnce(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		d := newDisk()
		r := startOn(t, d, nil)
		r.send("a", "apiserver.log", block[:2]...)
		r = startOn(t, r.crash(d), nil)
		r.send("a", "apiserver.log", block[:2]...)
		r.send("a", "apiserver.log", block[2])
		time.Sleep(5 * time.Minute)
		r.has("a", expected(t, converter.JoinConfig{}, block))
		assert.Equal(t, 1, r.metric("records"))
	})
}

func TestNumberedLinesAreReadOnce(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		d, lines := newDisk(), manyBlocks(3)
		r := startOn(t, d, nil)
		r.consume(numbered("0.log", lines, 0, 2))
		r.consume(numbered("0.log", lines, 2, 5))
		r = startOn(t, r.crash(d), nil)
		r.consume(numbered("0.log", lines, 0, 9))
		time.Sleep(5 * time.Minute)
		r.has("a", expected(t, converter.JoinConfig{}, lines))
		assert.Equal(t, 4, r.metric("records"))
	})
}

// The first entry is deleted before the second, which has a later request too.
// The line that is left would give a span of its own.
func TestTheRestOfATrimmedTraceGivesNoSpan(t *testing.T) {
	_, etcd := pair(t)
	var lines []string
	log := strings.Join(etcd, "\n") + "\n"
	for trace := range converter.Read(strings.NewReader(log), converter.Config{}) {
		own := strings.Split(log[trace.Origin.Start:trace.Origin.End-1], "\n")
		if len(own) == 3 && strings.Contains(own[0], "took too long") && strings.Contains(own[1], `"steps"`) {
			lines = []string{own[1], own[0]} // the warning, which gives up its own ID when it is merged, comes last
		}
	}
	require.NotEmpty(t, lines)
	synctest.Test(t, func(t *testing.T) {
		d := newDisk()
		r := startOn(t, d, nil)
		r.send("a", "etcd.log", lines[0])
		r.send("a", "etcd.log", append(lines[1:], inYears(lines, "2027")...)...)
		time.Sleep(time.Minute + replayContext + 40*time.Second)
		r.has("a", expected(t, converter.JoinConfig{}, lines, inYears(lines, "2027")))
		d = r.crash(d)
		require.NotContains(t, keysOf(d), entryKey(0, 0))
		require.Contains(t, keysOf(d), entryKey(0, 1))
		r = startOn(t, d, nil)
		time.Sleep(5 * time.Minute)
		assert.Empty(t, r.rows("a"))
	})
}

func TestANewFileWithTheSameLineNumbersIsRead(t *testing.T) {
	r, rotated := start(t, nil), inYears(block, "2027")
	rotated = strings.Split(strings.ReplaceAll(strings.Join(rotated, "\n"), "[7]", "[8]"), "\n")
	r.consume(numbered("0.log", block, 0, 3))
	r.consume(numbered("0.log", rotated, 0, 3))
	r.stop()
	r.has("a", expected(t, converter.JoinConfig{}, block, rotated))
}

func keysOf(d *disk) []string { return slices.Sorted(maps.Keys(d.snapshot().values)) }

func membersOf(r *rig) (ids []string) {
	for _, traces := range r.sink.AllTraces() {
		for _, group := range traces.ResourceSpans().All() {
			if id := text(group.Resource().Attributes(), "etcd.member.id"); id != "" {
				ids = append(ids, id)
			}
		}
	}
	return slices.Compact(ids)
}

func TestTheStorageEmptiesButKeepsTheMember(t *testing.T) {
	etcd := linesOf(t, "faults/follower-restart/etcd")
	_, later := pair(t)
	synctest.Test(t, func(t *testing.T) {
		d := newDisk()
		r := startOn(t, d, nil)
		r.send("a", "etcd.log", etcd...)
		time.Sleep(90*time.Second + replayContext)
		assert.Contains(t, keysOf(d), entryKey(0, 0), "it is still context")
		time.Sleep(5 * time.Minute)
		assert.Equal(t, []string{clockKey, headKey(0), clustersKey, formatKey, outboxKey}, keysOf(d))
		member := membersOf(r)
		require.Len(t, member, 1)

		d = r.crash(d)
		r = startOn(t, d, nil)
		r.send("a", "etcd.log", slices.DeleteFunc(inYears(later, "2027"), func(line string) bool { return !strings.Contains(line, `"steps"`) })...)
		time.Sleep(2 * time.Hour)
		assert.Equal(t, member, membersOf(r))
		assert.Equal(t, []string{clockKey, clustersKey, formatKey, outboxKey}, keysOf(d))
	})
}

func TestABlockThatNeverEndsDoesNotFillTheStorage(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		d := newDisk()
		r := startOn(t, d, nil)
		r.send("a", "apiserver.log", block[:2]...)
		for i := range 180 {
			r.send("a", "apiserver.log", fmt.Sprint("no trace here, ", i))
			time.Sleep(10 * time.Second)
		}
		r.has("a", expected(t, converter.JoinConfig{}, block[:2]))
		assert.Less(t, len(keysOf(d)), 30)
	})
}

func TestLogsThatCannotBeStoredAreRefused(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		d, full := newDisk(), errors.New("no space left on device")
		r := startOn(t, d, nil)
		d.failWith(full)
		err := r.ConsumeLogs(t.Context(), logsOf("a", "apiserver.log", block...))
		require.ErrorIs(t, err, full)
		require.False(t, consumererror.IsPermanent(err))
		time.Sleep(time.Minute)
		assert.Zero(t, r.metric("records"))
		assert.Equal(t, 1, r.logs.FilterMessageSnippet("cannot be written").Len())

		d.failWith(nil)
		r.send("a", "apiserver.log", block...)
		r = startOn(t, r.crash(d), nil)
		time.Sleep(5 * time.Minute)
		r.has("a", expected(t, converter.JoinConfig{}, block))
	})
}

func TestADamagedEntryCostsOnlyItsLines(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		d := newDisk()
		r := startOn(t, d, nil)
		r.send("a", "other.log", inYears(block, "2027")...)
		r.send("a", "apiserver.log", block...)
		d = r.crash(d)
		d.values[entryKey(0, 0)] = d.values[entryKey(0, 0)][:50]
		r = startOn(t, d, nil)
		time.Sleep(5 * time.Minute)
		r.has("a", expected(t, converter.JoinConfig{}, block))
		require.Equal(t, 1, r.metric("damaged"))
		assert.Equal(t, entryKey(0, 0), r.logs.FilterMessageSnippet("damaged").All()[0].ContextMap()["key"])
	})
}

func TestAStorageThatCannotBeUsedStopsTheStart(t *testing.T) {
	require.ErrorContains(t, build(t, nil).Start(t.Context(), componenttest.NewNopHost()), `no storage extension "disk"`)

	d := newDisk()
	d.values[formatKey] = toJSON(storageFormat + 1)
	before := d.snapshot()
	require.ErrorContains(t, build(t, nil).Start(t.Context(), d), fmt.Sprint("it has format ", storageFormat+1))
	assert.Equal(t, before.values, d.values)
}

func TestTheRedactionKeyIsRandomAndStored(t *testing.T) {
	hashes := func(d *disk, key configopaque.String) []row {
		r := startOn(t, d, func(c *Config) { c.Redact, c.RedactKey, c.FlushOnShutdown = true, key, true })
		r.send("a", "apiserver.log", block...)
		r.stop()
		require.Len(t, r.rows("a"), 2)
		return r.rows("a")
	}
	d := newDisk()
	first := hashes(d, "")
	assert.Equal(t, first, hashes(d, ""))
	assert.NotEqual(t, first, hashes(newDisk(), ""))

	fresh := newDisk()
	assert.Equal(t, hashes(fresh, "given"), hashes(d, "given"))
	assert.NotContains(t, keysOf(fresh), redactKeyKey)
}

var update = flag.Bool("update", false, "write the fixture of the current storage format, if it is missing")

// A fixture is a storage that a release wrote, with what the next start must make of it.
type fixture struct {
	Values map[string][]byte `json:"values"`
	// Spans has "trace/parent/span member" for each span that it held, once the last line of block has come.
	Spans []string `json:"spans"`
	// Hashed is what its redaction key makes of the URL in block.
	Hashed string `json:"hashed"`
}

func redacting(c *Config) { c.Redact = true }

// resume starts on a fixture's storage, and fills in the rest.
func resume(t *testing.T, values map[string][]byte) fixture {
	f := fixture{Values: values}
	r := startOn(t, &disk{values: maps.Clone(values)}, redacting)
	r.send("open", "apiserver.log", block[2])
	time.Sleep(10 * time.Minute)
	require.Zero(t, r.metric("damaged"))
	for _, traces := range r.sink.AllTraces() {
		for _, group := range traces.ResourceSpans().All() {
			attrs := group.Resource().Attributes()
			for _, s := range group.ScopeSpans().At(0).Spans().All() {
				f.Spans = append(f.Spans, fmt.Sprintf("%s/%s/%s %s", s.TraceID(), s.ParentSpanID(), s.SpanID(), text(attrs, "etcd.member.id")))
				if text(attrs, "k8s.cluster.name") == "open" {
					f.Hashed += text(s.Attributes(), "url.path")
				}
			}
		}
	}
	slices.Sort(f.Spans)
	return f
}

// everyKindOfValue returns a storage with a trimmed log, a member, context, traces
// that wait, an open block, and requests both in the outbox and set aside.
func everyKindOfValue(t *testing.T) map[string][]byte {
	apiserver, etcd := pair(t)
	d := newDisk()
	r := startOn(t, d, redacting)
	r.send("a", "etcd.log", linesOf(t, "faults/follower-restart/etcd")...)
	time.Sleep(10 * time.Minute)
	r.send("a", "apiserver.log", inYears(block, "2027")...)
	time.Sleep(2 * time.Minute)
	r.send("undelivered", "apiserver.log", manyBlocks(8)...)
	time.Sleep(70 * time.Second)
	r.send("a", "apiserver.log", inYears(apiserver, "2028")...)
	r.send("a", "etcd.log", slices.DeleteFunc(inYears(etcd, "2028"), func(line string) bool { return strings.Contains(line, "local-member-id") })...)
	r.send("open", "apiserver.log", block[:2]...)
	r.failWith(down)
	for failures := 0; !strings.Contains(string(d.snapshot().values[outboxKey]), "aside"); failures++ {
		require.Less(t, failures, 60)
		time.Sleep(time.Second)
	}
	return r.crash(d).values
}

func TestEveryStorageFormatOpensWhole(t *testing.T) {
	for format := 1; format <= storageFormat; format++ {
		synctest.Test(t, func(t *testing.T) {
			path := fmt.Sprintf("testdata/storage-%d.json", format)
			data, err := os.ReadFile(path)
			if err != nil && *update && format == storageFormat {
				data, err = json.MarshalIndent(resume(t, everyKindOfValue(t)), "", " ")
				require.NoError(t, errors.Join(err, os.WriteFile(path, data, 0o644)))
			}
			require.NoError(t, err)
			var want fixture
			require.NoError(t, json.Unmarshal(data, &want))
			require.NotEmpty(t, want.Hashed)
			got := resume(t, want.Values)
			assert.Equal(t, want.Spans, got.Spans)
			assert.Equal(t, want.Hashed, got.Hashed)
		})
	}
}
