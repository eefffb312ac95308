package failure

import (
	"strings"

	"github.com/log2span/log2span/converter/tree"
	"github.com/log2span/log2span/internal/kube"
)

// crashRows are the last words of a process that do not go through its logger. They
// are from Go's runtime, and from cobra, which prints the error that a command returns.
var crashRows = []Row{
	{
		Program: GoRuntime, Begins: "panic: ", Marker: "panic: ", Versions: "all", Kind: kube.FatalExit, take: ownWords,
		Example: `panic: freepages: failed to get all reachable pages (page 12: multiple references)`,
		Gives:   "reason=corrupt detail=panic: freepages: failed to get all reachable pages (page …: multiple references)",
	}, {
		Program: GoRuntime, Begins: "fatal error: ", Marker: "fatal error: ", Versions: "all", Kind: kube.FatalExit, take: ownWords,
		Example: `fatal error: runtime: out of memory`, Gives: "reason=out of memory detail=fatal error: runtime: out of memory",
	}, {
		Program: CommandLine, Begins: "Error: unknown flag: ", Marker: "unknown flag: ", Versions: "all", Kind: kube.FatalExit, take: unknownFlag,
		Example: `Error: unknown flag: --insecure-port`, Gives: "detail=unknown flag: --insecure-port",
	}, {
		Program: CommandLine, Begins: "Error: context deadline", Marker: "Error: context", Versions: "to 1.22", Kind: kube.FatalExit, take: ownWords,
		Example: `Error: context deadline exceeded`, Gives: "reason=no answer detail=Error: context deadline exceeded",
	}, {
		Program: CommandLine, Begins: "Error: failed to ", Marker: "Error: failed to", Versions: "to 1.22", Kind: kube.FatalExit, take: ownWords,
		Example: `Error: failed to create listener: failed to listen on 0.0.0.0:6443: listen tcp 0.0.0.0:6443: bind: address already in use`,
		Gives:   "reason=address already in use detail=Error: failed to create listener: failed to listen on …: listen tcp …: bind: address already in use",
	},
}

func isCrash(text string) bool {
	for i := range crashRows {
		if strings.HasPrefix(text, crashRows[i].Begins) {
			return true
		}
	}
	return false
}

// unknownFlag keeps the flag's name, which a template would hide.
func unknownFlag(l *Line, e *tree.Event) bool {
	e.Detail = strings.TrimPrefix(l.Message, "Error: ")
	if len(e.Detail) > maxTemplate || strings.ContainsAny(e.Detail, "=/") {
		e.Detail = template(e.Detail)
	}
	return true
}
