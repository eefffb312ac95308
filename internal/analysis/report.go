package analysis

import (
	"time"

	"github.com/log2span/log2span/converter/tree"
)

// A Report is the result of an analysis. Its JSON form is promised to users, and
// described in docs/report.md. Its text is safe to print, and its times are in UTC.
type Report struct {
	Requests int       `json:"requests"`
	Failed   int       `json:"failed"`
	Start    time.Time `json:"start,omitzero"`
	End      time.Time `json:"end,omitzero"`
	// SlowTime is the time during which at least one slow request was waiting.
	// Every other Time is a part of it.
	SlowTime time.Duration `json:"slow_time_ns"`
	// Streams counts the watches, log tails and the like, which are long by
	// design and so are in no other figure.
	Streams int `json:"streams"`

	Findings []Finding `json:"findings"`
	// OtherTime belongs to causes too small for a finding.
	OtherTime     time.Duration `json:"other_time_ns"`
	Events        []EventCount  `json:"events"`
	IncidentCount int           `json:"incident_count"`
	Incidents     []Incident    `json:"incidents"`
	Operations    []Latency     `json:"operations"`
	Steps         []Latency     `json:"steps"`
	Resources     []Cost        `json:"resources"`
	KeyPrefixes   []Cost        `json:"key_prefixes"`
	Clients       []Cost        `json:"clients"`
	Webhooks      []Cost        `json:"webhooks"`
	Notes         []string      `json:"notes"`

	// ClocksDisagree is true if the logs' zones differ, so that one's silence says nothing of the other.
	ClocksDisagree bool `json:"-"`
}

// A Portion is a part of the slow time.
type Portion struct {
	Time  time.Duration `json:"time_ns"`
	Share float64       `json:"share"`
}

// A Finding is one cause and all that the logs say of it.
type Finding struct {
	Cause Cause  `json:"cause"`
	Title string `json:"title"`
	Portion
	// Inferred is true if over three quarters of the time were put down to the cause
	// by what other requests or logs show, not by the process that waited.
	Inferred bool `json:"inferred"`
	Requests int  `json:"requests"`
	Failed   int  `json:"failed"`
	// Stalls counts the instants at which three or more of them were released together.
	Stalls   int        `json:"stalls"`
	Start    time.Time  `json:"start"`
	End      time.Time  `json:"end"`
	Detail   string     `json:"detail"`
	Next     string     `json:"next"`
	Subjects []Cost     `json:"subjects"`
	Evidence []Evidence `json:"evidence"`
}

// Evidence points to a place in a log.
type Evidence struct {
	Kind     string        `json:"kind"` // OfRequest or OfEvent
	File     string        `json:"file"`
	Line     int           `json:"line"`
	TraceID  string        `json:"trace_id"`
	Start    time.Time     `json:"start"`
	Duration time.Duration `json:"duration_ns"`
	Text     string        `json:"text"`
	// Trace is set for a request, and only if Config.Observe is.
	Trace *tree.Trace `json:"-"`
}

// The kinds of evidence.
const (
	OfRequest = "request"
	OfEvent   = "event"
)

// An EventCount sums up one kind of etcd's background events.
type EventCount struct {
	Name    string        `json:"name"`
	Count   int           `json:"count"`
	Longest time.Duration `json:"longest_ns"`
	// Blamed counts those that some slow time was put down to.
	Blamed int `json:"blamed"`
}

// An Incident is a burst of slow requests.
type Incident struct {
	Start time.Time `json:"start"`
	End   time.Time `json:"end"`
	Portion
	Requests int           `json:"requests"`
	Failed   int           `json:"failed"`
	Stalls   int           `json:"stalls"`
	Max      time.Duration `json:"max_ns"`
	// Cause has the largest part of its time.
	Cause Cause `json:"cause"`
	// Sources are the processes that logged its requests, and Members the slowest of those.
	Sources []string   `json:"sources"`
	Members []Evidence `json:"members"`
}

// Latency describes the durations of one operation or step.
type Latency struct {
	Service string        `json:"service"`
	Name    string        `json:"name"`
	Count   int           `json:"count"`
	P50     time.Duration `json:"p50_ns"`
	P99     time.Duration `json:"p99_ns"`
	Max     time.Duration `json:"max_ns"`
	Portion
}

// A Cost is the slow time spent on one resource, key prefix, client or webhook.
type Cost struct {
	Name     string `json:"name"`
	Requests int    `json:"requests"`
	Portion
	// Error is how much too low Time can be. It is 0 unless there were too many names to count exactly.
	Error time.Duration `json:"error_ns"`
}

// A Request is one slow request, as Config.Observe is told of it.
type Request struct {
	Trace *tree.Trace
	Description
	// Times says where its own duration went.
	Times ByCause
}

// Shown returns the cause under which the report shows time that [Config.Observe] was told had cause c.
func (r *Report) Shown(c Cause) Cause {
	if r.ClocksDisagree && c == FrozenEtcd {
		return EtcdWait
	}
	return c
}

func utc(ns int64) time.Time { return time.Unix(0, ns).UTC() }
