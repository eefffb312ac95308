//go:build profile

package main

import (
	"log"
	"os"
	"runtime/pprof"
)

// A build with the tag "profile" writes a CPU profile of each run to a new file
// in the folder $LOG2SPAN_PROFILES. "make pgo" uses it.
func init() {
	file, err := os.CreateTemp(os.Getenv("LOG2SPAN_PROFILES"), "*.pprof")
	if err == nil {
		err = pprof.StartCPUProfile(file)
	}
	if err != nil {
		log.Fatal(err)
	}
	exit = func(code int) {
		pprof.StopCPUProfile()
		os.Exit(code)
	}
}
