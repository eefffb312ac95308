package page

import (
	"strings"
	"time"

	"github.com/log2span/log2span/internal/diagnosis/model"
	"github.com/log2span/log2span/internal/diagnosis/totals"
	"github.com/log2span/log2span/internal/tally"
	"github.com/log2span/log2span/internal/text"
	"github.com/log2span/log2span/internal/top"
)

// A table of all requests has its first maxTopRows, and beyond them the names that a slow request has.
const maxTopRows = 1000

// topKeys are those that the slow requests have as tags, too.
var topKeys = []*top.Key{top.Client, top.User, top.Verb, top.Resource, top.Namespace, top.Status}

// traffic is a [totals.Series].
type traffic struct {
	Summary  string              `json:"summary"`
	Requests int64               `json:"requests"`
	Covered  int64               `json:"covered"`
	Timed    bool                `json:"timed"`
	Start    int64               `json:"start"`
	Step     int64               `json:"step"`
	Count    []int64             `json:"count"`
	Failed   []int64             `json:"failed"`
	Rejected []int64             `json:"rejected"`
	P99      []int64             `json:"p99"`
	By       map[string][]series `json:"by"`
}

type series struct {
	Name  string  `json:"name"`
	Count []int64 `json:"count"`
}

type topTable struct {
	Key  string   `json:"key"`
	Rows []topRow `json:"rows"`
	// Busy is that of all requests, and Note says what the rows leave out.
	Busy int64  `json:"busy"`
	Note string `json:"note"`
}

type topRow struct {
	Name      string  `json:"name"`
	Count     int64   `json:"count"`
	Share     float64 `json:"share"`
	PerSecond float64 `json:"perSecond"`
	Failed    int64   `json:"failed"`
	Rejected  int64   `json:"rejected"`
	P50       int64   `json:"p50"`
	P99       int64   `json:"p99"`
	Max       int64   `json:"max"`
	Busy      int64   `json:"busy"`
}

type habit struct {
	Text       string `json:"text"`
	Advice     string `json:"advice"`
	FlowSchema string `json:"flowSchema"`
}

type trendRow struct {
	Period   period  `json:"period"`
	Part     float64 `json:"part"` // that was slow
	Requests int     `json:"requests"`
	Slow     int64   `json:"slow"`
	Cause    string  `json:"cause"`
}

// Count takes one of all requests, fast ones too.
func (rs *Requests) Count(r *tally.Request) {
	for _, table := range rs.top {
		table.Add(r)
	}
	rs.habits.Add(r)
}

func (d *data) addTraffic(rs *Requests) {
	s := d.doc.Series
	if s == nil {
		return
	}
	d.Traffic = &traffic{
		Summary: d.doc.TrafficSummary(0), Requests: d.doc.Traffic.Requests, Covered: d.doc.Traffic.Covered.Microseconds(), Timed: d.doc.Traffic.Timed > 0,
		Start: d.time(s.Start), Step: s.Step.Microseconds(), Count: s.Count, Failed: s.Failed, Rejected: s.Rejected, By: map[string][]series{},
	}
	for _, p99 := range s.P99 {
		d.Traffic.P99 = append(d.Traffic.P99, p99.Microseconds())
	}
	for key, all := range s.By {
		for _, named := range all {
			d.Traffic.By[key] = append(d.Traffic.By[key], series{named.Name, named.Count})
		}
	}
	for _, table := range rs.top {
		d.Top = append(d.Top, newTopTable(table.Result(top.ByCount, 0), rs.table))
	}
	for _, h := range rs.habits.Found() {
		lines := strings.Split(h.FlowSchema, "\n")
		for i, line := range lines {
			lines[i] = text.Safe(line)
		}
		d.Habits = append(d.Habits, habit{h.Sentence(), text.Safe(h.Advice), strings.Join(lines, "\n")})
	}
}

func newTopTable(result *top.Result, slow *table) topTable {
	t := topTable{Key: result.Keys[0].Name, Busy: result.Total.Busy.Microseconds()}
	us := time.Duration.Microseconds
	for i, r := range result.Rows {
		name := model.Clean(r.Values[0])
		if _, isSlow := slow.numbers[term{t.Key, name}]; i < maxTopRows || isSlow {
			t.Rows = append(t.Rows, topRow{name, r.Count, r.Share, r.PerSecond, r.Failed, r.Rejected, us(r.P50), us(r.P99), us(r.Max), us(r.Busy)})
		}
	}
	if left := len(result.Rows) - len(t.Rows); left > 0 {
		t.Note = `"log2span top -n 0" has ` + text.Count(left, "more row") + ". "
	}
	if result.Error > 0 {
		t.Note += "With so many names, a row can lack up to " + text.Count(result.Error, "request") + "."
	}
	return t
}

func (d *data) addTrend(rows []totals.TrendRow) {
	for _, r := range rows {
		row := trendRow{Period: d.between(r.Start, r.End), Part: r.Rate(), Requests: r.Requests, Slow: r.SlowTime.Microseconds()}
		if r.Cause != nil {
			row.Cause = r.Cause.ID
		}
		d.Trend = append(d.Trend, row)
	}
}
