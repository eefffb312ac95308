package join

// A coverage counts how many of one log's slow calls the other kind of log
// shows. It tells logs that are whole from those of a part of the cluster, and
// from those of another cluster altogether.
type coverage struct{ calls, shown int }

// A level is coverage in three steps, so that a decision seldom depends on how
// much of a log was read before it.
type level uint8

const (
	hardlyAny level = iota
	some
	most
)

func (c *coverage) add(shown bool) {
	const memory = 256
	c.calls++
	if shown {
		c.shown++
	}
	if c.calls == memory {
		c.calls, c.shown = c.calls/2, c.shown/2
	}
}

// level takes the logs to be whole until a few calls say otherwise.
func (c *coverage) level() level {
	switch share := float64(c.shown+2) / float64(c.calls+2); {
	case share >= 0.55:
		return most
	case share >= 0.2:
		return some
	}
	return hardlyAny
}
