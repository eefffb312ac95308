package log2spanconnector

import (
	"fmt"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/pdata/plog"

	"github.com/log2span/log2span/converter"
)

func TestABlockSurvivesARotation(t *testing.T) {
	for _, files := range [][3]string{
		{"etcd/0.log", "etcd/0.log.20260428-065200", "etcd/0.log"},
		{"a.log.2.gz", "a.log.1", "a.log"},
		{"a.log-20260428", "a.log", "a.log"},
	} {
		for _, onResource := range []bool{false, true} {
			r := start(t, nil)
			for i, file := range files {
				logs := logsOf("a", file, block[i])
				if onResource {
					logs.ResourceLogs().At(0).Resource().Attributes().PutStr("log.file.path", file)
					eachRecord(logs, func(record plog.LogRecord) { record.Attributes().Clear() })
				}
				r.consume(logs)
			}
			r.stop()
			r.has("a", expected(t, converter.JoinConfig{}, block))
		}
	}
}

// Programs that do not seed their generator print the same trace numbers.
func TestStreamsKeepTheirBlocksApart(t *testing.T) {
	blocks := [][]string{block, inYears(block, "2027"), inYears(block, "2028")}
	r := start(t, nil)
	for line := range block {
		for i, from := range [][2]string{{"node-1", "0.log"}, {"node-2", "0.log"}, {"node-1", "1.log"}} {
			logs := logsOf("a", from[1], blocks[i][line])
			logs.ResourceLogs().At(0).Resource().Attributes().PutStr("host.name", from[0])
			r.consume(logs)
		}
	}
	r.stop()
	r.has("a", expected(t, converter.JoinConfig{}, blocks...))
}

func TestSpansKeepTheResourceOfTheirOwnLog(t *testing.T) {
	apiserver, etcd := pair(t)
	r := start(t, nil)
	for program, lines := range map[string][]string{"kube-apiserver": apiserver, "etcd": etcd} {
		logs := logsOf("a", fmt.Sprintf("/var/log/pods/kube-system_%s-n1_1f/%[1]s/0.log", program), lines...)
		require.NoError(t, logs.ResourceLogs().At(0).Resource().Attributes().FromRaw(map[string]any{
			"k8s.cluster.name": "a", "service.name": "shipper", "host.name": "n1.example", "of": []any{program, 1},
		}))
		r.consume(logs)
	}
	r.stop()
	require.NotZero(t, joins(r.rows("a")))
	for _, traces := range r.sink.AllTraces() {
		for _, group := range traces.ResourceSpans().All() {
			got := group.Resource().Attributes().AsRaw()
			delete(got, "etcd.member.id")
			program, _ := got["service.name"].(string)
			assert.Equal(t, map[string]any{
				"k8s.cluster.name": "a", "service.name": program, "host.name": "n1.example", "of": []any{program, int64(1)},
				"k8s.namespace.name": "kube-system", "k8s.pod.name": program + "-n1", "k8s.container.name": program,
			}, got)
		}
	}
}

func TestABlockWithoutItsEndIsSentIncomplete(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r, line := start(t, nil), int64(40)
		r.consume(eachRecord(logsOf("a", "apiserver.log", block[:2]...), func(record plog.LogRecord) {
			line++
			record.Attributes().PutInt("log.file.record_number", line)
		}))
		time.Sleep(50 * time.Second)
		assert.Zero(t, r.metric("damaged"), "the end may yet come")
		time.Sleep(100 * time.Second)
		r.has("a", expected(t, converter.JoinConfig{}, block[:2]))
		assert.Equal(t, 1, r.metric("damaged"))
		require.Equal(t, 1, r.logs.Len())
		said := r.logs.All()[0].ContextMap()
		assert.Equal(t, "apiserver.log", said["file"])
		assert.EqualValues(t, 41, said["line"])
		assert.Contains(t, said["cause"], "before its END line")
	})
}

func TestStreamsAreBounded(t *testing.T) {
	r := start(t, func(c *Config) { c.MaxStreams = 3 })
	r.send("a", "apiserver.log", block[:2]...)
	for i := range 50 {
		r.send("a", fmt.Sprint("other-pod-", i), "no trace here")
	}
	r.send("a", "apiserver.log", block[2])
	assert.Equal(t, 3, r.metric("streams"))
	assert.Zero(t, r.metric("evictions")+r.metric("damaged"), "streams without traces make room first")

	logs := [][]string{block}
	for _, year := range strings.Fields("2027 2028 2029 2030") {
		logs = append(logs, inYears(block, year))
		r.send("a", year, inYears(block, year)...)
	}
	assert.Equal(t, 3, r.metric("streams"))
	assert.Equal(t, 2, r.metric("evictions"))
	r.stop()
	r.has("a", expected(t, converter.JoinConfig{}, logs...))
}
