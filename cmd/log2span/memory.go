package main

import (
	"os"
	"runtime/debug"
)

// tuneMemory sets the garbage collector for a run over files, unless the user
// has. Such a run keeps little and allocates much, so at Go's default it would
// collect some hundred times a second. The limit is soft: it holds the process
// under 100 MB where it can, and costs time where a decoder's window does not fit.
func tuneMemory() {
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(300)
	}
	if os.Getenv("GOMEMLIMIT") == "" {
		debug.SetMemoryLimit(68 << 20)
	}
}
