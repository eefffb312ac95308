package model

import (
	"cmp"
	"maps"
	"slices"

	"github.com/log2span/log2span/internal/kube"
	"github.com/log2span/log2span/internal/tally"
)

const (
	// A TrafficStep tells apart this many clients and classes.
	maxStepClients = 512
	maxStepClasses = 4096
	// Of the steps before the window, one in sampleEvery is kept for trafficMemory, so that the usual traffic
	// before a long flood is known. That is one in 62 s, which does not keep time with a job that runs every minute.
	sampleEvery   = 31
	trafficMemory = 240 * Minute
)

// A TrafficStep is all requests that one apiserver ended in one [tally.Step], fast ones too. It has no streams.
type TrafficStep struct {
	Interval
	All tally.Load
	// File is the first that had some of them.
	File string
	// Classes can have one several times. A Line is 0 if it is in another file. A step before the window has none.
	Classes []tally.ClassLoad

	// clients has the first summed of the Classes. They are summed only if a rule asks, which in a calm time none does.
	clients map[string]tally.Load
	summed  int
	busiest string
}

// Of returns the requests of a client.
func (s *TrafficStep) Of(client string) tally.Load {
	s.sumClients()
	return s.clients[client]
}

// Busiest returns the client whose requests took the most time.
func (s *TrafficStep) Busiest() string {
	s.sumClients()
	return s.busiest
}

func (s *TrafficStep) sumClients() {
	if s.clients == nil {
		s.clients = map[string]tally.Load{}
	}
	for ; s.summed < len(s.Classes); s.summed++ {
		l := &s.Classes[s.summed]
		if before, known := s.clients[l.Client]; known || len(s.clients) < maxStepClients {
			s.clients[l.Client] = before.Plus(l.Load)
			if before.Busy+l.Busy > s.clients[s.busiest].Busy {
				s.busiest = l.Client
			}
		}
	}
}

// keepClasses drops all but the first n, once they count for their clients.
func (s *TrafficStep) keepClasses(n int) {
	s.sumClients()
	s.Classes, s.summed = s.Classes[:n], n
}

// Class returns who asked for what. Its verb is "update" for any write.
func (r *Request) Class() *tally.Class {
	class := &tally.Class{Client: r.Client, Verb: "update"}
	if r.IsList() {
		class.Verb = "list"
	} else if r.Role == kube.Get {
		class.Verb = "get"
	}
	if path, ok := kube.ParseAPIPath(r.Object); ok {
		class.Resource, class.Group = path.Resource, path.Group()
	}
	return class
}

// AddTraffic learns of requests that p has ended. It keeps their Loads.
func (p *Process) AddTraffic(s *tally.Slice) {
	if len(s.Loads) == 0 {
		return
	}
	step := p.trafficStep(s)
	for i := range s.Loads {
		step.All = step.All.Plus(s.Loads[i].Load)
		if s.File != step.File {
			s.Loads[i].Line = 0
		}
	}
	if step.Classes == nil {
		step.Classes = s.Loads
	} else {
		step.Classes = append(step.Classes, s.Loads...)
	}
	if len(step.Classes) > maxStepClasses {
		step.keepClasses(maxStepClasses)
	}
}

func (a *activity) trafficStep(s *tally.Slice) *TrafficStep {
	i, found := slices.BinarySearchFunc(a.Traffic, s.Start, func(step *TrafficStep, start int64) int { return cmp.Compare(step.Start, start) })
	if !found {
		a.Traffic = slices.Insert(a.Traffic, i, &TrafficStep{Interval: Interval{s.Start, s.Start + tally.Step}, File: s.File})
	}
	return a.Traffic[i]
}

// forgetTraffic keeps only samples of the steps before an instant, and of those only the larger clients.
func (a *activity) forgetTraffic(before int64) {
	a.Traffic = slices.DeleteFunc(a.Traffic, func(s *TrafficStep) bool {
		return s.End < before-trafficMemory || s.End < before && s.Start/tally.Step%sampleEvery != 0
	})
	for _, s := range a.Traffic {
		if s.End < before && s.Classes != nil {
			s.keepClasses(0)
			maps.DeleteFunc(s.clients, func(client string, l tally.Load) bool { return 100*l.Requests < s.All.Requests && client != s.busiest })
			s.Classes, s.clients = nil, maps.Collect(maps.All(s.clients)) // a map does not shrink
		}
	}
}

// TrafficIn returns the steps that overlap v.
func (a *activity) TrafficIn(v Interval) []*TrafficStep {
	from, _ := slices.BinarySearchFunc(a.Traffic, v.Start+1, func(s *TrafficStep, at int64) int { return cmp.Compare(s.End, at) })
	n, _ := slices.BinarySearchFunc(a.Traffic[from:], v.End, func(s *TrafficStep, at int64) int { return cmp.Compare(s.Start, at) })
	return a.Traffic[from : from+n]
}
