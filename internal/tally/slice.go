// Package tally counts all requests of audit logs and httplog lines, fast ones too.
//
//	a format, on every core        the engine, in order of time
//	Packer: a few bytes a request  ->  Counter: each request once  ->  Slice
//
// Sums alone could not tell a request that two logs show from two requests. So
// requests travel packed, in batches that are sorted and merged as traces are.
package tally

import (
	"net/http"
	"slices"
	"time"
)

// Step is the length of a [Slice], in nanoseconds. Steps are fixed in absolute time.
const Step = int64(2 * time.Second)

// A Slice sums up requests that one apiserver ended in one Step. A stream belongs to the step in which it
// was first seen, and so does a request that never ended. One step can come in any number of slices, and how its
// requests are spread over them depends on how the log was read: only their sum has a meaning.
type Slice struct {
	// Start is that of the step, in Unix nanoseconds.
	Start int64
	// First and Last are the times of its earliest and its latest request, or 0 if it has none.
	First, Last int64
	// File is the log's, as it may be shown.
	File string
	// Loads has the requests with a duration, for the rules, which the filters do not affect.
	Loads []ClassLoad
	// Cells has the requests that the filters keep, for reports and metrics.
	Cells []Cell
}

// A Class says who asked for what.
type Class struct {
	// Client is the program in the user agent or, failing that, the address.
	Client string
	// Verb is as an audit event has it: "list", "create", "watch".
	Verb string
	// Group is "" for the core API. Resource is "" for a path such as /readyz.
	Group, Resource, Subresource string
}

// Writes reports whether the verb changes an object.
func (c *Class) Writes() bool {
	switch c.Verb {
	case "create", "update", "patch", "delete", "deletecollection":
		return true
	}
	return false
}

// A Cell has requests of one class that got one answer. A slice can have several such cells.
type Cell struct {
	// Class is shared, and must not be changed. Compare its value, not the pointer.
	*Class
	// User is that of the slowest. An httplog line names none.
	User string
	// Code is the HTTP status, or 0 if the log shows none.
	Code int
	Counts
}

// Add counts a request in the slice's times and Loads.
func (s *Slice) Add(r *Request) {
	if s.First == 0 {
		s.Start, s.First, s.Last = StepOf(r.At), r.At, r.At
	}
	s.First, s.Last = min(s.First, r.At), max(s.Last, r.At)
	k, took := r.shared, r.Took()
	if took < 0 {
		return
	}
	if k.load >= len(s.Loads) || s.Loads[k.load].Class != &k.Class {
		k.load, s.Loads = len(s.Loads), append(s.Loads, ClassLoad{Class: &k.Class})
	}
	s.Loads[k.load].Add(r.Code, took, r.Line)
}

// Keep counts a request in its cell too.
func (s *Slice) Keep(r *Request) {
	cell, took := s.cellOf(r.shared, r.Code), r.Took()
	if cell.Requests == 0 || took > cell.Max {
		cell.User = r.Shown.User
	}
	cell.Add(r.Code, took)
}

func (s *Slice) cellOf(k *sharedClass, code int) *Cell {
	fits := func(i int) bool { return s.Cells[i].Class == &k.Class && s.Cells[i].Code == code }
	if k.cell < len(s.Cells) && s.Cells[k.cell].Class == &k.Class { // else the class is new to this slice
		if fits(k.cell) {
			return &s.Cells[k.cell]
		}
		for k.cell = range s.Cells {
			if fits(k.cell) {
				return &s.Cells[k.cell]
			}
		}
	}
	k.cell, s.Cells = len(s.Cells), append(s.Cells, Cell{Class: &k.Class, Code: code})
	return &s.Cells[k.cell]
}

// Take returns a copy of s that has no spare room, and empties s for the next requests.
func (s *Slice) Take() *Slice {
	taken := *s
	taken.Loads, taken.Cells = slices.Clone(s.Loads), slices.Clone(s.Cells)
	*s = Slice{Loads: s.Loads[:0], Cells: s.Cells[:0]}
	return &taken
}

// Counts sums up any number of requests in bounded memory. Its zero value is
// empty, and its figures do not depend on the order in which it was filled.
type Counts struct {
	// Requests counts all. Failed counts those that got a 5xx, and Rejected a 429.
	Requests, Failed, Rejected int64
	// Latency is that of the requests with a duration: not of streams, of those that never ended, or of GKE's.
	Latency
}

// Add counts one request. A negative duration is none.
func (c *Counts) Add(code int, took time.Duration) {
	c.Requests++
	switch {
	case code >= http.StatusInternalServerError:
		c.Failed++
	case code == http.StatusTooManyRequests:
		c.Rejected++
	}
	if took >= 0 {
		c.Latency.Add(took)
	}
}

// Merge adds other to c, and shares no memory with it.
func (c *Counts) Merge(other *Counts) {
	c.Requests += other.Requests
	c.Failed += other.Failed
	c.Rejected += other.Rejected
	c.Latency.Merge(&other.Latency)
}
