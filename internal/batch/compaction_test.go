package batch

import (
	"fmt"
	"testing"
	"time"
)

func TestMembersThatCompactTogetherAreOneCluster(t *testing.T) {
	compaction := func(revision int, took time.Duration) string {
		return fmt.Sprintf(`{"level":"info","ts":%q,"caller":"mvcc/kvstore_compaction.go:66","msg":"finished scheduled compaction",`+
			`"compact-revision":%d,"took":%q,"hash":1398208213}`+"\n", at(0).Add(took).Format(time.RFC3339Nano), revision, took)
	}
	for revision, clusters := range map[int]int{48211: 1, 48212: 2} {
		inFolder(t, "ash/etcd.log", compaction(48211, 40*time.Millisecond), "ash/api.log", apiBlock(1),
			"elm/etcd.log", compaction(revision, 3*time.Second), "elm/api.log", apiBlock(2))
		if got := convert(t, defaultBudget, paths(".")); len(got.Clusters) != clusters {
			t.Errorf("revision %d: %d clusters, want %d", revision, len(got.Clusters), clusters)
		}
	}
}
