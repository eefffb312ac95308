package render

import (
	"strings"
	"testing"

	"github.com/log2span/log2span/internal/batch"
	"github.com/log2span/log2span/internal/diagnosis"
	"github.com/log2span/log2span/internal/diagnosis/totals"
	"github.com/log2span/log2span/tools/dev/built"
)

// jq cannot iterate over null.
func TestAnEmptyReportHasEmptyLists(t *testing.T) {
	var out strings.Builder
	doc := New(map[string]*totals.Report{"": built.Run(diagnosis.Config{})}, batch.Result{})
	if err := doc.WriteJSON(&out); err != nil || strings.Contains(out.String(), "null") {
		t.Errorf("%v\n%s", err, &out)
	}
}
