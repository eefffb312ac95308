package totals_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/log2span/log2span/converter/tree"
	"github.com/log2span/log2span/internal/diagnosis"
	"github.com/log2span/log2span/internal/diagnosis/totals"
	"github.com/log2span/log2span/internal/kube"
	"github.com/log2span/log2span/tools/dev/built"
)

// Times are in milliseconds.
const minute = 60_000

func run(traces ...built.Traces) *totals.Report {
	return built.Run(diagnosis.Config{}, slices.Concat(traces...)...)
}

// lines returns n lines of a service, every so often from a time on.
func lines(service string, from, every int64, n int, event tree.Event) (traces built.Traces) {
	for i := range int64(n) {
		traces = append(traces, built.Failure(service, "a", from+i*every, event))
	}
	return traces
}

func line(service string, at int64, event tree.Event) built.Traces {
	return lines(service, at, 0, 1, event)
}

// quiet is a sole member whose log covers ten minutes.
func quiet() built.Traces {
	return append(built.Members("a"), built.Quiet("a", 0), built.Quiet("a", 5*minute), built.Quiet("a", 9*minute))
}

func sync(member string, from, to int64) built.Traces {
	return built.Traces{built.Record(member, "slow fdatasync", from, to)}
}

func losesLease(holder string, at int64) built.Traces {
	return slices.Concat(line(holder, at, tree.Event{Kind: kube.LeaseLost, Subject: "kube-system/" + holder}),
		line(holder, at+1, tree.Event{Kind: kube.FatalExit, Reason: kube.ReasonLeaseLost}))
}

var (
	start      = tree.Event{Kind: kube.APIServerStarted, Detail: "v1.34.3"}
	unknown    = tree.Event{Kind: kube.ErrorLine, Caller: "server.go:12", Detail: "failed to frob"}
	timeout    = tree.Event{Kind: kube.RequestTimedOut, Subject: "leases"}
	refused    = tree.Event{Kind: kube.EtcdUnreachable, Subject: "127.0.0.1:2379", Local: true, Reason: kube.ReasonRefused}
	probeFails = tree.Event{Kind: kube.ProbeFailed}
)

func TestChains(t *testing.T) {
	const kcm = "kube-controller-manager"
	for name, c := range map[string]struct {
		traces built.Traces
		chain  string
		health totals.Health
	}{
		"a stalled disk costs two leases": {
			slices.Concat(sync("a", 0, 15_000), losesLease(kube.Scheduler, 10_700), losesLease(kcm, 10_900)),
			"The disk of a stalled for 15.0s, so kube-controller-manager and kube-scheduler lost their leases and exited.", totals.Outage,
		},
		"an operator's lease is no outage": {
			slices.Concat(sync("a", 0, 8_000), losesLease("operator", 8_000)),
			"The disk of a stalled for 8.00s, so operator lost its lease.", totals.Degraded,
		},
		"timeouts": {
			slices.Concat(sync("a", 0, 6_000), lines(kube.APIServer, 5_000, 100, 3, timeout)),
			"The disk of a stalled for 6.00s, so requests timed out.", totals.Degraded,
		},
		"a stall too short to cost a lease": {slices.Concat(sync("a", 0, 1_500), losesLease(kcm, 2_000)), "", totals.Degraded},
		"a lease lost to an apiserver that was away": {
			slices.Concat(sync("a", 0, 9_000), line(kcm, 8_000, tree.Event{Kind: kube.LeaseRenewalFailed, Reason: kube.ReasonRefused}), losesLease(kcm, 9_000)),
			"", totals.Degraded,
		},
		"a lease lost long after": {slices.Concat(sync("a", 0, 9_000), losesLease(kcm, minute)), "", totals.Degraded},
		"a lease lost before":     {slices.Concat(sync("a", 0, 9_000), losesLease(kcm, -1_000)), "", totals.Degraded},
		"an exit for a reason of its own": {
			slices.Concat(sync("a", 0, 9_000), line(kcm, 9_000, tree.Event{Kind: kube.FatalExit, Reason: kube.ReasonPortInUse})), "", totals.Degraded,
		},
	} {
		t.Run(name, func(t *testing.T) {
			r := run(quiet(), c.traces)
			if len(r.Findings) != 1 {
				t.Fatalf("findings: %s", built.Findings(r))
			}
			if f := r.Findings[0]; f.Chain != c.chain || (len(f.Effects) == 0) != (c.chain == "") || r.Health != c.health {
				t.Errorf("%s with %d effects: %q", r.Health, len(f.Effects), f.Chain)
			}
		})
	}
}

func TestAnElectionFollowsOnlyFromTheLeadersDisk(t *testing.T) {
	for member, want := range map[string]int{"a": 1, "c": 0} {
		r := run(built.Members("a", "b", "c"), sync(member, 0, 2_000), built.Traces{built.Wins("b", 1_500, 3)})
		if len(r.Findings) == 0 || len(r.Findings[0].Effects) != want {
			t.Errorf("with a sync on %s: %+v", member, r.Findings)
		}
	}
}

func TestHealth(t *testing.T) {
	for name, c := range map[string]struct {
		traces built.Traces
		want   totals.Health
	}{
		"nothing":                     {nil, totals.Unknown},
		"a quiet etcd":                {quiet(), totals.Healthy},
		"one line of it":              {built.Traces{built.Quiet("a", 0)}, totals.Unknown},
		"a log with no requests":      {line(kube.APIServer, 0, start), totals.Unknown},
		"only a client's log":         {losesLease(kube.Scheduler, 0), totals.Unknown},
		"a client's trouble":          {slices.Concat(quiet(), losesLease(kube.Scheduler, 0), lines("operator", 0, 100, 500, unknown)), totals.Healthy},
		"one timeout":                 {slices.Concat(quiet(), line(kube.APIServer, 0, timeout)), totals.Unknown},
		"several":                     {lines(kube.APIServer, 0, 3_000, 3, timeout), totals.Degraded},
		"clients with bad tokens":     {slices.Concat(quiet(), lines(kube.APIServer, 0, 100, 99, tree.Event{Kind: kube.AuthenticationFailed, Reason: kube.ReasonBadToken})), totals.Unknown},
		"an error now and then":       {slices.Concat(quiet(), lines(kube.Etcd, 0, minute, 9, unknown)), totals.Healthy},
		"errors all the time":         {slices.Concat(quiet(), lines(kube.Etcd, 0, 10_000, 50, unknown)), totals.Degraded},
		"a burst in a long log":       {slices.Concat(quiet(), lines(kube.Etcd, 0, 10, 250, unknown), built.Traces{built.Quiet("a", 600*minute)}), totals.Degraded},
		"the errors of a start":       {slices.Concat(quiet(), line(kube.APIServer, 0, start), lines(kube.APIServer, 1_000, 10, 300, unknown)), totals.Unknown},
		"a start that never is ready": {slices.Concat(quiet(), line(kube.APIServer, 0, start), lines(kube.APIServer, 1_000, 1_000, 200, probeFails)), totals.Degraded},
		"an apiserver that starts before etcd": {
			slices.Concat(quiet(), line(kube.APIServer, 0, start), lines(kube.APIServer, 1_000, 1_000, 4, refused)), totals.Unknown,
		},
		"the only apiserver loses etcd": {lines(kube.APIServer, 0, 1_000, 20, refused), totals.Outage},
		"one of two does": {
			append(lines(kube.APIServer, 0, 1_000, 20, refused), built.On("other", built.Failure(kube.APIServer, "other", 0, start))), totals.Degraded,
		},
		"an alarm":                  {slices.Concat(quiet(), line(kube.Etcd, 0, tree.Event{Kind: kube.Alarm, Subject: "CORRUPT"})), totals.Outage},
		"the only apiserver exits":  {line(kube.APIServer, 0, tree.Event{Kind: kube.FatalExit}), totals.Outage},
		"one member of three exits": {slices.Concat(built.Members("a", "b", "c"), line(kube.Etcd, 0, tree.Event{Kind: kube.FatalExit})), totals.Degraded},
	} {
		t.Run(name, func(t *testing.T) {
			if r := run(c.traces); r.Health != c.want || !strings.HasSuffix(r.HealthReason, ".") {
				t.Errorf("%s, want %s: %s", r.Health, c.want, r.HealthReason)
			}
		})
	}
}

func TestRowsOfTheTimeline(t *testing.T) {
	restart := tree.Event{Kind: kube.MemberStarted, Restart: true}
	defragment := func(at int64) built.Traces {
		return built.Traces{built.Record("a", "finished defragmenting directory", at, at+20)}
	}
	for name, c := range map[string]struct {
		traces built.Traces
		want   string
	}{
		"a start with its health checks": {
			slices.Concat(line(kube.APIServer, 0, start), lines(kube.APIServer, 1_000, 1_000, 40, probeFails)), "kube-apiserver starts",
		},
		"a restart":    {lines(kube.APIServer, 0, minute, 2, start), "kube-apiserver starts; kube-apiserver starts again"},
		"a crash loop": {lines(kube.APIServer, 0, 5*minute, 7, start), "kube-apiserver starts again and again (7 times in 30m00s)"},
		"restarts far apart": {
			lines(kube.APIServer, 0, 20*minute, 3, start), "kube-apiserver starts; kube-apiserver starts again; kube-apiserver starts again",
		},
		"k3s starts etcd twice": {slices.Concat(lines(kube.Etcd, 0, 5_000, 2, restart), defragment(3_000)), "etcd on a starts again"},
		"lines that a better one implies": {
			slices.Concat(lines(kube.APIServer, 0, 1_000, 3, timeout), lines(kube.APIServer, 4, 1_000, 3, tree.Event{Kind: kube.HandlerAborted})),
			"requests for leases time out in kube-apiserver (3 times in 2.00s)",
		},
	} {
		t.Run(name, func(t *testing.T) {
			var rows []string
			for _, e := range run(c.traces).Timeline {
				if !e.Implied {
					rows = append(rows, e.Text)
				}
			}
			if got := strings.Join(rows, "; "); got != c.want {
				t.Errorf("got  %s\nwant %s", got, c.want)
			}
		})
	}
}

func TestEveryKindHasWholeWords(t *testing.T) {
	// These are made from several lines, and the tests of recordings have them.
	derived := []string{kube.LeaderChanged, kube.LeaderKnown, kube.MemberUnreachable, kube.MemberReachable}
	for _, kind := range totals.Kinds {
		if slices.Contains(derived, kind) {
			continue
		}
		r := run(line(kube.Etcd, 0, tree.Event{Kind: kind, Subject: "b", Reason: kube.ReasonRefused}))
		if len(r.Timeline) != 1 || strings.ContainsAny(r.Timeline[0].Text, "${}[]|") || strings.Contains(r.Timeline[0].Text+" ", "  ") {
			t.Errorf("%s: %+v", kind, r.Timeline)
		}
	}
}

func TestUnknownErrorsAreGrouped(t *testing.T) {
	other, rare := unknown, unknown
	other.Caller, rare.Detail = "server.go:99", "failed to twiddle"
	r := run(line(kube.APIServer, 0, start), lines(kube.APIServer, 1_000, 10, 50, rare), lines("operator", minute, 10, 70, unknown),
		lines(kube.APIServer, minute, 1_000, 5, unknown), lines(kube.APIServer, minute, 1_000, 8, other))
	var got []string
	for _, g := range r.UnknownErrors {
		got = append(got, fmt.Sprint(g.Service, " ", g.Source, " ", g.Count, " ", g.Routine, " ", g.End.Sub(g.Start)))
	}
	want := []string{
		"kube-apiserver server.go:99 8 0 7s", "kube-apiserver server.go:12 5 0 4s", "kube-apiserver server.go:12 50 50 490ms", "operator server.go:12 70 0 690ms",
	}
	if !slices.Equal(got, want) || r.UnknownErrorLines != 133 {
		t.Errorf("%d lines in %q", r.UnknownErrorLines, got)
	}
}

func TestAnExitThatIsAnEffectIsNoFindingOfItsOwn(t *testing.T) {
	expired := tree.Event{Kind: kube.CertificateRefused, Party: kube.PartyEtcd, Subject: "127.0.0.1:2379", Reason: kube.ReasonExpired}
	var loop built.Traces
	for at := int64(0); at < 20*minute; at += 5 * minute {
		loop = slices.Concat(loop, line(kube.APIServer, at, start), lines(kube.APIServer, at+1_000, 3_000, 6, expired),
			line(kube.APIServer, at+20_000, tree.Event{Kind: kube.FatalExit, Reason: kube.ReasonNoAnswer}))
	}
	r := run(loop)
	if len(r.Findings) != 1 || r.Health != totals.Outage || !strings.Contains(r.HealthReason, "expired") ||
		!strings.HasSuffix(r.HealthReason, "kube-apiserver exited and kept restarting.") {
		t.Errorf("%s: %s: %s", built.Findings(r), r.Health, r.HealthReason)
	}
}
