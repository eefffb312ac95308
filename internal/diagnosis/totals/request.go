package totals

import (
	"slices"
	"time"

	"github.com/log2span/log2span/converter/tree"
	"github.com/log2span/log2span/internal/diagnosis"
	"github.com/log2span/log2span/internal/diagnosis/model"
	"github.com/log2span/log2span/internal/diagnosis/rules"
)

// A Request is one slow request, for a page.
type Request struct {
	Trace *tree.Trace
	model.Description
	Explanation *diagnosis.Explanation
	// Cause is its main one, and HeldBy has each whose finding counts it.
	Cause  *rules.Rule
	HeldBy []*rules.Rule
	// SlowTime is its part of that. Steps, Webhooks and Parts each divide it.
	SlowTime        time.Duration
	Steps, Webhooks []Share[string]
	// Parts are its traces, the outermost first.
	Parts []Part
	// Incident is the [Incident.Number] of its burst, which can turn out too small to be listed.
	Incident int
}

// A Share is the slow time of one step, webhook or cause.
type Share[K comparable] struct {
	Name K
	Time time.Duration
}

// A Part is what one process logged of a request.
type Part struct {
	// Interval is on the clock of that process. [Report.LaneOf] knows its number.
	model.Interval
	Process int
	// Cause has the most of the time that this part, and no other, accounts for. It is nil if that cause is not in HeldBy.
	Cause    *rules.Rule
	SlowTime time.Duration
	Failed   bool
}

func newRequest(it *item) *Request {
	r := &Request{Trace: it.trace, Description: it.Request.Description, Explanation: it.Explanation, Cause: it.Main().Cause(), SlowTime: it.slowTime}
	for _, b := range it.Causes {
		if b.HoldsUp() {
			r.HeldBy = append(r.HeldBy, b.Cause())
		}
	}
	for i, s := range it.Shares {
		if s.Length() >= model.Millisecond {
			r.Steps, r.Webhooks = addShare(r.Steps, s.Wait.Step, it.parts[i]), addShare(r.Webhooks, webhookOf(s), it.parts[i])
		}
	}
	for t := range it.trace.All() {
		r.addPart(it, t)
	}
	return r
}

// addShare gives more time to a name, unless that is empty.
func addShare[K comparable](shares []Share[K], name K, d time.Duration) []Share[K] {
	var none K
	if i := slices.IndexFunc(shares, func(s Share[K]) bool { return s.Name == name }); i >= 0 {
		shares[i].Time += d
	} else if name != none {
		return append(shares, Share[K]{name, d})
	}
	return shares
}

// addPart adds the next of a request's traces.
func (r *Request) addPart(it *item, t *tree.Trace) {
	logged := &it.Request.Parts[len(r.Parts)]
	part := Part{
		Interval: model.Interval{Start: t.Root.Start.At, End: t.Root.End.At},
		Process:  logged.Process.Number, Failed: logged.Failure != "" && r.Failure != "",
	}
	times := map[*rules.Rule]int64{}
	for i, s := range it.Shares {
		if s.Wait.Part != logged {
			continue
		}
		part.SlowTime += it.parts[i]
		if times[s.Condition.Rule] += s.Length(); times[s.Condition.Rule] > times[part.Cause] {
			part.Cause = s.Condition.Rule
		}
	}
	if !slices.Contains(r.HeldBy, part.Cause) {
		part.Cause = nil
	}
	r.Parts = append(r.Parts, part)
}
