package main

import (
	"regexp"
	"strings"
	"testing"
)

func TestBaselineSharesTheRandomKey(t *testing.T) {
	t.Setenv("LOG2SPAN_REDACT_KEY", "")
	report := func(args ...string) string {
		return execute(t, nil, append([]string{"report", samples, "--json", "--redact"}, args...)...).want(t, exitOK).stdout
	}
	alone := report()
	hashes := regexp.MustCompile(`\bx[0-9a-f]{12}\b`).FindAllString(report("--baseline", samples), -1)
	if len(hashes) == 0 {
		t.Fatal("the report has no hash")
	}
	for _, hash := range hashes {
		if !strings.Contains(alone, hash) {
			t.Fatalf("the same logs give %s only as a baseline", hash)
		}
	}
}
