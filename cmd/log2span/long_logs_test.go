package main

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"time"
)

func auditLogOf(t *testing.T, requests []audited) string {
	t.Helper()
	return tempFile(t, "audit.log", bare(inOrder(requests...)))
}

func after(d time.Duration) string { return auditedFrom.Add(d).Format(time.RFC3339) }

func TestFastFailuresOfALongLogObeyTheFilters(t *testing.T) {
	const every = 5 * time.Minute
	var requests []audited
	for i := range 600 {
		requests = append(requests, audited{id: i, start: time.Duration(i) * every, took: 2 * time.Millisecond, status: `"code":429`, client: "ab"[i%2 : i%2+1]})
	}
	log := auditLogOf(t, requests)
	for flags, want := range map[string]int{
		"":              600,
		"--client a":    300,
		"--exclude a,b": 0,
		"--since " + after(100*every-time.Second) + " --until " + after(110*every-time.Second): 10,
	} {
		if got := reportOf(t, append(strings.Fields(flags), log)...).FastFailures; got != want {
			t.Errorf("%q: %d fast failures, want %d", flags, got, want)
		}
	}
	if got := len(reportOf(t, log, "--since", after(500*every-time.Second)).Timeline); got != 100 {
		t.Errorf("the last 100 have %d entries", got)
	}
}

func TestEarlyOutagesOfALongLogKeepTheirCause(t *testing.T) {
	const refused = `W%s       1 logging.go:55] [core] [Channel #1 SubChannel #2]grpc: addrConn.createTransport failed to connect to ` +
		`{Addr: "127.0.0.1:2379", ServerName: "127.0.0.1:2379", }. Err: connection error: desc = "transport: Error while dialing: ` +
		`dial tcp 127.0.0.1:2379: connect: connection refused"` + "\n"
	var requests []audited
	var own strings.Builder
	for i := range 500 {
		began := time.Duration(i) * 10 * time.Minute
		requests = append(requests, audited{id: i, start: began + time.Second, took: 11 * time.Second})
		for _, second := range []int{0, 1, 3, 6, 11} {
			fmt.Fprintf(&own, refused, auditedFrom.Add(began+time.Duration(second)*time.Second).Format("0102 15:04:05.000000"))
		}
	}
	r := reportOf(t, folderOf(t, map[string]string{"audit.log": bare(inOrder(requests...)), "kube-apiserver.log": own.String()}))
	if len(r.Findings) != 1 || r.Findings[0].Cause != "etcd-unreachable" || r.Findings[0].Requests != len(requests) {
		t.Errorf("%+v", r.Findings)
	}
}

func TestBaselineCountsClientsBeyondThoseListed(t *testing.T) {
	const clients, each = 30, 10
	logWith := func(slowest int) string {
		var requests []audited
		for i := range clients * each {
			client := i / each
			took := 2*time.Second - time.Duration(max(client-slowest, slowest-client))*30*time.Millisecond
			requests = append(requests, audited{id: i, start: time.Duration(i) * 3 * time.Second, took: took, client: fmt.Sprint("client", client)})
		}
		return auditLogOf(t, requests)
	}
	var r struct {
		Baseline struct {
			Changes []struct {
				Kind, Name string
				Count      struct{ Before, After int }
			}
		}
	}
	out := execute(t, nil, "report", "--json", logWith(0), "--baseline", logWith(clients)).want(t, exitOK).stdout
	if err := json.Unmarshal([]byte(out), &r); err != nil {
		t.Fatal(err)
	}
	compared := 0
	for _, c := range r.Baseline.Changes {
		if c.Kind != "client" {
			continue
		}
		if compared++; c.Count.Before != each || c.Count.After != each {
			t.Errorf("%+v", c)
		}
	}
	if compared == 0 {
		t.Error("no client has changed")
	}
}
