package log2spanconnector

import (
	"errors"
	"fmt"
	"time"
	_ "time/tzdata" // Collector images often have no zone files

	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/config/configopaque"

	"github.com/log2span/log2span/converter"
	"github.com/log2span/log2span/internal/engine"
)

// Config is the connector's section of the Collector's configuration.
type Config struct {
	// Storage is the storage extension that keeps what has been acknowledged and
	// not yet delivered, so that a crash or a restart loses no span and no join.
	Storage *component.ID `mapstructure:"storage"`
	// AcceptLoss lets the connector run without Storage, and so lose what it holds in a crash.
	AcceptLoss bool `mapstructure:"accept_loss"`
	// FlushOnShutdown sends all that is held at a shutdown, where the next start would
	// go on with its joins. It is for a last run. Without Storage that is always done.
	FlushOnShutdown bool `mapstructure:"flush_on_shutdown"`

	// ClusterAttribute is the resource attribute that names the cluster. Traces
	// are joined only if they have the same value, and never if they have none.
	// Empty means that all logs are of one cluster.
	ClusterAttribute string `mapstructure:"cluster_attribute"`
	// Timezone is the zone of logs that show none: a name such as
	// Europe/Berlin, or an offset such as +08:00.
	Timezone string `mapstructure:"timezone"`

	// Join puts etcd's traces under the API requests that caused them.
	Join bool `mapstructure:"join"`
	// JoinWait is how long, in the logs' own time, a trace waits for its partners.
	JoinWait time.Duration `mapstructure:"join_wait"`
	// AlignClocks moves etcd's times onto the apiserver's clock.
	AlignClocks bool `mapstructure:"align_clocks"`
	// MinDuration keeps only the requests that took at least this long.
	MinDuration time.Duration `mapstructure:"min_duration"`
	// APIMinDuration is the length from which a request in an audit log or an httplog line gets a span.
	APIMinDuration time.Duration `mapstructure:"api_min_duration"`
	// Redact replaces names with stable hashes, keyed with RedactKey or else with
	// a random key that is stored. Of a log's resource it keeps only the cluster attribute.
	Redact    bool                `mapstructure:"redact"`
	RedactKey configopaque.String `mapstructure:"redact_key"`

	// MaxLag is how long, by the wall clock, a trace waits for earlier ones
	// from the other streams of its cluster.
	MaxLag time.Duration `mapstructure:"max_lag"`

	// MaxClusters bounds the clusters that have state, and MaxStreams the
	// streams of each. Beyond that, a quiet one is flushed and forgotten.
	MaxClusters int `mapstructure:"max_clusters"`
	MaxStreams  int `mapstructure:"max_streams"`
	// MaxHeldSpans bounds the spans that wait, in all clusters together.
	// Beyond that, the clusters that hold the most pass their oldest on early.
	MaxHeldSpans int `mapstructure:"max_held_spans"`

	_ struct{} // no unkeyed literals, so that fields can be added
}

// minLag keeps the connector's timer, which runs at a tenth of MaxLag, cheap.
const minLag = 100 * time.Millisecond

// Validate reports every setting that cannot work.
func (c *Config) Validate() error {
	_, err := c.location()
	for _, rule := range []struct {
		broken bool
		text   string
	}{
		{c.Storage == nil && !c.AcceptLoss, "set storage to the ID of a storage extension, such as file_storage; " +
			"or set accept_loss to true if a crash may lose the spans of the last minutes"},
		{c.JoinWait <= 0, "join_wait must be above 0; to turn the join off, set join to false"},
		{c.AlignClocks && !c.Join, "align_clocks needs join, which is what measures the offset"},
		{c.MinDuration < 0 || c.APIMinDuration < 0, "min_duration and api_min_duration cannot be negative"},
		{c.MaxLag < minLag, "max_lag must be at least " + minLag.String()},
		{c.MaxClusters < 1, "max_clusters must be at least 1"},
		{c.MaxStreams < 1, "max_streams must be at least 1"},
		{c.MaxHeldSpans < 1, "max_held_spans must be at least 1"},
	} {
		if rule.broken {
			err = errors.Join(err, errors.New(rule.text))
		}
	}
	return err
}

func (c *Config) options() engine.Options {
	return engine.Options{
		Join:           converter.JoinConfig{Wait: c.JoinWait, Off: !c.Join, AlignClocks: c.AlignClocks},
		Filter:         engine.Filter{MinDuration: c.MinDuration},
		APIMinDuration: c.APIMinDuration,
		Redact:         c.Redact, RedactKey: string(c.RedactKey),
	}
}

// location returns nil if no zone is set.
func (c *Config) location() (*time.Location, error) {
	if c.Timezone == "" {
		return nil, nil
	}
	if t, err := time.Parse("-07:00", c.Timezone); err == nil {
		_, offset := t.Zone()
		return time.FixedZone(c.Timezone, offset), nil
	}
	zone, err := time.LoadLocation(c.Timezone)
	if err != nil {
		return nil, fmt.Errorf("timezone %q: want a zone such as Europe/Berlin, or an offset such as +08:00", c.Timezone)
	}
	return zone, nil
}

// The waits that follow from MaxLag.

// tick is how often time is moved on.
func (c *Config) tick() time.Duration { return min(c.MaxLag/10, time.Second) }

// companionWait is the least that a line waits for its companions, and half the most. It is in whole ticks.
func (c *Config) companionWait() time.Duration { return (c.MaxLag/4 + c.tick() - 1).Truncate(c.tick()) }

// cutOff is the silence after which the rest of an open block is given up.
func (c *Config) cutOff() time.Duration { return max(6*c.MaxLag, time.Minute) }

// overdue ends a trace's wait for a stream that keeps sending earlier ones and
// never catches up, as one read in the wrong zone does.
func (c *Config) overdue() time.Duration { return 30 * c.MaxLag }

// forget is the silence after which a stream is dropped, and with it what its
// earlier lines showed: the member's ID, the zone.
func (c *Config) forget() time.Duration { return max(c.overdue(), time.Hour) }

// stuck is the longest that a stream which keeps sending may leave a block
// open. Until it is closed, no later logs of its cluster can leave the storage.
func (c *Config) stuck() time.Duration { return max(c.overdue(), 10*time.Minute) }

// keep is how long logs stay stored after their traces have left. A request that is
// still held may have begun a JoinWait before they did.
func (c *Config) keep() time.Duration { return c.JoinWait + replayContext }
