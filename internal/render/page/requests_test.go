package page

import (
	"testing"
	"time"

	"github.com/log2span/log2span/converter/tree"
	"github.com/log2span/log2span/internal/analysis"
)

func TestRequestsKeepTheSlowest(t *testing.T) {
	rs := NewRequests()
	rs.limit = 100
	for i := range int64(5000) {
		root := &tree.Span{ID: tree.SpanID{byte(i), byte(i >> 8)}, End: tree.Time{At: i * 7919 % 5000}} // each duration once
		request := &analysis.Request{Trace: &tree.Trace{Root: root}}
		if root.End.At == 1 {
			request.Times[analysis.Webhook] = 1
		}
		rs.Add(request)
		if len(rs.rows) > 125 {
			t.Fatalf("%d rows are held", len(rs.rows))
		}
	}
	rs.trim()
	for i, r := range rs.rows {
		if r.duration != time.Duration(4999-i) {
			t.Fatalf("row %d lasts %v", i, r.duration)
		}
	}
	if n := len(rs.traces(&analysis.Report{})); len(rs.rows) != 100 || n != maxWaterfalls+1 {
		t.Errorf("%d rows and %d waterfalls; want the slowest, and the one of a rare cause", len(rs.rows), n)
	}
}
