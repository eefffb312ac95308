package follow

import (
	"fmt"
	"time"
)

const (
	// A fault that lasts is mentioned this often.
	repeatEvery = 10 * time.Minute
	// damagePerMinute keeps a damaged log from flooding our own.
	damagePerMinute = 20
)

// notes prints warnings at a rate that a process can keep up for months.
type notes struct {
	print func(string)

	said   map[string]bool
	saidAt time.Time

	damaged   int
	damagedAt time.Time
}

// repeating prints the warning of a lasting fault, unless it did so lately.
func (n *notes) repeating(text string) {
	if time.Since(n.saidAt) > repeatEvery {
		n.said, n.saidAt = map[string]bool{}, time.Now()
	}
	if !n.said[text] {
		n.said[text] = true
		n.print(text)
	}
}

// damage prints a warning about a log's text, or counts it for flush.
func (n *notes) damage(text string) {
	if n.damaged == 0 {
		n.damagedAt = time.Now()
	}
	n.damaged++
	if n.damaged <= damagePerMinute {
		n.print(text)
	}
}

// flush says how many warnings were not printed, once the minute or the run is over.
func (n *notes) flush(final bool) {
	if !final && time.Since(n.damagedAt) < time.Minute {
		return
	}
	if hidden := n.damaged - damagePerMinute; hidden > 0 {
		n.print(fmt.Sprintf("warnings about damaged input that were not shown: %d", hidden))
	}
	n.damaged = 0
}
