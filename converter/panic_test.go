package converter

import (
	"fmt"
	"math"
	"strings"
	"testing"
	"time"

	"github.com/log2span/log2span/converter/internal/format"
	"github.com/log2span/log2span/converter/internal/jsonscan"
	"github.com/log2span/log2span/converter/tree"
)

const soundBlock = "Trace[1]: \"Get\" url:/api/v1/nodes/a (04-Mar-2026 10:00:01.000) (total time: 900ms):\nTrace[1]: [900ms] [900ms] END\n"

// A buggy format panics on a line that holds "bug in parsing" or "bug in adding".
type buggy struct{ format.Reader }

func (b buggy) ParseText(text string) (format.Record, format.Verdict) {
	switch {
	case strings.Contains(text, "bug in parsing"):
		panic("parsing")
	case strings.Contains(text, "bug in adding"):
		return b, format.Whole
	}
	return nil, format.Foreign
}

func (buggy) ParseObject([]jsonscan.Member) (format.Record, format.Verdict) {
	return nil, format.Foreign
}
func (buggy) Add(*format.Context) { panic("adding") }
func (buggy) Pending() int64      { return math.MaxInt64 }

func TestAPanicCostsOneLine(t *testing.T) {
	defer func(all []format.Format) { formats = all }(formats)
	sound := formats[0]
	formats = append([]format.Format{{New: func(s *format.Stream) format.Reader { return buggy{sound.New(s)} }}}, formats...)
	// The noise puts the lines where other goroutines parse them.
	const noiseLines = 100_000
	log := strings.Repeat("noise\n", noiseLines) + "trace[ bug in parsing\ntrace[ bug in adding\n" + soundBlock
	var problems []string
	traces := 0
	p := NewParser(Config{File: "a.log", Warn: func(p Problem) { problems = append(problems, p.Error()) }}, func(*tree.Trace) { traces++ })
	if _, err := p.ReadFrom(strings.NewReader(log)); err != nil || p.Close() != nil || traces != 1 || len(problems) != 2 {
		t.Fatalf("error %v, %d traces and problems %q", err, traces, problems)
	}
	for i, stage := range []string{"parsing", "adding"} {
		want := fmt.Sprintf("a.log:%d: this was skipped, because log2span has a bug, please report it: %s, at converter/panic_test.go:", noiseLines+i+1, stage)
		if !strings.HasPrefix(problems[i], want) {
			t.Errorf("got %q, want %q", problems[i], want)
		}
	}
}

func TestTheCallersPanicIsNotHidden(t *testing.T) {
	defer func() {
		if cause := recover(); cause != "mine" {
			t.Errorf("recovered %v", cause)
		}
	}()
	for range Read(strings.NewReader(soundBlock), Config{Location: time.UTC}) {
		panic("mine")
	}
}

func TestAPanicInTheJoinCostsOneJoin(t *testing.T) {
	var problems []Problem
	emitted := 0
	j := NewJoiner(JoinConfig{Warn: func(p Problem) { problems = append(problems, p) }}, func(*tree.Trace) { emitted++ })
	var first *tree.Trace
	for trace := range Read(strings.NewReader(soundBlock+strings.ReplaceAll(soundBlock, "[1]", "[2]")), Config{File: "a.log"}) {
		j.Add(trace)
		if first == nil {
			first = trace
		}
	}
	first.Root.Children = []*tree.Span{nil}
	j.Flush()
	if emitted != 2 || len(problems) != 1 || !strings.HasPrefix(problems[0].Error(), "a.log:1: this trace was not joined") {
		t.Errorf("%d traces and problems %v", emitted, problems)
	}
}
