package clock

import (
	"testing"
	"time"
)

func TestParseLocale(t *testing.T) {
	const want, ambiguous, refused = "2025-03-14T13:07:15.284Z", "ambiguous", "refused"
	for text, want := range map[string]string{
		"3/14/2025, 1:07:15.284 PM":       want,
		"3/14/2025, 1:07:15.284\u202fPM":  want,
		"14/3/2025, 1:07:15.284 p. m.":    want,
		"14/03/2025 13:07:15,284":         want,
		"14-3-2025, 13:07:15.284":         want,
		"14.3.2025 klo 13.07.15,284":      want,
		"14. 3. 2025 13:07:15.284":        want,
		"2025-03-14 13:07:15,284":         want,
		"2025/3/14 下午1:07:15.284":         want,
		"2025. 3. 14. 오후 1:07:15.284":     want,
		"Mar 14, 2025 @ 13:07:15.284":     want,
		"3/14/2025, 12:07:15 AM":          "2025-03-14T00:07:15Z",
		"3/14/2025, 12:07:15 PM":          "2025-03-14T12:07:15Z",
		"4.3.2025, 13:07:15":              "2025-03-04T13:07:15Z",
		"3/3/2025, 13:07:15":              "2025-03-03T13:07:15Z",
		"3/4/2025, 1:07:15.284 PM":        ambiguous,
		"14/14/2025, 13:07:15":            refused,
		"3/14/2025, 25:07:15":             refused,
		"3/14/2025 13:07":                 refused,
		"3/14/25 13:07:15":                refused,
		"3/14/2025, 1:07:15 CH":           refused,
		"3/14/2025, 1:07:15.284 PM +0100": refused,
	} {
		got := refused
		if printed, ok := ParseLocale(text); ok {
			got = ambiguous
			if stamp, ok := printed.Stamp(UnknownOrder); ok {
				got = time.Unix(0, stamp.Local).UTC().Format(time.RFC3339Nano)
			}
		}
		if got != want {
			t.Errorf("%s gave %s, want %s", text, got, want)
		}
	}
}
