package main

import (
	"fmt"
	"strings"
	"testing"
)

// repeated returns a line n times, with each @ as a time of day that is so many seconds later.
func repeated(n, every int, line string) (log string) {
	for i := range n {
		log += strings.ReplaceAll(line, "@", fmt.Sprintf("10:%02d:%02d", i*every/60, i*every%60)) + "\n"
	}
	return log
}

func TestExcerptsThatStateAFailure(t *testing.T) {
	const (
		klogError = "E0304 @.000000       1 "
		lockError = klogError + "leaderelection.go:367] Failed to update lock: "
		starting  = `{"level":"info","ts":"2026-03-04T10:00:00.533Z","caller":"embed/etcd.go:303","msg":"starting an etcd server","etcd-version":"3.4.16"}` + "\n"
		later     = `{"level":"info","ts":"2026-03-04T10:00:10.533Z","caller":`
	)
	for name, c := range map[string]struct {
		log, first, says string
	}{
		"a client is told that etcd is full": {
			repeated(1, 0, klogError+`controller.go:195] "Failed to update lease" err="etcdserver: mvcc: database space exceeded"`), "no-space", "has the alarm nospace",
		},
		"a lease finds it full": {repeated(3, 2, lockError+"etcdserver: mvcc: database space exceeded"), "no-space", "health: outage"},
		"or without a leader":   {repeated(3, 2, lockError+"etcdserver: no leader"), "no-quorum", "health: outage"},
		"or locked":             {repeated(3, 2, lockError+"rpc error: code = Unknown desc = database is locked"), "slow-sql", "3 calls failed"},
		"MicroK8s has dqlite": {
			repeated(3, 2, "Mar 04 @ pine microk8s.daemon-kubelite[7]: "+klogError+
				"status.go:71] apiserver received an error that is not an metav1.Status: exec (try: 500): database is locked"),
			"slow-sql", "the datastore, dqlite, was slow",
		},
		"queries that time out": {
			repeated(3, 10, `Mar 04 @ pine microk8s.daemon-k8s-dqlite[7]: time="2026-03-04T@Z" level=error msg="error in txn: query (try: 0): context deadline exceeded"`),
			"slow-sql", "no answer",
		},
		"an election that does not end": {
			repeated(3, 2, `{"level":"info","ts":"2026-03-04T@.000Z","logger":"raft","caller":"etcdserver/zap_raft.go:77","msg":"a1 is starting a new election at term 9"}`),
			"no-quorum", "no leader",
		},
		"k3s exits, and systemd's lines are missing": {
			repeated(1, 0, `Mar 04 @ pine k3s[7]: time="2026-03-04T@Z" level=fatal msg="starting kubernetes: preparing server: context deadline exceeded"`),
			"restart", "health: outage. k3s exited with an error",
		},
		"etcd answers no handshake": {
			repeated(3, 20, `W0304 @.000000       1 logging.go:55] [core] [Channel #1 SubChannel #2]grpc: addrConn.createTransport failed to connect to `+
				`{Addr: "127.0.0.1:2379", ServerName: "127.0.0.1:2379", }. Err: connection error: desc = "transport: authentication handshake failed: context deadline exceeded"`),
			"", "cannot connect to etcd at 127.0.0.1:2379: no answer",
		},
		"etcd cannot open its database": {
			starting + later + `"etcdserver/backend.go:86","msg":"db file is flocked by another process, or taking too long"}` + "\n",
			"", "health: degraded. at 10:00:10, etcd on pasted.log cannot finish starting",
		},
		"etcd's start goes no further": {
			starting + later + `"netutil/netutil.go:121","msg":"failed to resolve URL Host"}` + "\n",
			"", "health: unknown. a member of etcd began to start",
		},
		"or it does": {
			starting + later + `"etcdserver/raft.go:536","msg":"restarting local member","cluster-id":"c1","local-member-id":"a1"}` + "\n",
			"", "health: healthy",
		},
		"errors before the first line that shows whose they are": {
			repeated(3, 2, klogError+"frobber.go:42] Cannot frob") + repeated(1, 0, klogError+`wrap.go:53] "Timeout or abort while handling"`),
			"", "3× frobber.go:42: cannot frob",
		},
		"too few lines to judge by": {
			repeated(1, 0, klogError+"status.go:71] apiserver received an error that is not an metav1.Status: etcdserver: request timed out"),
			"", "were slow. at 10:00:00, calls to etcd fail",
		},
	} {
		t.Run(name, func(t *testing.T) {
			answer{First: strings.Fields(c.first), Mentions: [][]string{{c.says}}}.check(t, tempFile(t, "pasted.log", c.log))
		})
	}
}

func TestALongJournalHasTheZoneOfItsHost(t *testing.T) {
	const journals = incidents + "dqlite-stopped/snap.microk8s.daemon-"
	// Its traces end before the datastore's error, so by their times alone it would fit better in UTC.
	kubelite := "Mar 03 22:00:00 pine microk8s.daemon-kubelite[77]: I0303 22:00:00.000000       1 server.go:153] Version: v1.28.3\n" +
		"Mar 04 10:00:50 pine microk8s.daemon-kubelite[77]: E0304 10:00:50.000000       1 wrap.go:54] timeout or abort while handling: method=GET URI=\"/api/v1/nodes\"\n"
	folder := folderOf(t, map[string]string{"kubelite.log": kubelite, "dqlite.log": readFile(t, journals+"k8s-dqlite/journal.log")})
	answer{Mentions: [][]string{{"01:00:50"}}, Never: []string{"10:00:50"}}.check(t, folder)
}

func TestAQuietKineLogShowsTheDatastore(t *testing.T) {
	folder := folderOf(t, map[string]string{
		"kine.log":      "\x1b[36mINFO\x1b[0m[2026-03-04T10:00:00.486380742Z] Kine available at http://127.0.0.1:2379\n",
		"apiserver.log": strings.ReplaceAll(readFile(t, incidents+"dqlite-stopped/snap.microk8s.daemon-kubelite/journal.log"), "sql: database is closed", "EOF"),
	})
	answer{Mentions: [][]string{{"kine's database"}}, Never: []string{"move etcd"}}.check(t, folder)
}

func TestEtcdCannotVouchForAnApiserverThatShowsNoRequests(t *testing.T) {
	folder := folderOf(t, map[string]string{
		"etcd.log":           repeated(2, 60, `{"level":"info","ts":"2026-03-04T@.000Z","caller":"mvcc/index.go:214","msg":"compact tree index","revision":9}`),
		"kube-apiserver.log": repeated(1, 0, "I0304 @.000000       1 server.go:147] Version: v1.33.2"),
	})
	answer{Mentions: [][]string{{"health: unknown. etcd's logs show nothing that matters"}}}.check(t, folder)
}

func TestRedactionKeepsTheAPIOfADiscoveryRequest(t *testing.T) {
	answer{Flags: []string{"--redact"}, First: []string{"aggregated-api"}, Never: []string{"no printed step"}}.check(t, cutScenarios+"aggregated-api-down")
}

func TestTopLeavesOutAnOperatorsOwnEndpoints(t *testing.T) {
	line := repeated(1, 0, `2026-03-04T@.000000000Z stderr F I0304 @.000000       1 httplog.go:96] "HTTP" verb="GET" URI="/metrics" latency="2ms" `+
		`userAgent="CLIENT/1" audit-ID="CLIENT" srcIP="10.0.0.7:40112" resp=200`)
	folder := folderOf(t, map[string]string{
		"pods/shop_shop-operator-1_0a1b/operator/0.log":                  strings.ReplaceAll(line, "CLIENT", "scraper"),
		"pods/kube-system_kube-apiserver-cp-1_0a1c/kube-apiserver/0.log": strings.ReplaceAll(line, "CLIENT", "deployer"),
	})
	if out := execute(t, nil, "top", folder).want(t, exitOK).stdout; strings.Contains(out, "scraper") || !strings.Contains(out, "deployer") {
		t.Error(out)
	}
}

func TestMembersThatPublishToOneClusterAreNotKeptApart(t *testing.T) {
	files := map[string]string{}
	for i, host := range []string{"ash", "birch", "cedar"} {
		files[host+"/var/log/etcd.log"] = readFile(t, incidents+"disks-stall-together/"+host+".log")
		files[host+"/var/log/kube-apiserver.log"] = fmt.Sprintf("I0304 10:00:0%d.000000       1 server.go:147] Version: v1.30.2\n", i)
	}
	answer{Mentions: [][]string{{"storage that they share"}}, Never: []string{"kept apart"}}.check(t, folderOf(t, files))
}

func TestAnExitIsToldOnce(t *testing.T) {
	log := `Mar 04 10:00:12 pine k3s[7]: {"level":"warn","ts":"2026-03-04T10:00:12.000Z","caller":"wal/wal.go:805","msg":"slow fdatasync","took":"11.4s"}
Mar 04 10:00:13 pine k3s[7]: time="2026-03-04T10:00:13Z" level=fatal msg="starting kubernetes: context deadline exceeded"
Mar 04 10:00:14 pine systemd[1]: k3s.service: Main process exited, code=exited, status=1/FAILURE
`
	answer{Mentions: [][]string{{"so k3s exited."}}}.check(t, tempFile(t, "pasted.log", log))
}

func TestAHealthCheckThatFailsAtItsTimeoutWaitedForEtcd(t *testing.T) {
	for end, want := range map[string]string{"02.001": "etcd-wait", "04.003": "etcd-wait", "02.700": "unexplained"} {
		event := `{"kind":"Event","apiVersion":"audit.k8s.io/v1","auditID":"1e7d3a90","stage":"ResponseComplete","requestURI":"/readyz","verb":"get",` +
			`"responseStatus":{"code":500},"requestReceivedTimestamp":"2026-03-04T10:00:00.000000Z","stageTimestamp":"2026-03-04T10:00:` + end + `000Z"}` + "\n"
		answer{First: []string{want}}.check(t, tempFile(t, "audit.log", event))
	}
}

func TestLinesWithACoarseTimeAreNoCopies(t *testing.T) {
	const (
		locked = `Mar 04 @ pine microk8s.daemon-k8s-dqlite[7]: time="2026-03-04T@Z" level=error msg="error in txn: exec (try: 500): database is locked"`
		k3s    = `Mar 04 @ pine k3s[7]: time="2026-03-04T@Z" level=error msg=`
		exited = `Mar 04 @ pine systemd[1]: k3s.service: Main process exited, code=exited, status=1/FAILURE`
		// etcd prints milliseconds up to 3.5.8.
		dropped = `{"level":"warn","ts":"2026-03-04T@.250Z","caller":"rafthttp/peer.go:255",` +
			`"msg":"dropped internal Raft message since sending buffer is full (overloaded network)","local-member-id":"a1","remote-peer-id":"b2"}`
		retried = `{"level":"warn","ts":"2026-03-04T@.250Z","logger":"etcd-client","msg":"retrying of unary invoker failed",` +
			`"error":"rpc error: code = DeadlineExceeded desc = context deadline exceeded"}`
		audited = `{"kind":"Event","apiVersion":"audit.k8s.io/v1","auditID":"a1","stage":"ResponseComplete","requestURI":"/api/v1/pods","verb":"list",` +
			`"responseStatus":{"code":500},"requestReceivedTimestamp":"2026-03-04T@.249Z","stageTimestamp":"2026-03-04T@.250Z"}`
		publish = `Mar 04 @ pine etcd[7]: publish error: etcdserver: request timed out`
	)
	onTwoNodes := func(line string) string {
		return repeated(1, 0, line) + repeated(1, 0, strings.Replace(line, "pine", "oak", 1))
	}
	for name, c := range map[string]struct {
		log  string
		want int
	}{
		"five calls in a second":         {repeated(5, 0, locked), 5},
		"five lines in a millisecond":    {repeated(5, 0, dropped), 5},
		"five of etcd's client":          {repeated(5, 0, retried), 5},
		"a request that is there twice":  {repeated(2, 0, audited), 1},
		"five with the journal's time":   {repeated(5, 0, publish), 5},
		"two errors in a second":         {repeated(1, 0, k3s+`"it broke"`) + repeated(1, 0, k3s+`"so did this"`), 2},
		"two nodes that fail together":   {onTwoNodes(exited), 2},
		"a line that was written twice":  {repeated(2, 0, strings.Replace(dropped, ".250Z", ".250417Z", 1)), 1},
		"two members that fail together": {onTwoNodes(publish), 2},
	} {
		whole, end := tempFile(t, "whole.log", c.log), tempFile(t, "end.log", c.log[strings.Index(c.log, "\n")+1:])
		for _, paths := range [][]string{{whole}, {whole, end}} {
			r := reportOf(t, paths...)
			got := r.UnknownErrorLines
			for _, entry := range r.Timeline {
				got += entry.Count
			}
			if got != c.want {
				t.Errorf("%s, in %d files: counted %d, want %d", name, len(paths), got, c.want)
			}
		}
	}
}

func TestAnExcerptIsKnownAsAnAPIServersByItsMessages(t *testing.T) {
	for _, line := range []string{
		`I0304 @.000000       1 controller.go:615] quota admission added evaluator for: endpoints`,
		`I0304 @.000000       1 alloc.go:330] "allocated clusterIPs" service="default/web" clusterIPs={"IPv4":"10.96.0.9"}`,
		`{"ts":1772618400000.5,"caller":"service/alloc.go:330","msg":"allocated clusterIPs","v":0,"service":{"name":"web"}}`,
		`I0304 @.000000       1 cidrallocator.go:277] updated ClusterIP allocator for Service CIDR 10.96.0.0/12`,
		`I0304 @.000000       1 controller.go:109] OpenAPI AggregationController: action for item v1.a.example: Rate Limited Requeue.`,
		`W0304 @.000000       1 lease.go:265] Resetting endpoints for master service "kubernetes" to [192.0.2.10]`,
		`W0304 @.000000       1 watcher.go:338] watch chan error: etcdserver: mvcc: required revision has been compacted`,
		`E0304 @.000000       1 controller.go:163] unable to sync kubernetes service: etcdserver: request timed out`,
		`E0304 @.000000       1 metrics.go:110] Error in audit plugin 'webhook' affecting 1 audit events: context deadline exceeded`,
		`E0304 @.000000       1 oidc.go:335] oidc authenticator: initializing plugin: context deadline exceeded`,
		`F0304 @.000000       1 hooks.go:203] PostStartHook "rbac/bootstrap-roles" failed: unable to initialize roles: timed out waiting for the condition`,
	} {
		r := reportOf(t, tempFile(t, "pasted.log", repeated(2, 5, line)))
		if len(r.Coverage) != 1 || r.Coverage[0].Service != "kube-apiserver" {
			t.Errorf("%s\nis taken for a line of %+v", line, r.Coverage)
		}
	}
}
