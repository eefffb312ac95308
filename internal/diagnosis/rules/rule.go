// Package rules has one rule for each cause: what shows it, the thresholds that
// it needs and the words for it. A rule reads the model and returns conditions.
// It knows no other rule; package diagnosis ranks them.
package rules

import (
	"cmp"
	"slices"

	"github.com/log2span/log2span/internal/diagnosis/model"
)

// A Rule finds one cause.
type Rule struct {
	// ID is the cause's name in JSON, on spans and in metrics. Label is a few words for a table.
	ID, Label string
	// Culprit is true if it names one. The others only say where the time went, because the logs show no more.
	Culprit bool
	// Stalls is true if it holds up every request at once, so that they end together.
	Stalls bool
	// Detect returns the conditions that touch the cluster's window.
	Detect func(*model.Cluster) []Condition
	// Subject, if set, says who or what to look at for a wait whose condition does not.
	Subject func(*model.Wait) Subject
	Words   Words
	// Refine, if set, fits the words of a finding to what the logs show.
	Refine func(*Words, *Summary)
}

// String returns the ID.
func (r *Rule) String() string { return r.ID }

// MarshalText implements [encoding.TextMarshaler].
func (r *Rule) MarshalText() ([]byte, error) { return []byte(r.ID), nil }

// A Strength says how sure a condition is. The strongest is the least.
type Strength uint8

// The strengths.
const (
	Logged      Strength = iota // a line of the request, or of the subject, says so
	Correlated                  // other lines fit it
	FromSilence                 // a log that would have shown otherwise does not
)

// A Subject is who or what is at fault: a process, or else a name. Its zero value is nobody.
type Subject struct {
	Process *model.Process
	Name    string
}

// String returns what an operator calls it.
func (s Subject) String() string { return cmp.Or(s.Name, s.Process.Name()) }

// A Condition is something that went on, and could have held requests up.
type Condition struct {
	// Rule is set by the caller of Detect.
	Rule     *Rule
	Subject  Subject
	Strength Strength
	Times    model.Track
	// It can hold up the waits in Places, of Process if that is set, and of those the ones that Holds accepts if that is set.
	Places  model.Place
	Process *model.Process
	Holds   func(*model.Wait) bool
	// Whole is true if it explains all of a wait that it touches, and not only the overlap.
	Whole bool
	// Outage is true if it is a finding even with no slow request.
	Outage bool
	// LeadUp, if set, is when to look for another cause that brought that about. Otherwise it is Times.
	LeadUp   model.Track
	Evidence []*model.Event
	// Words, if set, replace the rule's.
	Words *Words
}

var always = model.Track{model.Always}

// in returns the condition that a wait's own line states, by naming the place.
func in(places model.Place) []Condition { return []Condition{{Times: always, Places: places}} }

// onlyIn is Detect for a cause that needs nothing more.
func onlyIn(places model.Place) func(*model.Cluster) []Condition {
	return func(*model.Cluster) []Condition { return in(places) }
}

// withCallers returns a condition of one member or of kine, and the same for the apiservers' calls that it held up.
// No line says which member a call went to. So a call counts for as long as a request was waiting in that member.
func withCallers(own Condition) []Condition {
	callers := own
	callers.Times = own.Times.And(own.Process.WaitingIn(own.Places, own.Times.Hull()))
	callers.Process, callers.Whole = nil, false
	return append([]Condition{own}, forCallers(callers)...)
}

// forCallers returns a condition for the apiservers' waits for etcd, and for their gaps and queues.
// A step is printed when it succeeds, so a request that a stall made fail shows only a gap. A stall
// also keeps every seat taken. But both have other causes too, so the condition must cover nearly all.
func forCallers(c Condition) []Condition {
	if len(c.Times) == 0 {
		return nil
	}
	calls, vague := c, c
	calls.Places, vague.Places = model.ForEtcd, model.InGap|model.InQueue
	vague.Holds = func(w *model.Wait) bool {
		return !w.Process.Stores() && !w.Request.Read.Large() && w.Length() >= model.Slack &&
			10*c.Times.Overlap(w.Interval) >= 9*w.Length() && (c.Holds == nil || c.Holds(w))
	}
	return []Condition{calls, vague}
}

// stores returns the members and kine, as far as they have a log.
func stores(c *model.Cluster) []*model.Process {
	return slices.DeleteFunc(slices.Clone(c.Processes()), func(p *model.Process) bool {
		return !p.Stores() || p.Final() != p || len(p.Logs) == 0
	})
}

// waitsOfStores returns, for each store, the condition that some request of its own waited in those places.
// It holds up that store's waits in the further places, and its callers.
func waitsOfStores(c *model.Cluster, places, further model.Place) (found []Condition) {
	for _, p := range stores(c) {
		if times := p.Waiting(places); len(times) > 0 {
			shown := Condition{Subject: Subject{Process: p}, Times: times}
			found = append(found, forCallers(shown)...)
			shown.Process, shown.Places = p, further
			found = append(found, shown)
		}
	}
	return found
}

// The ways to find a wait's subject.

func itsProcess(w *model.Wait) Subject { return Subject{Process: w.Process} }

func itsOperation(w *model.Wait) Subject { return Subject{Name: w.Request.Name} }

// itsReader returns the client of a read or, if none is known, what it read.
func itsReader(w *model.Wait) Subject {
	r := w.Request
	if r.Client != "" {
		return Subject{Name: r.Client}
	}
	return Subject{Name: cmp.Or(r.Collection(), r.KeyPrefix, r.Name)}
}
