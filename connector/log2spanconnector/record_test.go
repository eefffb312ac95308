package log2spanconnector

import (
	"encoding/json"
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/plog"

	"github.com/log2span/log2span/converter"
)

// Numbers that a float64 prints with an exponent by default: etcd 3.7's
// trace_id, and the ts of Kubernetes' JSON logging.
const (
	etcd37 = `{"level":"info","ts":"2026-04-28T06:52:00.300010Z","caller":"traceutil/trace.go:172","msg":"trace","trace_id":2087046462,` +
		`"operation":"range","detail":"{range_begin:/registry/a<b>\u0001; range_end:; response_count:1; }","duration":"300ms",` +
		`"start":"2026-04-28T06:52:00.000000Z","end":"2026-04-28T06:52:00.300000Z","steps":["'read' (duration: 299ms)"],"step_count":1}`
	jsonLogging = `{"ts":1777351920700.2964,"caller":"trace/trace.go:236","msg":"Trace[7]: \"Get\" url:/a (28-Apr-2026 06:52:00.000) ` +
		`(total time: 700ms):\nTrace[7]: [700ms] [700ms] END","v":0}`
)

func TestParsedRecordsGiveTheSameSpansAsLines(t *testing.T) {
	_, etcd := pair(t)
	etcd = slices.DeleteFunc(etcd, func(line string) bool { return strings.Contains(line, "request-id") }) // too long for a float64
	parse := func(record plog.LogRecord, into pcommon.Map) {
		var entry map[string]any
		require.NoError(t, json.Unmarshal([]byte(record.Body().Str()), &entry))
		for key, value := range entry {
			require.NoError(t, into.PutEmpty(key).FromRaw(value))
		}
	}
	messageToBody := func(record plog.LogRecord) {
		parse(record, record.Attributes())
		record.Body().SetStr(text(record.Attributes(), "msg"))
	}
	forms := map[string]func(plog.LogRecord){
		"bytes": func(record plog.LogRecord) {
			line := record.Body().Str()
			record.Body().SetEmptyBytes().FromRaw([]byte(line))
		},
		"parsed body": func(record plog.LogRecord) {
			entry := pcommon.NewMap()
			parse(record, entry)
			entry.MoveTo(record.Body().SetEmptyMap())
		},
		"shipper's object": func(record plog.LogRecord) {
			line := record.Body().Str()
			require.NoError(t, record.Body().FromRaw(map[string]any{"log": line, "stream": "stderr"}))
		},
		"line and attributes": func(record plog.LogRecord) { parse(record, record.Attributes()) },
		"attributes alone": func(record plog.LogRecord) {
			parse(record, record.Attributes())
			require.NoError(t, record.Body().FromRaw(nil))
		},
		"message copied to the body": messageToBody,
		"message and time moved": func(record plog.LogRecord) {
			messageToBody(record)
			ts, _ := record.Attributes().Get("ts")
			at, err := time.Parse(time.RFC3339Nano, ts.Str())
			if err != nil {
				at = time.UnixMicro(int64(ts.Double() * 1000))
			}
			record.SetTimestamp(pcommon.NewTimestampFromTime(at))
			record.Attributes().Remove("ts")
			record.Attributes().Remove("msg")
		},
		"original kept": func(record plog.LogRecord) {
			record.Attributes().PutStr("log.record.original", record.Body().Str())
			record.Body().SetStr("")
		},
	}
	for name, form := range forms {
		t.Run(name, func(t *testing.T) {
			for _, lines := range [][]string{etcd, {etcd37}, {jsonLogging}} {
				r := start(t, nil)
				r.consume(eachRecord(logsOf("a", "0.log", lines...), form))
				r.stop()
				if name == "message and time moved" {
					// A record's time still proves the zone, but no longer narrows the block's own times.
					lines = []string{strings.Replace(strings.Join(lines, "\n"), "1777351920700.2964", `"2026-04-28T04:52:00.7Z"`, 1)}
				}
				r.has("a", expected(t, converter.JoinConfig{}, lines))
			}
		})
	}
}

func TestANumberThatLostDigitsDoesNotLookExact(t *testing.T) {
	assert.Equal(t, "9007199254740991", string(appendJSON(nil, pcommon.NewValueDouble(9007199254740991), 0)))
	assert.Equal(t, "6.991735808287068e+18", string(appendJSON(nil, pcommon.NewValueDouble(6991735808287068407), 0)))
}

func TestAWholeBlockInOneRecord(t *testing.T) {
	r := start(t, nil)
	r.send("a", "0.log", strings.Join(block, "\n"))
	r.stop()
	r.has("a", expected(t, converter.JoinConfig{}, block))
}

func TestTheZoneOfABlock(t *testing.T) {
	printed := time.Date(2026, 4, 28, 6, 52, 0, 700e6, time.UTC)
	twoHoursEast := pcommon.NewTimestampFromTime(printed.Add(-2 * time.Hour))
	for name, test := range map[string]struct {
		written, observed pcommon.Timestamp
		zone              string
		east              time.Duration
	}{
		"the record's time proves it":    {written: twoHoursEast, zone: "+08:00", east: 2 * time.Hour},
		"an observed time does not":      {observed: twoHoursEast},
		"nor does a copy of it":          {written: twoHoursEast, observed: twoHoursEast},
		"the setting, as a name":         {zone: "Asia/Tokyo", east: 9 * time.Hour},
		"the setting, as a fixed offset": {zone: "-03:30", east: -210 * time.Minute},
	} {
		t.Run(name, func(t *testing.T) {
			r := start(t, func(c *Config) { c.Timezone = test.zone })
			r.consume(eachRecord(logsOf("a", "0.log", block...), func(record plog.LogRecord) {
				record.SetTimestamp(test.written)
				record.SetObservedTimestamp(test.observed)
			}))
			r.stop()
			require.Len(t, r.rows("a"), 2)
			for _, span := range r.rows("a") {
				assert.WithinDuration(t, printed.Add(-test.east), time.Unix(0, span.end), time.Second)
			}
		})
	}
}

func TestAnyValueBecomesValidJSON(t *testing.T) {
	deep := map[string]any{}
	for range 2 * maxDepth {
		deep = map[string]any{"in": []any{deep}}
	}
	entry := pcommon.NewMap()
	require.NoError(t, entry.FromRaw(map[string]any{
		"nan": math.NaN(), "inf": math.Inf(1), "none": nil, "bytes": []byte("\x00\\"), "{": "\"\t{", "deep": deep, "empty": map[string]any{},
	}))
	var got map[string]any
	require.NoError(t, json.Unmarshal([]byte(entryJSON(entry, "", time.Time{})), &got))
	delete(got, "deep")
	assert.Equal(t, map[string]any{"nan": nil, "inf": nil, "none": nil, "bytes": "\x00\\", "{": "\"\t{", "empty": map[string]any{}}, got)
}
