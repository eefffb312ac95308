package tally

import (
	"math"
	"net/http"
	"time"
)

// logScale is the precision of a logarithm that is kept as an integer, so that the order of a sum does not matter.
const logScale = 1 << 16

// A Load is requests that have ended, with their durations. It is all that the rules need, and far smaller than [Counts].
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

// A ClassLoad is some requests of one class.
type ClassLoad struct {
	// Class is shared, and must not be changed. Compare its value, not the pointer.
	*Class
	Load
	// Max is the duration of the slowest, and Line its place in the file.
	Max  time.Duration
	Line int
}

// Add counts a request.
func (l *ClassLoad) Add(code int, took time.Duration, line int) {
	if l.Requests == 0 || took > l.Max {
		l.Max, l.Line = took, line
	}
	if code < http.StatusInternalServerError && code != http.StatusTooManyRequests {
		l.Served++
	}
	l.Requests++
	l.Busy += int64(took)
	l.logSum += int64(logScale * math.Log(float64(max(took, time.Microsecond))))
}
