package top

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/log2span/log2span/internal/tally"
)

func request(user string, at time.Duration) *tally.Request {
	return &tally.Request{Kind: &tally.Kind{User: user}, At: time.Date(2026, 3, 4, 0, 0, 0, 0, time.UTC).Add(at).UnixNano()}
}

func TestBeyondItsRowsATableStatesItsError(t *testing.T) {
	for users, exact := range map[uint64]bool{99: true, 5000: false} {
		table, truth := NewTable(User), map[string]int64{}
		table.maxRows = 100
		zipf := rand.NewZipf(rand.New(rand.NewPCG(1, 2)), 1.2, 1, users)
		for range 20_000 {
			user := fmt.Sprint(zipf.Uint64())
			table.Add(request(user, 0))
			truth[user]++
		}
		result := table.Result(ByCount, 0)
		if result.Total.Count != 20_000 || len(result.Rows) > 100 || (result.Error == 0) != exact || result.Rows[0].Count != truth["0"] {
			t.Fatalf("%d users: %d requests in %d rows, with an error of %d", users, result.Total.Count, len(result.Rows), result.Error)
		}
		for _, r := range result.Rows {
			if want := truth[r.Values[0]]; want < r.Count || want > r.Count+r.Error || r.Error > result.Error {
				t.Errorf("%+v, want %d", r, want)
			}
			delete(truth, r.Values[0])
		}
		for user, n := range truth {
			if n > result.Error {
				t.Errorf("user %s is missing with %d requests, though the error is %d", user, n, result.Error)
			}
		}
	}
}

func TestAChartIsTheSameInAnyOrder(t *testing.T) {
	r := rand.New(rand.NewPCG(3, 4))
	for range 50 {
		table, span := NewTable(User), time.Second<<r.IntN(24)
		var times []int64
		for range 200 {
			next := request("ana", time.Duration(r.Int64N(int64(span))))
			table.Add(next)
			times = append(times, next.At)
		}
		result := table.Result(ByCount, 0)
		column := int64(result.Column)
		first := slices.Min(times) / column
		want := make([]int, slices.Max(times)/column-first+1)
		for _, at := range times {
			want[at/column-first]++
		}
		if got := result.Rows[0].Chart; !slices.Equal(got, want) || len(got) <= columns/2 && result.Column > time.Second {
			t.Fatalf("over %v the chart is %v, want %v", span, got, want)
		}
	}
}

func TestHabitsOutlastManyOtherRequests(t *testing.T) {
	h := NewHabits()
	kind := &tally.Kind{Class: tally.Class{Client: "demo", Verb: "get", Resource: "pods"}}
	for i := range 3 * maxLoops {
		r := request("", 0)
		r.Kind, r.Code, r.Name = kind, 404, fmt.Sprint(i)
		if i%1024 == 0 {
			r.Name = "wanted"
		}
		if h.Add(r); len(h.loops) > maxLoops {
			t.Fatalf("%d loops are followed", len(h.loops))
		}
	}
	found := h.Found()
	if last := found[len(found)-1]; last.Example != "get pods wanted" || last.Count != 3*maxLoops/1024 {
		t.Errorf("the last habit is %+v", last)
	}
}
