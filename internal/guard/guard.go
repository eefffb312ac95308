// Package guard keeps a panic on one input from ending the process. A follower
// would meet that input again at every start, and a Collector has other work.
package guard

import (
	"fmt"
	"path"
	"runtime"
	"strings"
)

// Try calls work, and returns its panic as an error.
func Try(work func()) error { return new(Guard).Try(work) }

// A Guard is Try for work that calls back into a caller's code. The zero value is ready to use.
type Guard struct{ outside bool }

// Try calls work, and returns its panic as an error, unless that began in Outside.
func (g *Guard) Try(work func()) (err error) {
	g.outside = false
	done := false
	defer func() {
		if done || g.outside {
			return
		}
		if cause := recover(); cause != nil { // nil is runtime.Goexit
			err = fmt.Errorf("log2span has a bug, please report it: %v, at %s", cause, origin())
		}
	}()
	work()
	done = true
	return nil
}

// Outside calls the caller's code, whose panics are the caller's to see.
func (g *Guard) Outside(callback func()) {
	g.outside = true
	callback()
	g.outside = false
}

// origin returns the file and line at which the panic being recovered began.
func origin() string {
	var callers [16]uintptr
	const ownFrames = 3 // Callers, origin and the deferred function
	frames := runtime.CallersFrames(callers[:runtime.Callers(ownFrames, callers[:])])
	for {
		frame, more := frames.Next()
		if !more || !strings.HasPrefix(frame.Function, "runtime.") {
			return fmt.Sprintf("%s/%s:%d", path.Base(path.Dir(frame.File)), path.Base(frame.File), frame.Line)
		}
	}
}
