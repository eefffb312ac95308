package rules_test

import (
	"strconv"
	"strings"
	"testing"

	"github.com/log2span/log2span/converter/tree"
	"github.com/log2span/log2span/internal/diagnosis"
	"github.com/log2span/log2span/internal/diagnosis/totals"
	"github.com/log2span/log2span/internal/kube"
	"github.com/log2span/log2span/tools/dev/built"
)

type (
	cases  = map[string]built.Case
	traces = built.Traces
)

// three returns a cluster of the members a, b and c, which a leads.
func three(more ...*tree.Trace) traces { return append(built.Members("a", "b", "c"), more...) }

// first returns the first finding.
func first(all ...*tree.Trace) totals.Finding {
	return built.Run(diagnosis.Config{}, all...).Findings[0]
}

// repeat returns what one gives for n times, each that much after the last.
func repeat(n int, every int64, one func(at int64) *tree.Trace) (all traces) {
	for i := range int64(n) {
		all = append(all, one(i*every))
	}
	return all
}

// logged returns a failure line that a service printed n times, a second apart, in a log of that name.
func logged(n int, service, log string, from int64, event tree.Event) traces {
	return repeat(n, 1000, func(at int64) *tree.Trace { return built.Failure(service, log, from+at, event) })
}

// byAPIServer is logged for the one apiserver.
func byAPIServer(n int, from int64, event tree.Event) traces {
	return logged(n, kube.APIServer, "api", from, event)
}

// answered returns the audit event of a request with a status. One of no length has failed at once.
func answered(verb, url string, from, to int64, status int, reason string) *tree.Trace {
	s := built.Span(tree.KindAPI, verb, from, to, "url", url, "code", strconv.Itoa(status), "failure", reason, "user", "ines", "user-agent", "kubectl/v1")
	if status >= 429 {
		s.Error = strconv.Itoa(status)
	}
	t := built.Trace(tree.Kubernetes, "api", s)
	if from == to {
		s.Kind, t.Event = tree.KindEvent, &tree.Event{Kind: kube.RequestFailed}
	}
	return t
}

// refused returns n requests that failed at once, 100 ms apart.
func refused(n int, verb, url string, from int64, status int, reason string) traces {
	return repeat(n, 100, func(at int64) *tree.Trace { return answered(verb, url, from+at, from+at, status, reason) })
}

const pod = "/api/v1/namespaces/shop/pods/web"

// says checks that the words of the first finding have the phrases in their order, and none that begins with "!".
func says(t *testing.T, all traces, phrases ...string) {
	t.Helper()
	f := first(all...)
	whole := f.Title + " " + f.Detail + " " + f.Next
	rest := whole
	for _, phrase := range phrases {
		var found bool
		if absent, ok := strings.CutPrefix(phrase, "!"); ok {
			found = !strings.Contains(whole, absent)
		} else {
			_, rest, found = strings.Cut(rest, phrase)
		}
		if !found {
			t.Errorf("want %q in: %s", phrase, whole)
			return
		}
	}
}

// started returns an apiserver's first line.
func started(at int64, version string) *tree.Trace {
	return built.ServerEvent(kube.APIServerStarted, "", at, "version", version)
}
