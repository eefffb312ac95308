package tally

import (
	"fmt"
	"math"
	"strings"
	"testing"
	"time"

	"github.com/log2span/log2span/converter/tree"
)

// A line is a record of the audit ID "a". Its times count from a fixed one.
type line struct {
	log       string
	start, at time.Duration
	code      int
	marks     Marks
}

func (l line) batch(verb string) *tree.Trace {
	const from = 1_772_618_400 * int64(time.Second)
	user := "ana"
	if l.marks&HTTPLog != 0 {
		user = ""
	}
	r := Record{
		ID: ID("a"), Caller: NewCaller(verb, user, "demo/1", "10.0.0.7"), Target: TargetOf(verb, "/api/v1/pods"),
		Start: from + int64(l.start), At: from + int64(l.at), Code: l.code, Marks: l.marks,
	}
	var p Packer
	p.Add(&r, 0)
	return &tree.Trace{Root: &tree.Span{End: tree.Time{At: StepOf(r.At)}}, Origin: tree.Origin{Log: l.log, SameAs: "cp-1"}, Tally: p.Finish()}
}

func TestWhichLineOfARequestCounts(t *testing.T) {
	const ms, minute = time.Millisecond, time.Minute
	other := line{"audit", 55 * time.Second, 56 * time.Second, 201, 0}
	for name, c := range map[string]struct {
		verb, want string
		lines      []line
	}{
		"the event before the httplog line": {"list", "ana 200 5ms", []line{{"audit", 0, 5 * ms, 200, 0}, {"http", ms, 7 * ms, 200, HTTPLog}}},
		"an extension server's event":       {"list", "ana 200 5ms", []line{{"extension", ms, 6 * ms, 200, 0}, {"audit", 0, 7 * ms, 200, 0}}},
		"the event after a timeout":         {"list", "ana 201 1s, ana 200 1m10s", []line{other, {"http", 0, minute, 504, HTTPLog}, {"audit", 0, 70 * time.Second, 200, 0}}},
		"a timeout with no event":           {"list", "ana 201 1s, ana 504 1m0s", []line{{"audit", 0, 0, 0, Received}, other, {"http", 0, minute, 504, HTTPLog}}},
		"an end in another log":             {"list", "ana 200 5m0s", []line{{"a", 0, 0, 0, Received}, {"b", 0, 5 * minute, 200, 0}}},
		"no end":                            {"list", "ana 0 -1ns", []line{{"a", 0, 0, 0, Received}, {"b", 0, 0, 0, Received}}},
		"a watch of an hour":                {"watch", "ana 200 -1ns", []line{{"a", 0, ms, 200, Opened}, {"a", 0, time.Hour, 200, 0}, {"b", ms, time.Hour, 200, HTTPLog}}},
		"an ID that is used again":          {"list", "ana 200 1ms, ana 200 2ms", []line{{"a", 0, ms, 200, 0}, {"a", ms, 3 * ms, 200, 0}, {"a", ms, 3 * ms, 200, 0}}},
	} {
		var got []string
		counter := NewCounter(nil, func(r *Request) { got = append(got, fmt.Sprint(r.User, " ", r.Code, " ", r.Took())) })
		for _, l := range c.lines {
			counter.Add(l.batch(c.verb))
		}
		for counter.Overdue(math.MaxInt64) {
			continue
		}
		if strings.Join(got, ", ") != c.want {
			t.Errorf("%s: counted %q, want %s", name, got, c.want)
		}
	}
}
