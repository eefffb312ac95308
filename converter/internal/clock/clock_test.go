package clock

import (
	"testing"
	"time"
)

func TestParse(t *testing.T) {
	for text, want := range map[string]string{
		"2026-03-04T10:00:01Z x":           "2026-03-04T10:00:01Z",
		"2026-03-04T10:00:01.35+0800":      "2026-03-04T02:00:01.35Z",
		"2026-03-04 10:00:01.000001-03:30": "2026-03-04T13:30:01.000001Z",
		"2026/03/04 10:00:01":              "2026-03-04T10:00:01Z",
		"2026-02-30T10:00:01Z":             "",
		"2026-03-04T24:00:01Z":             "",
		"9999-03-04T10:00:01Z":             "",
	} {
		got := ""
		if s, _, ok := Parse(text); ok {
			got = time.Unix(0, s.Unix()).UTC().Format(time.RFC3339Nano)
		}
		if got != want {
			t.Errorf("%s: got %q, want %q", text, got, want)
		}
	}
}

func TestEpochTakesAnyUnit(t *testing.T) {
	for _, text := range []string{"1772618402.00046", "1772618402000.46", "1772618402000460", "1772618402000460000"} {
		if got, ok := Epoch(text); !ok || got != 1772618402000460000 {
			t.Errorf("%s: got %d, %v", text, got, ok)
		}
	}
}

func TestDuration(t *testing.T) {
	for _, text := range []string{"1.5µs", "1.5us", "1.5?s", "1.5??s", "1.5Âµs", "1.5\xb5s", "1.5\ufffds"} {
		if got, ok := Duration(text); !ok || got != 1500 {
			t.Errorf("%q: got %d, %v", text, got, ok)
		}
	}
	for _, text := range []string{"", "0", "1.5", "1.5µ", "1s ", "5000h"} {
		if got, ok := Duration(text); ok {
			t.Errorf("%q: got %d, want none", text, got)
		}
	}
}

// FuzzRoundTrip reads back what package time prints, and any text without a panic.
func FuzzRoundTrip(f *testing.F) {
	f.Add(int64(60_001_326_548), "1m0.003s")
	f.Add(int64(-12_500), "2026-03-04T10:00:01.35+08")
	f.Fuzz(func(t *testing.T, n int64, text string) {
		_, _, _ = Parse(text)
		_, _ = Epoch(text)
		if d, ok := Duration(text); ok && Abs(d) > MaxDuration {
			t.Fatalf("%q is %d", text, d)
		}
		n %= MaxDuration
		if got, ok := Duration(time.Duration(n).String()); !ok || got != n {
			t.Fatalf("%v is %d, %v", time.Duration(n), got, ok)
		}
		when := time.Unix(1772618402, n).In(time.FixedZone("", int(n%56)*900))
		if got, rest, ok := Parse(when.Format(time.RFC3339Nano)); !ok || rest != "" || got.Unix() != when.UnixNano() {
			t.Fatalf("%v is %+v, rest %q", when, got, rest)
		}
	})
}

func BenchmarkStamp(b *testing.B) {
	const text = "2026-03-04T10:00:01.350030+0800"
	b.Run("clock", func(b *testing.B) {
		for b.Loop() {
			_, _, _ = Parse(text)
		}
	})
	b.Run("time", func(b *testing.B) {
		for b.Loop() {
			_, _ = time.Parse("2006-01-02T15:04:05.999999Z0700", text)
		}
	})
}
