package rules

import (
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/log2span/log2span/internal/diagnosis/model"
	"github.com/log2span/log2span/internal/kube"
	"github.com/log2span/log2span/internal/tally"
	"github.com/log2span/log2span/internal/text"
)

// Overload is a client that was served far more than usual and took most of an apiserver's time, while the
// other clients' requests got slower. A stall also slows everyone, and can make a client retry, but then
// nobody is served more. The logs must show a time of usual traffic to compare with.
var Overload = &Rule{
	ID: "overload", Label: "overloaded by a client", Culprit: true, Detect: detectOverloads, Words: overloadWords,
	Refine: func(w *Words, s *Summary) { w.Say("The logs show it %s.", s.When) },
}

var overloadWords = Words{
	Phrase: "an overload", Of: "by",
	Title:  "%s overloaded the apiserver, and slowed the other clients",
	Detail: "No line says what ran out: it can be the apiserver's CPU, or its datastore.",
	Next:   "Lower that client's rate, or give it a FlowSchema of its own. To see its habits and get such a FlowSchema, run `log2span top AUDIT_LOG`.",
}

const (
	// A client dominates a step if it has half of the time in requests, and on average this many in flight.
	// A client that waits for each answer before it asks again stays below that.
	minInFlight = 1.5
	// A flood is at least minFloodSteps such steps, with no pause beyond floodPause. The backlog after a stall takes fewer.
	minFloodSteps = 3
	floodPause    = 6 * model.Second
	// Over a flood the client has minFloodShare of the time, and is served minRise times as often as usual.
	minFloodShare = 0.6
	minRise       = 3
	// The others are harmed if their requests typically take minRise times as long as usual, and at least minHarm.
	minHarm = 10 * time.Millisecond
	// minCompared is the fewest requests that say anything: the client's, the others', and those of the usual traffic.
	minCompared = 10
	// holdsNoCapacity is where a request waits without using the apiserver or etcd.
	holdsNoCapacity = model.InQueue | model.InWebhook | model.InAuth
)

// A flood is a time in which one client dominated one apiserver.
type flood struct {
	model.Interval
	server *model.Process
	client string
	// own and others are the requests of the steps that it dominated.
	own, others tally.Load
	steps       []*model.TrafficStep
}

// A usualTraffic is what an apiserver's traffic is like while a client does not dominate it.
type usualTraffic struct {
	// served is how many of the client's requests a step has, at the upper quartile. others are the rest.
	served int64
	others tally.Load
}

func detectOverloads(c *model.Cluster) (found []Condition) {
	for _, p := range c.Processes() {
		dominated := dominatedTimes(p)
		for _, client := range slices.Sorted(maps.Keys(dominated)) {
			episodes := dominated[client].Bridged(floodPause)
			for _, episode := range episodes.Within(c.Window) {
				if f := floodOf(p, client, episode); len(f.steps) >= minFloodSteps {
					found = append(found, f.conditions(c, usualTrafficOf(p, client, episodes))...)
				}
			}
		}
	}
	return found
}

// dominates leaves out the apiserver's calls to itself, which are many when it starts or when a write keeps failing.
func dominates(s *model.TrafficStep) bool {
	if float64(s.All.Busy) < minInFlight*float64(s.Length()) || s.Busiest() == "" || s.Busiest() == kube.APIServer {
		return false
	}
	busy := s.Of(s.Busiest()).Busy
	return float64(busy) >= minInFlight*float64(s.Length()) && 2*busy >= s.All.Busy
}

func dominatedTimes(p *model.Process) map[string]model.Track {
	times := map[string]model.Track{}
	for _, s := range p.Traffic {
		if dominates(s) {
			times[s.Busiest()] = append(times[s.Busiest()], s.Interval) // the caller joins those that touch
		}
	}
	return times
}

func floodOf(p *model.Process, client string, episode model.Interval) *flood {
	f := &flood{Interval: episode, server: p, client: client}
	for _, s := range p.TrafficIn(episode) {
		if own := s.Of(client); dominates(s) && s.Busiest() == client {
			f.own, f.others, f.steps = f.own.Plus(own), f.others.Plus(s.All.Minus(own)), append(f.steps, s)
		}
	}
	return f
}

func usualTrafficOf(p *model.Process, client string, episodes model.Track) (usual usualTraffic) {
	var served []int64
	for _, s := range p.Traffic {
		if own := s.Of(client); episodes.Overlap(s.Widened(tally.Step)) == 0 {
			served, usual.others = append(served, own.Served), usual.others.Plus(s.All.Minus(own))
		}
	}
	if len(served) > 0 {
		slices.Sort(served)
		usual.served = served[3*len(served)/4]
	}
	return usual
}

func (f *flood) share() float64 { return float64(f.own.Busy) / float64(f.own.Busy+f.others.Busy) }

// rose reports whether the client was served far more than usual, over the whole flood and so not only after a pause.
func (f *flood) rose(usual usualTraffic) bool {
	return f.share() >= minFloodShare && f.own.Served >= max(minCompared, minRise*usual.served*(f.Length()/tally.Step))
}

// harmed reports whether the others were slower in most steps. One stall within a harmless flood is not that.
func (f *flood) harmed(usual usualTraffic) bool {
	limit, slower, faster := max(minHarm, minRise*usual.others.Typical()), 0, 0
	for _, s := range f.steps {
		switch others := s.All.Minus(s.Of(f.client)); {
		case others.Typical() >= limit:
			slower++
		case others.Requests > 0:
			faster++
		}
	}
	return slower >= max(minFloodSteps, faster) && f.others.Typical() >= limit && min(f.others.Requests, usual.others.Requests) >= minCompared
}

func (f *flood) conditions(c *model.Cluster, usual usualTraffic) []Condition {
	if !f.rose(usual) || !f.harmed(usual) || f.onlyWaited(c) {
		return nil
	}
	main := f.mainClass()
	overload := Condition{Subject: Subject{Name: model.Clean(f.client)}, Strength: Correlated, Times: model.Track{f.Interval}, Words: f.words(main, usual)}

	waits := overload
	waits.Places, waits.Whole = model.Anywhere&^holdsNoCapacity, true
	waits.Holds = func(w *model.Wait) bool { // every member applies a write, but a read can stay on its node
		return main.Writes() || w.Process == f.server || w.Process.Stores() && w.Process.Node == f.server.Node
	}
	overload.Outage, overload.Evidence = true, f.slowestRequest()
	return []Condition{waits, overload}
}

// onlyWaited reports whether the client's requests were slow because they queued or called a webhook, which takes
// nothing from others. A request that is not slow has no layers, whatever it waited for.
func (f *flood) onlyWaited(c *model.Cluster) bool {
	var all, waiting int64
	for _, r := range c.Requests {
		if r.Process() != f.server || r.Client != model.Clean(f.client) || !r.Touches(f.Interval) || r.Length() < model.MinStandstill {
			continue
		}
		all += r.Length()
		for _, w := range r.Waits {
			if w.Place.In(holdsNoCapacity) {
				waiting += w.Length()
			}
		}
	}
	return 3*waiting > all
}

// slowestRequest cites the client's slowest, which need not be slow enough for a span. Its time is known only to a step.
func (f *flood) slowestRequest() []*model.Event {
	slowest := &model.Event{Kind: kube.RequestsCounted, Process: f.server, Count: 1}
	for _, s := range f.steps {
		for _, l := range s.Classes {
			if l.Client == f.client && l.Line > 0 && l.Max > slowest.Took {
				slowest.Interval = s.Interval
				slowest.Line = model.Line{File: s.File, Number: l.Line, Name: nameOf(l.Class) + " by " + model.Clean(f.client), Took: l.Max}
			}
		}
	}
	if slowest.Took == 0 {
		return nil
	}
	return []*model.Event{slowest}
}

func nameOf(c *tally.Class) string {
	return model.Clean(strings.TrimSpace(c.Verb + " " + kube.ResourceName(c.Resource, c.Group)))
}

// mainClass returns what the client spent most time on.
func (f *flood) mainClass() (main tally.Class) {
	busy := map[tally.Class]int64{}
	for _, s := range f.steps {
		for _, l := range s.Classes {
			if l.Client == f.client {
				if busy[*l.Class] += l.Busy; busy[*l.Class] > busy[main] {
					main = *l.Class
				}
			}
		}
	}
	return main
}

func (f *flood) words(main tally.Class, usual usualTraffic) *Words {
	w := overloadWords
	w.Say("The other clients' requests typically took %s, up from %s.", text.Duration(f.others.Typical()), text.Duration(usual.others.Typical()))
	w.Say(`On %s, %s went from %s to %s requests a second, and took %s of all time in requests, above all with "%s".`,
		f.server.Name(), model.Clean(f.client),
		text.Rate(float64(usual.served)/time.Duration(tally.Step).Seconds()), text.Rate(float64(f.own.Served)/f.Duration().Seconds()),
		text.Percent(f.share()), nameOf(&main))
	return &w
}
