package model

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"time"

	"github.com/log2span/log2span/internal/kube"
	"github.com/log2span/log2span/internal/tally"
)

const (
	// A TrafficStep tells apart this many clients and classes.
	maxStepClients = 512
	maxStepClasses = 4096
	// Of the steps before the window, one in sampleEvery is kept for trafficMemory, so that the calm before
	// a long flood is known. That is one in 62 s, which does not keep time with a job that runs every minute.
	sampleEvery   = 31
	trafficMemory = 240 * Minute
	// logScale is the precision of a logarithm that is kept as an integer, so that the order of a sum does not matter.
	logScale = 1 << 16
)

// A Load is requests that have ended, with their durations.
type Load struct {
	// Served counts those of the Requests that got no 5xx or 429. Busy is the sum of the durations.
	Requests, Served, Busy int64
	logSum                 int64
}

// Plus returns both loads together.
func (l Load) Plus(o Load) Load {
	return Load{l.Requests + o.Requests, l.Served + o.Served, l.Busy + o.Busy, l.logSum + o.logSum}
}

// Minus returns a load without a part of it.
func (l Load) Minus(o Load) Load {
	return Load{l.Requests - o.Requests, l.Served - o.Served, l.Busy - o.Busy, l.logSum - o.logSum}
}

// Typical is the geometric mean of the durations. Like a median it is hardly moved by a few slow requests.
func (l Load) Typical() time.Duration {
	if l.Requests == 0 {
		return 0
	}
	return time.Duration(math.Exp(float64(l.logSum) / logScale / float64(l.Requests)))
}

func loadOf(cell *tally.Cell) Load {
	l := Load{Requests: cell.Timed, Served: max(0, cell.Timed-cell.Failed-cell.Rejected), Busy: int64(cell.Busy)}
	for took, times := range cell.All() {
		l.logSum += times * int64(logScale*math.Log(float64(max(took, time.Microsecond))))
	}
	return l
}

// A TrafficStep is all requests that one apiserver ended in one [tally.Step], fast ones too. It has no streams.
type TrafficStep struct {
	Interval
	All     Load
	Clients map[string]Load
	// Busiest is the client whose requests took the most time.
	Busiest string
	// File is the first that had some of them.
	File string
	// Classes can have one several times. A step before the window has none.
	Classes []ClassLoad
}

// A ClassLoad is some requests of one class.
type ClassLoad struct {
	*tally.Class
	Load
	// Max is the duration of the slowest, and Line its place in the step's File, or 0 if it is in another.
	Max  time.Duration
	Line int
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

// AddTraffic learns of requests that p has ended.
func (p *Process) AddTraffic(s *tally.Slice) {
	var step *TrafficStep
	for i := range s.Cells {
		cell := &s.Cells[i]
		if cell.Timed == 0 {
			continue
		}
		if step == nil {
			step = p.trafficStep(s)
		}
		load := loadOf(cell)
		step.All = step.All.Plus(load)
		if len(step.Classes) < maxStepClasses {
			step.Classes = append(step.Classes, ClassLoad{Class: cell.Class, Load: load, Max: cell.Max})
			if s.File == step.File {
				step.Classes[len(step.Classes)-1].Line = cell.Line
			}
		}
		if before, known := step.Clients[cell.Client]; known || len(step.Clients) < maxStepClients {
			step.Clients[cell.Client] = before.Plus(load)
			if cell.Client != step.Busiest && before.Busy+load.Busy > step.Clients[step.Busiest].Busy {
				step.Busiest = cell.Client
			}
		}
	}
}

func (a *activity) trafficStep(s *tally.Slice) *TrafficStep {
	i, found := slices.BinarySearchFunc(a.Traffic, s.Start, func(step *TrafficStep, start int64) int { return cmp.Compare(step.Start, start) })
	if !found {
		step := &TrafficStep{Interval: Interval{s.Start, s.Start + tally.Step}, File: s.File, Classes: make([]ClassLoad, 0, len(s.Cells))}
		clients := 0
		if i > 0 { // there will be about as many as before
			clients = len(a.Traffic[i-1].Clients)
		}
		step.Clients = make(map[string]Load, clients)
		a.Traffic = slices.Insert(a.Traffic, i, step)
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
			maps.DeleteFunc(s.Clients, func(client string, l Load) bool { return 100*l.Requests < s.All.Requests && client != s.Busiest })
			s.Classes, s.Clients = nil, maps.Collect(maps.All(s.Clients)) // a map does not shrink
		}
	}
}

// TrafficIn returns the steps that overlap v.
func (a *activity) TrafficIn(v Interval) []*TrafficStep {
	from, _ := slices.BinarySearchFunc(a.Traffic, v.Start+1, func(s *TrafficStep, at int64) int { return cmp.Compare(s.End, at) })
	n, _ := slices.BinarySearchFunc(a.Traffic[from:], v.End, func(s *TrafficStep, at int64) int { return cmp.Compare(s.Start, at) })
	return a.Traffic[from : from+n]
}
