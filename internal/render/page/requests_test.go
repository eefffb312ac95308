package page

import (
	"fmt"
	"testing"
	"time"

	"github.com/log2span/log2span/converter/tree"
	"github.com/log2span/log2span/internal/diagnosis/rules"
	"github.com/log2span/log2span/internal/diagnosis/totals"
)

func TestRequestsKeepTheSlowestOfEachKind(t *testing.T) {
	rs := NewRequests()
	rs.limit = 2000
	var cited totals.Finding
	for i := range int64(10_000) {
		took := i * 7919 % 10_000 // each duration once
		request := &totals.Request{Trace: &tree.Trace{Root: &tree.Span{ID: tree.SpanID{byte(i), byte(i >> 8)}, End: tree.Time{At: took}}}}
		request.Object = fmt.Sprint("object-", took)
		switch took {
		case 4:
			request.Cause = rules.Webhook
		case 3:
			request.Name = "a rare operation"
		case 2:
			request.Parts = []totals.Part{{Process: 7}}
		case 1:
			cited.Evidence = []totals.Evidence{{Kind: totals.OfRequest, Shown: request}}
		}
		if rs.Add(request); len(rs.rows) > 2500 || len(rs.table.terms) > 2510 {
			t.Fatalf("%d rows and %d terms are held", len(rs.rows), len(rs.table.terms))
		}
	}
	quoted := rs.finish(&totals.Report{Findings: []totals.Finding{cited}})
	if len(rs.rows) != 2004 || len(quoted) != maxQuoted+4 {
		t.Fatalf("%d rows, %d of them with lines", len(rs.rows), len(quoted))
	}
	for i, r := range rs.rows {
		want := 9999 - i
		if i >= 2000 {
			want = 2004 - i
		}
		if object := rs.table.terms[r.tags[len(r.tags)-1]][1]; r.duration != time.Duration(want) || object != fmt.Sprint("object-", want) {
			t.Fatalf("row %d lasts %v, and is for %s", i, r.duration, object)
		}
	}
}
