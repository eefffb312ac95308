package progress

import (
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

func TestBarMakesWayForMessages(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var out strings.Builder
		p := New(&out)
		stop := p.watch(func() Status { return Status{Done: 2500, Traces: 7} }, time.Second, func() int { return 80 })
		time.Sleep(1500 * time.Millisecond)
		p.Printf("%s: cut", "a\x1b.log")
		time.Sleep(time.Second)
		stop()
		const bar = "2 kB read, 7 traces"
		shown := "\r" + bar + "\r\r" + strings.Repeat(" ", len(bar)) + "\r"
		if want := shown + `a\x1b.log: cut` + "\n" + shown; out.String() != want {
			t.Errorf("printed %q, want %q", out.String(), want)
		}
	})
}

func TestNoBarOffATerminal(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var out strings.Builder
		stop := New(&out).Watch(func() Status { return Status{} })
		time.Sleep(time.Minute)
		stop()
		if out.Len() > 0 {
			t.Errorf("printed %q", out.String())
		}
	})
}

func TestBar(t *testing.T) {
	s := Status{Done: 500e6, Total: 2e9, Traces: 12}
	if got, want := s.bar(80), " 25% [======                  ] 500.0 MB of 2.0 GB, 12 traces"; got != want {
		t.Errorf("bar = %q, want %q", got, want)
	}
	if got := s.bar(20); len(got) != 19 {
		t.Errorf("bar = %q, want it cut to 19 columns", got)
	}
}
