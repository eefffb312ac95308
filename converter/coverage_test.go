package converter_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/log2span/log2span/converter"
	"github.com/log2span/log2span/converter/tree"
)

func TestCoverageIsKnownFromTheStartOfALog(t *testing.T) {
	const (
		quiet = `{"level":"info","ts":"2026-03-04T10:MM:00.000000Z","caller":"mvcc/hash.go:151","msg":"storing new hash","hash":1}` + "\n"
		slow  = `{"level":"warn","ts":"2026-03-04T10:MM:00.000000Z","caller":"wal/wal.go:805","msg":"slow fdatasync","took":"2s"}` + "\n"
	)
	at := func(line, minute string) string { return strings.Replace(line, "MM", minute, 1) }
	minute := func(n int) int64 { return time.Date(2026, 3, 4, 10, n, 0, 0, time.UTC).UnixNano() }
	for middle, knownAtFirst := range map[string]int64{slow: minute(20), quiet: minute(40)} {
		var got []tree.Coverage
		p := converter.NewParser(converter.Config{File: "etcd.log", Events: true, Extent: true}, func(trace *tree.Trace) {
			if c := trace.Coverage; c != nil {
				got = append(got, tree.Coverage{Start: c.Start, End: c.End / 1e9 * 1e9, Ended: c.Ended})
			} else if len(got) == 0 {
				t.Errorf("%q came before the log's start", trace.Root.Operation)
			}
		})
		if _, err := p.ReadFrom(strings.NewReader(at(quiet, "00") + at(middle, "20") + at(quiet, "40"))); err != nil || p.Close() != nil {
			t.Fatal(err)
		}
		if want := []tree.Coverage{{Start: minute(0), End: knownAtFirst}, {Start: minute(0), End: minute(40), Ended: true}}; !slices.Equal(got, want) {
			t.Errorf("got %+v, want %+v", got, want)
		}
	}
}
