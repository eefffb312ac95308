package analysis

import (
	"time"

	"github.com/log2span/log2span/converter/tree"
)

// A Report is the result of an analysis. Its JSON form is promised to users, and
// described in docs/report.md. Package render fills in the titles, details, advice,
// notes and evidence texts. Names are safe to print, and times are in UTC.
type Report struct {
	Requests int `json:"requests"`
	Failed   int `json:"failed"`
	// FastFailures counts the requests that failed too fast to get a span.
	FastFailures int       `json:"fast_failures"`
	Start        time.Time `json:"start,omitzero"`
	End          time.Time `json:"end,omitzero"`
	// SlowTime is the time during which at least one slow request was waiting.
	// Every other Time is a part of it.
	SlowTime time.Duration `json:"slow_time_ns"`
	// Streams counts the watches, log tails and the like, which are long by
	// design and so are in no other figure.
	Streams int `json:"streams"`

	Coverage []Coverage `json:"coverage"`
	// MissingLogs are the members that the logs name, but are not of.
	MissingLogs     []string `json:"missing_logs"`
	Timeline        []Entry  `json:"timeline"`
	TimelineOmitted int      `json:"timeline_omitted"`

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
	Users         []Cost        `json:"users"`
	Webhooks      []Cost        `json:"webhooks"`
	// Symptoms are the traces of the control plane's clients, which are in no other figure.
	Symptoms []Latency `json:"symptoms"`
	Notes    []string  `json:"notes"`

	// ClocksDisagree is true if the logs' zones differ, so that one's silence says nothing of the other.
	ClocksDisagree bool `json:"-"`
	SingleMember   bool `json:"-"`
	// Leaders are the entries that name one, also from before the period of the report.
	Leaders []Entry `json:"-"`
	Lanes   []Lane  `json:"-"`
	// LaneOf has the index in Lanes of each process, or -1.
	LaneOf []int `json:"-"`
}

// Logs counts the processes of a service that have a log.
func (r *Report) Logs(service string) (n int) {
	for _, c := range r.Coverage {
		if c.Service == service {
			n++
		}
	}
	return n
}

// Coverage is the time that the logs of one member or apiserver cover.
type Coverage struct {
	Service  string    `json:"service"`
	Name     string    `json:"name"`
	MemberID string    `json:"member_id,omitempty"`
	Version  string    `json:"version,omitempty"`
	Start    time.Time `json:"start"`
	End      time.Time `json:"end"`
	Files    []string  `json:"files"`
	// ShowsRequests is false for an apiserver whose logs may print no request, however slow.
	ShowsRequests bool `json:"shows_requests"`
}

// A Gap says whose logs, of those that were given, do not cover some time.
type Gap struct {
	Members    []string
	APIServers bool // none of them does
}

// An Entry is one thing that happened, however many lines tell of it.
type Entry struct {
	Time          time.Time `json:"time"`
	End           time.Time `json:"end"`
	Kind          string    `json:"kind"`
	Subject       string    `json:"subject"`
	Text          string    `json:"text"`
	File          string    `json:"file"`
	Line          int       `json:"line"`
	Count         int       `json:"count"`
	Term          int64     `json:"term,omitempty"`
	Circumstances `json:"-"`
}

// Circumstances are what else the lines of an entry say.
type Circumstances struct {
	// Service printed the first line, and SeenBy are all that printed one.
	Service string
	SeenBy  []string
	// Process is the number of the one that it happened to, or else of the first to see it.
	Process int
	// Other is the leader before, or the peer whose clock differs.
	Other string
	// Planned and Lost say how the leader before went, if the logs tell.
	Planned, Lost bool
	Restart       bool
	// Longest is that of what was slow, or of an absence.
	Longest time.Duration
	// Details are addresses, errors, clients or a version.
	Details []string
}

// An Outage is a time in which an apiserver could reach no member.
type Outage struct {
	APIServer  string
	Addresses  []string
	Refusals   int
	Start, End time.Time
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
	Stalls      int        `json:"stalls"`
	Start       time.Time  `json:"start"`
	End         time.Time  `json:"end"`
	Detail      string     `json:"detail"`
	Next        string     `json:"next"`
	Subjects    []Cost     `json:"subjects"`
	Evidence    []Evidence `json:"evidence"`
	Particulars `json:"-"`
}

// Particulars are what else the logs say of a finding.
type Particulars struct {
	Longest  time.Duration // that it held up one request
	TimedOut int           // webhook calls
	Read     Size          // the largest
	// LargeList is true if the request that it held up longest was one.
	LargeList bool
	// Released counts the requests of all its stalls.
	Released   int
	WorstStall Stall
	// BesideRead is the part of its time in which a large read was running.
	BesideRead time.Duration
	// Step is the step of etcd's with most of its time.
	Step string
	// Collection is what most of its time was spent on, if any one was.
	Collection string
	// Service is that of the first subject, if that is a process. Led or Followed is true if it is known to have.
	Service       string
	Led, Followed bool
	Outages       []Outage
	Gap           Gap
}

// A Stall is many requests released at one instant.
type Stall struct {
	End      time.Time
	Length   time.Duration
	Requests int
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
	Cited    `json:"-"`
	// Observed is set for a request, and only if Config.Observe is.
	Observed *Request `json:"-"`
}

// Cited is what a piece of evidence shows.
type Cited struct {
	// Name took Took, by the line. If Joined, that is a trace under Request.
	Request, Name string
	Took          time.Duration
	Joined        bool
	// Entry is set instead for a line of the timeline.
	Entry *Entry
	// StepTime is what the line gives for Step, which may be a call to Webhook.
	Step, Webhook string
	StepTime      time.Duration
	Read          Size
	Failure       string
	// Member, Leader and Term are set for an election.
	Member, Leader, Term string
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
	// Subject is what was at fault, if the cause names one.
	Subject string `json:"subject,omitempty"`
	Gap     Gap    `json:"-"`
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
	// HeldBy is true for each cause whose finding counts it.
	HeldBy [Causes]bool
	// SlowTime is its part of that, and Steps and Webhooks divide it.
	SlowTime            time.Duration
	Steps, Webhooks     []Share
	Resource, KeyPrefix string
	// Processes logged its traces. [Report.LaneOf] knows their numbers.
	Processes []int
}

// A Share is a request's slow time in one step or webhook.
type Share struct {
	Name string
	Time time.Duration
}

// A Lane is one process over time.
type Lane struct {
	Service, Name, Version string
	// Covered are the times in which its logs would show a slow request.
	Covered, Away, Led []Period
}

// A Period is in Unix nanoseconds. An end that has not come is far in the future.
type Period struct{ Start, End int64 }

// Shown returns the cause under which the report shows time that [Config.Observe] was told had cause c.
func (r *Report) Shown(c Cause) Cause {
	if r.ClocksDisagree && c == FrozenEtcd {
		return EtcdWait
	}
	return c
}

func utc(ns int64) time.Time { return time.Unix(0, ns).UTC() }
