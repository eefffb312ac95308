package roster

import (
	"encoding/binary"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/zeebo/xxh3"

	"github.com/log2span/log2span/converter"
	"github.com/log2span/log2span/converter/tree"
	"github.com/log2span/log2span/internal/kube"
)

var epoch = time.Date(2026, 5, 12, 10, 0, 0, 0, time.UTC)

// tracesOf makes the 20 traces of a log, one a second. A log with "etcd" in its
// name is etcd's, and any other an apiserver's. "~" is a space. What they show follows the path, each after a comma:
//
//	id=N, peer=N    a cluster ID, a member's ID
//	rev=N           the first revision, which rises by 10 a second
//	key=K           the resource in each key
//	ids=A+B         audit-ids that begin so, in turn
//	at=D            how long after the other logs it begins
//	local=D         the clock is that far ahead and prints no zone
//	prints=D        the zone in its timestamps
//	pod=P, host=H   what its wrapper says
func tracesOf(word string) (traces []*tree.Trace) {
	path, rest, _ := strings.Cut(strings.ReplaceAll(word, "~", " "), ",")
	shows := map[string]string{}
	for pair := range strings.SplitSeq(rest, ",") {
		key, value, _ := strings.Cut(pair, "=")
		shows[key] = value
	}
	duration := func(key string) time.Duration {
		d, _ := time.ParseDuration(shows[key])
		return d
	}
	for i := range 20 {
		at := epoch.Add(time.Duration(i)*time.Second + duration("at") + duration("local")).UnixNano()
		end := tree.Time{At: at, Min: at, Max: at}
		t := &tree.Trace{
			Root: &tree.Span{Kind: tree.KindTrace, Start: end.Add(-time.Second), End: end}, Emitter: tree.Kubernetes,
			Source: converter.SourceOfPath(path), Origin: tree.Origin{Log: path, Zone: duration("prints")}, ZoneAssumed: shows["local"] != "",
		}
		binary.BigEndian.PutUint64(t.Root.ID[:], xxh3.HashString(word+strconv.Itoa(i)))
		field := func(key, value string) { t.Root.Fields = append(t.Root.Fields, tree.Field{Key: key, Value: value}) }
		t.Source.Service = kube.APIServer
		if strings.Contains(path, "etcd") {
			t.Emitter, t.Source.Service = tree.Etcd, kube.Etcd
		}
		if shows["pod"]+shows["host"] != "" {
			t.Source.Pod, t.Source.Host = shows["pod"], shows["host"]
		}
		if i == 0 && shows["id"]+shows["peer"] != "" {
			t.Root.Kind, t.Root.Operation = tree.KindRecord, "sent merged snapshot"
			field("cluster-id", shows["id"])
			field("to", shows["peer"])
		}
		if revision, err := strconv.Atoi(shows["rev"]); err == nil {
			field("response_revision", strconv.Itoa(revision+10*i))
		}
		if resource := shows["key"]; resource != "" {
			field("key", "/registry/"+resource+"/shop/n"+strconv.Itoa(i))
		}
		if ids := strings.Split(shows["ids"], "+"); ids[0] != "" {
			field("audit-id", ids[i%len(ids)]+strconv.Itoa(i))
		}
		converter.Interpret(t)
		traces = append(traces, t)
	}
	return traces
}

// settled returns the roster of some logs, noted in a random order, and the last trace of each.
func settled(logs, cluster string) (*Roster, []*tree.Trace) {
	words := strings.Fields(logs)
	r, last := New(cluster), make([]*tree.Trace, len(words))
	for _, i := range rand.New(rand.NewPCG(1, uint64(len(logs)))).Perm(len(words)) {
		for _, last[i] = range tracesOf(words[i]) {
			r.Note(last[i])
		}
	}
	r.Settle()
	for _, t := range last {
		t.Source.Cluster = r.Place(t)
	}
	return r, last
}

func TestClusters(t *testing.T) {
	// pairs gives each folder an etcd's log, which shows what follows the folder's name, and an apiserver's.
	pairs := func(folders ...string) (logs string) {
		for _, word := range folders {
			folder, shows, _ := strings.Cut(word, ",")
			logs += folder + "/etcd.log," + shows + " " + folder + "/api.log "
		}
		return logs
	}
	const byNames, byFolders = "by their names alone", "by their folders alone"
	for name, c := range map[string]struct {
		logs, cluster string
		want          string // empty for one cluster; "-" stands for no name
		says          string
	}{
		"one folder":             {logs: "etcd.log api.log"},
		"a folder for each":      {logs: "/b/etcd/0.log /b/api/0.log /b/api2/0.log"},
		"the kubelet's":          {logs: "pods/kube-system_etcd-a_1/etcd/0.log pods/kube-system_api-a_2/api/0.log"},
		"by cluster ID":          {logs: pairs("ash,id=1", "elm,id=1") + "oak/etcd.log,id=1"},
		"by a peer's ID":         {logs: pairs("ash,peer=f1", "elm,peer=f1")},
		"by revisions":           {logs: pairs("ash,rev=100", "elm,rev=103")},
		"by audit-ids":           {logs: pairs("ash") + "elm/etcd.log elm/api.log,ids=a ash/audit.log,ids=a"},
		"by the user's word":     {logs: pairs("ash", "elm") + "oak/etcd.log", cluster: "prod"},
		"IDs agree, names don't": {logs: pairs("a-master-1,id=1", "b-master-1,id=1")},
		"a member left over":     {logs: pairs("ash") + "oak/etcd.log"},
		"halves left over":       {logs: pairs("cp-1") + "cp-2/etcd.log cp-3/api.log"},
		"a member's ID unknown":  {logs: "etcd-a.log,id=1 etcd-b.log"},
		"a member behind":        {logs: pairs("cp-1,rev=100", "cp-2,rev=3000"), says: byNames},
		"restored from a backup": {logs: "pods/kube-system_etcd-a_1/etcd/0.log,id=1 pods/kube-system_etcd-a_1/etcd/1.log,id=2,at=1h api.log"},
		"rebuilt a day later":    {logs: "etcd-mon.log,id=1 etcd-tue.log,id=2,at=24h api.log"},
		"only the Events' etcd":  {logs: "etcd-events.log api.log"},
		"only Events were slow":  {logs: "etcd-a.log,key=pods etcd-b.log,key=events api.log"},

		"numbered nodes":  {logs: pairs("cp-1", "cp-2") + "cp-3/etcd.log", says: byNames},
		"kube01":          {logs: pairs("kube01", "kube02"), says: byNames},
		"k8smaster1":      {logs: pairs("k8smaster1", "k8smaster2"), says: byNames},
		"kind":            {logs: pairs("kind-control-plane", "kind-control-plane2"), says: byNames},
		"Cluster API":     {logs: pairs("prod-control-plane-x7k2p", "prod-control-plane-9fq4d"), says: byNames},
		"EC2":             {logs: pairs("ip-10-0-1-7.ec2.internal", "ip-10-0-22-130.ec2.internal"), says: byNames},
		"dates below":     {logs: pairs("cp-1/2026-12-23", "cp-2/2026-12-24"), says: byNames},
		"two folders":     {logs: pairs("b/prod", "b/test"), want: "prod prod test test", says: byFolders},
		"numbered":        {logs: pairs("cluster1", "cluster2"), want: "cluster1 cluster1 cluster2 cluster2", says: byFolders},
		"two series":      {logs: pairs("a-cp-1", "b-cp-1") + "a-cp-2/etcd.log b-cp-2/etcd.log", want: "a-cp-1 a-cp-1 b-cp-1 b-cp-1 a-cp-1 b-cp-1", says: byFolders},
		"versions":        {logs: pairs("k8s-1.30", "k8s-1.31"), want: "k8s-1.30 k8s-1.30 k8s-1.31 k8s-1.31", says: byFolders},
		"two domains":     {logs: pairs("cp1.prod", "cp1.test"), want: "cp1.prod cp1.prod cp1.test cp1.test", says: byFolders},
		"two on a host":   {logs: pairs("vm1/a", "vm1/b"), want: "a a b b", says: byFolders},
		"each with nodes": {logs: pairs("/x/cp-1", "/y/cp-1") + "/x/cp-2/etcd.log", want: "x x y/cp-1 y/cp-1 x", says: byFolders},
		"hosted, on a node": {
			logs: "/pods/a_etcd-0_1/c/0.log /pods/a_api_1/c/0.log /pods/b_etcd-0_1/c/0.log /pods/b_api_1/c/0.log", want: "a a b b", says: byFolders,
		},

		"IDs over names":       {logs: pairs("cp-1,id=1", "cp-2,id=2"), cluster: "prod", want: "cp-1 cp-1 cp-2 cp-2"},
		"IDs over revisions":   {logs: pairs("ash,id=1,rev=100", "elm,id=2,rev=100"), want: "ash ash elm elm"},
		"revisions over names": {logs: pairs("cp-1,rev=100", "cp-2,rev=90000"), want: "cp-1 cp-1 cp-2 cp-2"},
		"revisions that cross": {logs: pairs("ash,rev=100", "elm,rev=190"), want: "ash ash elm elm", says: byFolders},
		"only etcds":           {logs: "etcd-a.log,id=1 etcd-b.log,id=2 etcd-c.log,id=1", want: "1 2 1"},
		"streams of one file":  {logs: "all.json:etcd-a,id=1 all.json:etcd-b,id=2", want: "1 2"},
		"two in one folder":    {logs: "etcd-a.log,id=1 etcd-b.log,id=2 apiserver-b.log apiserver-a.log", want: "1 2 2 1"},

		"Events, by ID":        {logs: "etcd-a.log,id=1,key=events etcd-b.log,id=2,key=pods api.log", want: "etcd-events - -"},
		"Events, by name":      {logs: "etcd.log etcd-events.log api.log", cluster: "prod", want: "- prod/etcd-events -"},
		"Events, by revisions": {logs: "etcd-a.log,rev=90000,key=pods etcd-b.log,rev=9,key=events api.log", want: "- etcd-events -"},
		"Events, on each node": {
			logs: pairs("cp-1", "cp-2") + "cp-1/etcd-events.log cp-2/etcd-events.log", want: "- - - - etcd-events etcd-events", says: byNames,
		},
	} {
		r, traces := settled(c.logs, c.cluster)
		var got []string
		for _, trace := range traces {
			got = append(got, trace.Source.Cluster)
		}
		want := make([]string, len(got))
		for i, name := range strings.Fields(c.want) {
			want[i] = strings.TrimPrefix(name, "-")
		}
		if !slices.Equal(got, want) {
			t.Errorf("%s: got %q, want %q", name, got, want)
		}
		said := strings.Join(r.Remarks(), "\n")
		if !strings.Contains(said, c.says) || c.says == "" && strings.Contains(said, "alone") {
			t.Errorf("%s: it says %q, want %q", name, said, c.says)
		}
	}
}

func TestProcesses(t *testing.T) {
	const pod = "pods/kube-system_kube-apiserver-ash_1/kube-apiserver/"
	for name, c := range map[string]struct {
		logs string
		want string // a letter for each process, and its node after "@"
	}{
		"one folder":           {"audit.log kube-apiserver.log etcd.log", "a a b"},
		"named nodes":          {"cp-1/audit.log cp-1/apiserver.log cp-1/etcd.log cp-2/apiserver.log", "a@cp-1 a@cp-1 b@cp-1 c@cp-2"},
		"any folders":          {"x/ash/audit.log x/ash/apiserver.log x/ash/etcd.log,id=1 x/elm/apiserver.log x/elm/etcd.log,id=1", "a@ash a@ash b@ash c@elm d@elm"},
		"any stems":            {"etcd-ash.log apiserver-ash.log etcd-elm.log apiserver-elm.log etcd-oak.log", "a@ash b@ash c@elm d@elm e@oak"},
		"streams of an export": {"e.json:kube-apiserver-audit-aa e.json:kube-apiserver-aa e.json:kube-apiserver-audit-bb", "a a b"},
		"minikube's restarts":  {"m.txt:kube-apiserver~[1f] m.txt:kube-apiserver~[2e]", "a a"},
		"a folder like a node": {"master-logs/apiserver-a.log master-logs/audit-a.log master-logs/apiserver-b.log", "a a b"},
		"pods on one host":     {"e.json,pod=api-1,host=h e.json,pod=api-2,host=h", "a@h b@h"},
		"a pod's restarts":     {pod + "0.log " + pod + "1.log kubernetes/audit.log", "a@ash a@ash a@ash"},
		"by audit-ids":         {"one.log,ids=a two.log,ids=b audit-x.log,ids=b audit-y.log,ids=a", "a b b a"},
		"a node by audit-ids":  {pod + "0.log,ids=a cp-2/apiserver.log,ids=b audit.log,ids=a", "a@ash b@cp-2 a@ash"},
		"one audit log of two": {"one.log,ids=a+x two.log,ids=y+b audit.log,ids=a+b", "a b c"},
		"an ID used again":     {"one.log,ids=a two.log,ids=a,at=1m", "a b"},
	} {
		_, traces := settled(c.logs, "")
		letters := map[tree.Process]string{}
		var got []string
		for _, trace := range traces {
			p := trace.Process()
			if letters[p] == "" {
				letters[p] = string(rune('a' + len(letters)))
			}
			got = append(got, strings.TrimSuffix(letters[p]+"@"+p.Host, "@"))
		}
		if strings.Join(got, " ") != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestZones(t *testing.T) {
	for name, c := range map[string]struct {
		logs string
		want time.Duration // by which the first log is moved back
	}{
		"by audit-ids":           {"api.log,local=5h45m,ids=a audit.log,ids=a", 5*time.Hour + 45*time.Minute},
		"west":                   {"api.log,local=-8h,ids=a audit.log,ids=a", -8 * time.Hour},
		"by etcd's calls":        {"api.log,local=2h,key=pods etcd.log,key=pods", 2 * time.Hour},
		"etcd by the calls":      {"etcd.log,local=2h,key=pods api.log,key=pods", 2 * time.Hour},
		"as etcd prints it":      {"api.log,local=2h etcd.log,prints=2h", 2 * time.Hour},
		"as the apiserver's":     {"etcd.log,local=2h api.log,local=2h,ids=a audit.log,ids=a", 2 * time.Hour},
		"its own node's first":   {"cp-1/api.log,local=2h cp-1/etcd.log,prints=2h cp-2/etcd.log,prints=1h", 2 * time.Hour},
		"siblings disagree":      {"api.log,local=2h etcd-a.log,prints=2h etcd-b.log,prints=1h", 0},
		"in a container":         {"api.log,local=0h etcd.log,prints=2h", 0},
		"proof over a sibling":   {"api.log,local=1h,ids=a audit.log,ids=a etcd.log,prints=2h,at=-1h", time.Hour},
		"another day":            {"api.log,local=24h,ids=a audit.log,ids=a", 0},
		"a sibling of last week": {"api.log,local=2h etcd.log,prints=2h,at=-168h", 0},
		"other requests":         {"api.log,local=2h,ids=a audit.log,ids=b", 0},
		"another cluster's":      {"a/api.log,local=2h,key=pods a/etcd.log b/etcd.log,key=pods,prints=2h b/api.log", 0},
		"a zone that was given":  {"api.log,at=2h,ids=a audit.log,ids=a", 0},
	} {
		r, traces := settled(c.logs, "")
		trace := traces[0]
		before := trace.Root.End.At
		moved := r.FixZone(trace)
		if got := time.Duration(before - trace.Root.End.At); got != c.want || moved != (got != 0) || moved && trace.ZoneAssumed {
			t.Errorf("%s: moved back by %v, want %v", name, got, c.want)
		}
		if said := strings.Join(r.Remarks(), "\n"); strings.Contains(said, Offset(c.want)+" was taken") != (c.want != 0) {
			t.Errorf("%s: it says %q", name, said)
		}
	}
}

func TestAZoneFollowsDaylightSaving(t *testing.T) {
	r, traces := settled("api.log,local=1h,ids=a audit.log,ids=a api.log,local=2h,ids=b,at=3h audit.log,ids=b,at=3h", "")
	for i := 0; i < len(traces); i += 2 {
		if r.FixZone(traces[i]); traces[i].Root.End != traces[i+1].Root.End {
			t.Errorf("the block ends at %v, and its audit event at %v", traces[i].Root.End.UTC(), traces[i+1].Root.End.UTC())
		}
	}
}

func TestALiveRosterStaysSmallAndSettlesSeldom(t *testing.T) {
	r, settlements := NewLive("", true), 0
	const pods = 4 * maxLiveLogs
	for i := range pods {
		for _, trace := range tracesOf("api.log,ids=a" + strconv.Itoa(i) + "-,pod=p" + strconv.Itoa(i))[:1] {
			if r.Note(trace); r.Stale() {
				r.Settle()
				settlements++
			}
		}
	}
	if len(r.logs) > maxLiveLogs || settlements > pods/20 {
		t.Errorf("%d logs are known after %d settlements", len(r.logs), settlements)
	}
}

func TestALiveRosterNoticesSummerTime(t *testing.T) {
	r := NewLive("", true)
	var block, event *tree.Trace
	for hour := range 600 {
		local := "1h"
		if hour == 599 {
			local = "2h"
		}
		shows := ",at=" + strconv.Itoa(hour) + "h,ids=" + strconv.Itoa(hour) + "-"
		blocks, events := tracesOf("api.log,local="+local+shows), tracesOf("audit.log"+shows)
		for i := range blocks {
			block, event = blocks[i], events[i]
			r.Note(block)
			r.Note(event)
		}
	}
	r.Settle()
	if r.FixZone(block); block.Root.End != event.Root.End {
		t.Errorf("the block ends at %v, and its audit event at %v", block.Root.End.UTC(), event.Root.End.UTC())
	}
}
