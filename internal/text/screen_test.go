package text

import (
	"slices"
	"strings"
	"testing"
	"time"
)

func TestWideCharactersFit(t *testing.T) {
	const text = "日本語の名前 e\u0301tcd 👩‍🚀 /a/very/long/path/without/spaces"
	for width := 2; width < 60; width++ {
		if got := Width(Fit(text, width)); got != width {
			t.Errorf("Fit to %d takes %d", width, got)
		}
		lines := Wrap(text, width)
		if slices.ContainsFunc(lines, func(l string) bool { return Width(l) > width }) ||
			strings.ReplaceAll(strings.Join(lines, ""), " ", "") != strings.ReplaceAll(text, " ", "") {
			t.Errorf("Wrap to %d: %q", width, lines)
		}
	}
}

func TestDuration(t *testing.T) {
	for text, want := range map[string]string{
		"0s": "0", "120us": "0.12ms", "9.96ms": "10ms", "999.6ms": "1.00s", "3.489s": "3.49s",
		"9.996s": "10.0s", "99.96s": "1m40s", "59m59.7s": "1h00m", "26h4m": "26h04m", "455.5ms": "455ms", "455.501ms": "456ms",
	} {
		if d, _ := time.ParseDuration(text); Duration(d) != want {
			t.Errorf("%s is %s, want %s", text, Duration(d), want)
		}
	}
}

func TestPipeHasNoColor(t *testing.T) {
	t.Setenv("COLUMNS", "72")
	if s := Detect(new(strings.Builder)); s != (Screen{Width: 72}) || s.Paint(Red, "x") != "x" {
		t.Errorf("got %+v", s)
	}
}
