package engine

import (
	"slices"
	"strings"
	"testing"
)

// logsOf reads paths, each of which may be followed by "#" and a cluster ID.
func logsOf(paths string) (logs []Log) {
	for word := range strings.FieldsSeq(paths) {
		path, id, _ := strings.Cut(word, "#")
		log := Log{Path: path, ClusterID: id, Etcd: strings.Contains(path, "etcd"), APIServer: strings.Contains(path, "api")}
		if _, pod, ok := strings.Cut(path, "pods/"); ok {
			log.Namespace, _, _ = strings.Cut(pod, "_")
		}
		logs = append(logs, log)
	}
	return logs
}

func TestClusters(t *testing.T) {
	for name, c := range map[string]struct {
		paths      string
		oneCluster bool
		want       string // empty for one cluster
	}{
		"one folder":               {paths: "etcd.log api.log"},
		"a folder for each":        {paths: "/b/etcd/0.log /b/api/0.log /b/api2/0.log"},
		"the kubelet's":            {paths: "pods/kube-system_etcd-a_1/etcd/0.log pods/kube-system_api-a_2/api/0.log"},
		"nodes by name":            {paths: "cp-1/etcd.log cp-1/api.log cp-2/etcd.log cp-2/api.log cp-3/etcd.log"},
		"nodes by ID":              {paths: "ash/etcd.log#1 ash/api.log elm/etcd.log#1 elm/api.log oak/etcd.log#1"},
		"nodes by the user's word": {paths: "ash/etcd.log ash/api.log elm/etcd.log elm/api.log oak/etcd.log", oneCluster: true},
		"a member left over":       {paths: "ash/etcd.log ash/api.log oak/etcd.log"},
		"an etcd for events":       {paths: "etcd.log#1 etcd-events.log#2 api.log"},
		"a member's ID unknown":    {paths: "etcd-a.log#1 etcd-b.log"},

		"two folders":       {paths: "b/prod/etcd.log b/prod/api.log b/test/etcd.log b/test/api.log", want: "prod prod test test"},
		"each with nodes":   {paths: "/x/cp-1/etcd.log /x/cp-1/api.log /x/cp-2/etcd.log /y/cp-1/etcd.log /y/cp-1/api.log", want: "x x x y/cp-1 y/cp-1"},
		"IDs over names":    {paths: "cp-1/etcd.log#1 cp-1/api.log cp-2/etcd.log#2 cp-2/api.log", oneCluster: true, want: "cp-1 cp-1 cp-2 cp-2"},
		"only etcds":        {paths: "etcd-a.log#1 etcd-b.log#2 etcd-c.log#1", want: "1 2 1"},
		"hosted, on a node": {paths: "/pods/a_etcd-0_1/c/0.log /pods/a_api_1/c/0.log /pods/b_etcd-0_1/c/0.log /pods/b_api_1/c/0.log", want: "a a b b"},
	} {
		got := Clusters(logsOf(c.paths), c.oneCluster)
		if !slices.Equal(strings.Fields(strings.Join(got, " ")), strings.Fields(c.want)) {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}
