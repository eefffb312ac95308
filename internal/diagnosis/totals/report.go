package totals

import (
	"time"

	"github.com/log2span/log2span/internal/diagnosis/model"
	"github.com/log2span/log2span/internal/diagnosis/rules"
)

// A Report is what the logs say of one cluster. Its JSON form is promised to users, and
// described in docs/report.md. Package render fills in the notes.
// Names are safe to print, and times are in UTC.
type Report struct {
	Health Health `json:"health"`
	// HealthReason is the sentence that says why.
	HealthReason string `json:"health_reason"`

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

	// Traffic is nil unless a log has all requests. Patterns are sentences about the Trend.
	Traffic  *Traffic   `json:"traffic,omitempty"`
	Trend    []TrendRow `json:"trend"`
	Patterns []string   `json:"patterns"`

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
	// UnknownErrors are the most frequent of the error lines that no rule knows, and UnknownErrorLines counts all of them.
	UnknownErrors     []ErrorGroup `json:"unknown_errors"`
	UnknownErrorLines int          `json:"unknown_error_lines"`
	Notes             []string     `json:"notes"`

	Cluster *model.Cluster `json:"-"`
	// Covered is the time that rates are of. Series is nil without Traffic, and unless the Builder tells of each request.
	Covered model.Track `json:"-"`
	Series  *Series     `json:"-"`
	// AllCosts has the clients, resources and webhooks beyond those listed, and KindCounts the lines of each kind of entry.
	AllCosts   map[string]AllCosts `json:"-"`
	KindCounts map[string]int      `json:"-"`
	Lanes      []Lane              `json:"-"`
	// LaneOf has the index in Lanes of each process, or -1.
	LaneOf []int `json:"-"`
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

// A Portion is a part of the slow time.
type Portion struct {
	Time  time.Duration `json:"time_ns"`
	Share float64       `json:"share"`
}

// A Finding is one cause and all that the logs say of it.
type Finding struct {
	Cause *rules.Rule `json:"cause"`
	Title string      `json:"title"`
	Portion
	// Inferred is true if over three quarters of the time were put down to the cause
	// though no line of those requests, or of its subject, says so.
	Inferred bool `json:"inferred"`
	Requests int  `json:"requests"`
	Failed   int  `json:"failed"`
	// FastFailures counts the further requests that it made fail too fast to get a span.
	FastFailures int `json:"fast_failures"`
	// Stalls counts the instants at which three or more of them were released together.
	Stalls   int        `json:"stalls"`
	Start    time.Time  `json:"start"`
	End      time.Time  `json:"end"`
	Detail   string     `json:"detail"`
	Next     string     `json:"next"`
	Subjects []Cost     `json:"subjects"`
	Evidence []Evidence `json:"evidence"`
	// Effects are the entries of the timeline that followed from it, and Chain says so in a sentence, or is "".
	Effects []Entry `json:"effects"`
	Chain   string  `json:"chain"`
	// Health is Outage if it stopped the control plane, and else Degraded.
	Health Health `json:"health"`
	// Periods are the times in which lines show the failure itself, whether or not a request was slow.
	Periods []Period `json:"periods"`
}

// A Period is a stretch of time.
type Period struct {
	Start time.Time `json:"start"`
	End   time.Time `json:"end"`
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
	// Wait or Event is what it cites. Shown is set with Wait, and only if the Builder tells of each request.
	Wait  *model.Wait  `json:"-"`
	Event *model.Event `json:"-"`
	Shown *Request     `json:"-"`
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
	Cause *rules.Rule `json:"cause"`
	// Subject is what was at fault, if the cause names one.
	Subject string `json:"subject,omitempty"`
	// Sources are the processes that logged its requests, and Members the slowest of those.
	Sources []string   `json:"sources"`
	Members []Evidence `json:"members"`
	// Number counts from 1, and Process is the subject if that is one.
	Number  int            `json:"-"`
	Process *model.Process `json:"-"`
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
	// Process is set for a subject of a finding that is one.
	Process *model.Process `json:"-"`
}

// AllCosts are those of one kind. If Exact is true, a name that they lack had no slow request.
type AllCosts struct {
	Costs []Cost
	Exact bool
}

// A Lane is one process over time.
type Lane struct {
	Service, Name string
	Process       *model.Process
	// Covered are the times in which its logs would show a slow request.
	Covered, Away, Led model.Track
}
