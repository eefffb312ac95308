package batch

import "testing"

func TestOnlyALinesOwnTimeDatesALog(t *testing.T) {
	for text, want := range map[string]string{
		"2024-03-01T12:00:00Z stderr F started":                           "2024-03-01",
		"expires 2031-01-01T00:00:00Z\n2024-03-01 12:00:00.1 I | started": "2024-03-01",
		`{"level":"info","ts":"2024-03-01T12:00:00.000Z"}`:                "2024-03-01",
		`{"stageTimestamp":"2024-03-01T12:00:00.000000Z"}`:                "2024-03-01",
		`  creationTimestamp: "2019-03-01T12:00:00Z"`:                     "",
	} {
		if got := lineDate(text); got != want {
			t.Errorf("%q: got %q, want %q", text, got, want)
		}
	}
}
