package rules_test

import (
	"strings"
	"testing"

	"github.com/log2span/log2span/internal/dev/built"
	"github.com/log2span/log2span/internal/diagnosis/rules"
)

func TestResponseWrite(t *testing.T) {
	f := first(built.List(0, 900, built.Step("Writing http response done", 0, 900, "count", "9000")))
	if f.Cause != rules.ResponseWrite || f.Title != "Slow response writing: pods in shop by backup" || !strings.Contains(f.Detail, "9000 objects") {
		t.Errorf("%s: %s", f.Title, f.Detail)
	}
}
