//go:build integration && linux

package test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/log2span/log2span/tools/dev/child"
	"github.com/log2span/log2span/tools/dev/logtest"
	"github.com/log2span/log2span/tools/dev/otlptest"
)

// dashboardQueries returns the dashboard's queries as Grafana would send them for all nodes.
func dashboardQueries(t *testing.T) (queries []string) {
	var dashboard struct {
		Panels []struct{ Targets []struct{ Expr string } }
	}
	if err := json.Unmarshal(readFile(t, chart+"/files/dashboard.json"), &dashboard); err != nil || len(dashboard.Panels) == 0 {
		t.Fatal("no panels:", err)
	}
	variables := strings.NewReplacer("$instance", ".*", "$__rate_interval", "5m")
	for _, panel := range dashboard.Panels {
		for _, target := range panel.Targets {
			queries = append(queries, variables.Replace(target.Expr))
		}
	}
	return queries
}

// startPrometheus returns a function that reports whether a query gives any value above 0, from scrapes of target.
func startPrometheus(t *testing.T, listen, target string) func(query string) bool {
	dir := t.TempDir()
	writeFile(t, dir+"/config.yaml", fmt.Sprintf("scrape_configs: [{job_name: log2span, scrape_interval: 1s, static_configs: [{targets: [%q]}]}]\n", target))
	server, err := child.Start(command("prometheus", "--config.file="+dir+"/config.yaml", "--storage.tsdb.path="+dir+"/data", "--web.listen-address="+listen), dir+"/log")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(server.Kill)
	return func(query string) bool {
		req, err := http.NewRequestWithContext(t.Context(), http.MethodGet, "http://"+listen+"/api/v1/query?query="+url.QueryEscape(query), nil)
		if err != nil || server.Err() != nil {
			t.Fatal(err, server.Err())
		}
		var answer struct {
			Data struct {
				Result []struct{ Value [2]any }
			}
		}
		body, err := child.Fetch(http.DefaultClient, req)
		if err != nil || json.Unmarshal(body, &answer) != nil {
			return false // it may still be starting
		}
		return slices.ContainsFunc(answer.Data.Result, func(series struct{ Value [2]any }) bool {
			value, err := strconv.ParseFloat(fmt.Sprint(series.Value[1]), 64)
			return err == nil && value > 0
		})
	}
}

func TestEveryQueryOfTheDashboardHasData(t *testing.T) {
	dir, addrs := t.TempDir(), freeAddrs(t, 2)
	startFollow(t, dir+"/messages", dir+"/logs/*.log", "--state", dir+"/state", "--listen", addrs[0], "--join-wait=1s",
		"--endpoint", otlptest.Start(t, otlptest.Config{}).URL)
	hasData := startPrometheus(t, addrs[1], addrs[0])
	eventually(t, "Prometheus scrapes the follower", func() bool { return hasData("log2span_build_info") })

	// Each round adds ten seconds to the logs, since a rate needs a counter that rises between two scrapes.
	audit, own, at := logtest.New(t, dir+"/logs/audit.log"), logtest.New(t, dir+"/logs/kube-apiserver.log"), time.Now().Add(-24*time.Hour)
	waiting := dashboardQueries(t)
	defer func() { t.Log("no data for:", waiting) }()
	eventually(t, "every query has data", func() bool {
		for range 10 {
			at = at.Add(time.Second)
			audit.Write(logtest.AuditEvent("web", http.StatusOK, at, 4*time.Millisecond) + logtest.AuditEvent("bot", http.StatusGatewayTimeout, at, 800*time.Millisecond))
			own.Write(refused(at))
		}
		time.Sleep(500 * time.Millisecond)
		waiting = slices.DeleteFunc(waiting, hasData)
		return len(waiting) == 0
	})
}

// refused returns the line of an apiserver that cannot connect to its etcd.
func refused(at time.Time) string {
	return at.UTC().Format("W0102 15:04:05.000000") + `       1 logging.go:55] [core] [Channel #1 SubChannel #2]grpc: addrConn.createTransport failed to connect to ` +
		`{Addr: "127.0.0.1:2379", ServerName: "127.0.0.1:2379", }. Err: connection error: desc = "transport: Error while dialing: ` +
		`dial tcp 127.0.0.1:2379: connect: connection refused"` + "\n"
}
