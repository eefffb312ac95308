package converter_test

import (
	"io"
	"strings"
	"testing"
	"time"

	"github.com/log2span/log2span/converter"
)

func TestFlushAndPending(t *testing.T) {
	var r result
	p := r.parser(converter.Config{Location: time.UTC})
	write := func(text string) int64 {
		before := p.Offset()
		_, _ = io.WriteString(p, text)
		return before
	}
	expect := func(when string, traces int, pending int64) {
		t.Helper()
		if len(r.traces) != traces || p.Pending() != pending {
			t.Fatalf("%s: %d traces and pending %d, want %d and %d", when, len(r.traces), p.Pending(), traces, pending)
		}
	}
	write("noise\n")
	etcd := write(etcd37 + "\n")
	p.Flush(etcd)
	expect("a trace waits for its call", 0, etcd)
	p.Flush(p.Offset())
	expect("flushed", 1, p.Offset())

	block := write(blockC[:len(blockC)-10])
	p.Flush(p.Offset())
	expect("an open block stays", 1, block)
	write(blockC[len(blockC)-10:] + "\n")
	expect("its END closes it", 2, p.Offset())
	if o := r.traces[1].Origin; o.Start != block || o.End != p.Offset() || o.Line != 3 {
		t.Errorf("origin %+v", o)
	}

	write(strings.SplitAfter(blockPatch, "\n")[0] + blockC + "\n")
	p.Flush(p.Offset())
	expect("a later block ends one that was cut", 4, p.Offset())
}

func TestRotationAtAnyByte(t *testing.T) {
	log := blockC + "\n" + etcdWrite + "\n"
	want := describe(convert(t, log, converter.Config{}).traces)
	for cut := range len(log) {
		var r result
		p := r.parser(converter.Config{File: "a.log.1"})
		_, _ = io.WriteString(p, log[:cut])
		p.NextFile("a.log")
		_, _ = io.WriteString(p, log[cut:])
		_ = p.Close()
		if diff := difference(describe(r.traces), want); diff != "" || len(r.problems) > 0 {
			t.Fatalf("cut after %q: problems %v\n%s", log[max(0, cut-20):cut], r.problems, diff)
		}
	}
}

func TestRotationThatLostTheRestOfALine(t *testing.T) {
	var r result
	p := r.parser(converter.Config{File: "a.log.1"})
	_, _ = io.WriteString(p, "noise\n"+etcd37[:150])
	p.NextFile("a.log")
	_, _ = io.WriteString(p, blockC+"\n")
	_ = p.Close()
	if len(r.traces) != 1 || len(r.problems) != 1 || !strings.HasPrefix(r.problems[0].Error(), "a.log.1:2: ") {
		t.Fatalf("%d traces and %v", len(r.traces), r.problems)
	}
	if o := r.traces[0].Origin; o.Log != "a.log.1" || o.File != "a.log" || o.Line != 1 {
		t.Errorf("origin %+v", o)
	}
}

func TestWriteRecord(t *testing.T) {
	at := time.Date(2026, 3, 4, 8, 0, 2, 0, time.UTC)
	for _, records := range [][]string{{blockC}, strings.Split(blockC, "\n")} {
		var r result
		p := r.parser(converter.Config{})
		for _, text := range records {
			p.WriteRecord(text, at)
		}
		if len(r.traces) != 1 || r.traces[0].Root.End.UTC().Truncate(time.Second) != at {
			t.Errorf("%d records gave %q", len(records), describe(r.traces))
		}
	}
}

func TestEachFormatAgesByItsOwnLines(t *testing.T) {
	lines := strings.SplitAfter(blockC+"\n", "\n")
	flood := strings.Repeat(etcd37+"\n", 3000)
	r := convert(t, lines[0]+flood+strings.Join(lines[1:], ""), converter.Config{Location: time.UTC})
	if len(r.problems) > 0 {
		t.Errorf("a flood of etcd's lines inside a block gave %v", r.problems)
	}
}
