package totals

import (
	"fmt"
	"testing"
	"time"

	"github.com/log2span/log2span/internal/tally"
)

func sliceOf(client, verb string, code, n int, took time.Duration) *tally.Slice {
	cell := tally.Cell{Class: &tally.Class{Client: client, Verb: verb}, Code: code}
	for range n {
		cell.Add(code, took)
	}
	return &tally.Slice{Cells: []tally.Cell{cell}}
}

func TestSeriesByClientStayFew(t *testing.T) {
	var b ByClient
	now, sum := time.Unix(0, 0), int64(0)
	for i := range 3000 {
		b.Add(sliceOf(fmt.Sprint("client", i), fmt.Sprint("verb", i), 200+i%99, 1, time.Millisecond), now)
	}
	b.Add(sliceOf("flood", "list", 429, 50, time.Second), now)
	for _, series := range b.Series() {
		sum += series.Requests
	}
	if n := len(b.Series()); n != topClients+2 || sum != 3050 {
		t.Errorf("%d series with %d requests", n, sum)
	}
	if got := b.Series()[RequestLabels{"flood", "list", "429"}]; got.Requests != 50 || got.Within[4] != 0 || got.Within[5] != 50 {
		t.Errorf("a flood that came late has %+v", got)
	}

	// For days, ever new clients are the heaviest.
	for i := range 2000 {
		now = now.Add(2 * time.Minute)
		client := fmt.Sprint("job", i)
		b.Add(sliceOf(client, "get", 200, 100, time.Second), now)
		if all := b.Series(); len(all) > maxClients+2 || all[RequestLabels{client, "get", "2xx"}].Requests != 100 {
			t.Fatalf("%s: %d series, and its own is %+v", client, len(all), all[RequestLabels{client, "get", "2xx"}])
		}
	}
}
