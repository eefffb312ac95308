package log2spanconnector

import (
	"context"
	"time"

	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/connector"
	"go.opentelemetry.io/collector/consumer"

	"github.com/log2span/log2span/connector/log2spanconnector/internal/metadata"
	"github.com/log2span/log2span/converter"
	"github.com/log2span/log2span/internal/engine"
)

// NewFactory returns the factory of the log2span connector.
func NewFactory() connector.Factory {
	return connector.NewFactory(metadata.Type, defaultConfig, connector.WithLogsToTraces(create, metadata.LogsToTracesStability))
}

func defaultConfig() component.Config {
	return &Config{
		ClusterAttribute: "k8s.cluster.name",
		Join:             true,
		JoinWait:         converter.DefaultWait,
		APIMinDuration:   engine.DefaultAPIMinDuration,
		MaxLag:           10 * time.Second,
		MaxClusters:      2000,
		MaxStreams:       256,
		MaxHeldSpans:     500_000,
	}
}

func create(_ context.Context, set connector.Settings, config component.Config, next consumer.Traces) (connector.Logs, error) {
	cfg := config.(*Config)
	location, err := cfg.location()
	if err != nil {
		return nil, err
	}
	metrics, err := metadata.NewTelemetryBuilder(set.TelemetrySettings)
	if err != nil {
		return nil, err
	}
	env := &environment{cfg: cfg, options: cfg.options(), location: location, log: set.Logger, metrics: metrics, store: newStore(set.Logger)}
	env.outbox = newOutbox(env, next)
	if err := env.observeRequests(); err != nil {
		return nil, err
	}
	return &logsToTraces{environment: env, id: set.ID, fleet: fleet{environment: env, clusters: map[clusterKey]*cluster{}}}, nil
}
