package log2spanconnector

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/confmap"
)

func load(t *testing.T, settings map[string]any) *Config {
	cfg := defaultConfig().(*Config)
	require.NoError(t, confmap.NewFromStringMap(settings).Unmarshal(cfg))
	return cfg
}

func TestEverySettingIsRead(t *testing.T) {
	cfg := load(t, map[string]any{
		"cluster_attribute": "k8s.cluster.uid", "timezone": "Europe/Berlin", "join": true, "join_wait": "2m", "align_clocks": true,
		"max_lag": "30s", "max_clusters": 1, "max_streams": 2, "max_held_spans": 3,
		"storage": "disk", "accept_loss": true, "flush_on_shutdown": true,
		"min_duration": "1s", "api_min_duration": "2s", "redact": true, "redact_key": "k",
	})
	require.NoError(t, cfg.Validate())
	assert.Equal(t, &Config{
		ClusterAttribute: "k8s.cluster.uid", Timezone: "Europe/Berlin", Join: true, JoinWait: 2 * time.Minute, AlignClocks: true,
		MaxLag: 30 * time.Second, MaxClusters: 1, MaxStreams: 2, MaxHeldSpans: 3,
		Storage: &diskID, AcceptLoss: true, FlushOnShutdown: true,
		MinDuration: time.Second, APIMinDuration: 2 * time.Second, Redact: true, RedactKey: "k",
	}, cfg)
}

func TestEachBadSettingIsNamed(t *testing.T) {
	bad := map[string]any{
		"timezone": "Mars/Olympus", "join_wait": "0s", "align_clocks": true,
		"max_lag": "1ms", "max_clusters": 0, "max_streams": -1, "max_held_spans": 0,
	}
	for key, value := range bad {
		assert.ErrorContains(t, load(t, map[string]any{"join": false, key: value}).Validate(), key)
	}
}

func TestLossMustBeAccepted(t *testing.T) {
	assert.ErrorContains(t, load(t, nil).Validate(), "set storage")
	assert.NoError(t, load(t, map[string]any{"storage": "file_storage"}).Validate())
	assert.NoError(t, load(t, map[string]any{"accept_loss": true}).Validate())
}
