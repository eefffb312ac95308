package main

import (
	"testing"
	"time"
)

func TestParseZone(t *testing.T) {
	july := time.Date(2026, 7, 1, 0, 0, 0, 0, time.UTC)
	for text, want := range map[string]string{
		"Europe/Berlin": "+02:00", "utc": "+00:00", "+08:00": "+08:00", "-0330": "-03:30", "UTC+8": "+08:00", "+14": "+14:00",
		"+15:00": "", "+08:60": "", "8": "", "../etc": "",
	} {
		got := ""
		if zone, err := parseZone(text); err == nil {
			got = july.In(zone).Format("-07:00")
		}
		if got != want {
			t.Errorf("%q gives %q, want %q", text, got, want)
		}
	}
}

func TestParseInstant(t *testing.T) {
	now := time.Date(2026, 7, 10, 12, 0, 0, 0, time.UTC)
	for text, want := range map[string]string{
		"2026-04-28T06:52:00.5Z":   "2026-04-28T06:52:00.5Z",
		"2026-04-28T06:52:00+0100": "2026-04-28T05:52:00Z",
		"2026-04-28 09:52:01.25":   "2026-04-28T01:52:01.25Z",
		"2026-04-28T09:52":         "2026-04-28T01:52:00Z",
		"2026-04-28":               "2026-04-27T16:00:00Z",
		"90m":                      "2026-07-10T10:30:00Z",
		"1d12h":                    "2026-07-09T00:00:00Z",
		"-1h":                      "",
		"2026-02-30":               "",
	} {
		got := ""
		if at, err := parseInstant(text, time.FixedZone("", 8*3600), now, time.Time{}, time.Time{}); err == nil {
			got = at.UTC().Format(time.RFC3339Nano)
		}
		if got != want {
			t.Errorf("%q gives %q, want %q", text, got, want)
		}
	}
}
