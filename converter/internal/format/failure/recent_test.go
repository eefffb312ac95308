package failure

import (
	"strings"
	"testing"
)

func otherDigit(c rune) rune {
	if c >= '0' && c <= '9' {
		return '9' - (c - '0')
	}
	return c
}

func TestARecentLineChangesNoMeaning(t *testing.T) {
	lines := []string{
		"gc.go:409] syncing web-1: it is not ready", "gc.go:409] syncing web-x2k4p: it is not ready", "gc.go:410] syncing web-1: it is not ready",
		"a.go:1] got ResponseCode: 500", "a.go:1] got ResponseCode: 503",
		"a.go:1] get web1: certificate is bad", "a.go:1] get x509: certificate is bad",
		"a.go:1] get web1: stream closed", "a.go:1] get http2: stream closed",
		"a.go:1] list *v2.Pod", "a.go:1] list *v1.Pod",
		`a.go:1] "one\t2 two"`, `a.go:1] "one\n2 two"`,
		"a.go:1] x509: certificate has expired: current time 2026-03-02T06:15:01Z is after 2026-02-27T10:41:09Z",
		"a.go:1] x509: certificate has expired: current time 2026-03-02T06:15:01Z is after 2026-02-28T10:41:09Z",
	}
	for _, row := range Rows {
		if text, isError := strings.CutPrefix(row.Example, "E "); isError {
			caller, message, _ := strings.Cut(text, "] ")
			lines = append(lines, caller+"] "+strings.Map(otherDigit, message), text)
		}
	}
	for _, line := range lines {
		got, want := recentMeaning("E", line), klogMeaning("E", line)
		if (got == nil) != (want == nil) || got != nil && got.event != want.event {
			t.Errorf("%s\nmeans %+v after the lines before it, and alone %+v", line, got, want)
		}
	}
	if first, second := recentMeaning("E", lines[0]), recentMeaning("E", lines[1]); first != second {
		t.Error("a line that only names another object was parsed again")
	}
}
