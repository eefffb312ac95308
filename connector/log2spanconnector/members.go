package log2spanconnector

import (
	"maps"
	"strings"

	"github.com/log2span/log2span/converter/tree"
)

// members has etcd's member ID for each log that has shown one. etcd prints it
// once, as it starts, so it must be stored for longer than that line is. Entries
// of the write-ahead log share a value, so it is never changed in place.
type members map[string]string

// noteMember remembers the ID that t shows, if it is the line that names its log's writer.
func (c *cluster) noteMember(log string, t *tree.Trace) {
	id := t.Source.Member
	if t.Root.Kind != tree.KindEvent || id == "" || t.Event.Subject != id || t.Origin.Log != log || c.members[log] == id {
		return
	}
	known := members{}
	if len(c.members) < c.cfg.MaxStreams {
		maps.Copy(known, c.members)
	} else { // each restart of a container begins another log
		for key := range c.streams {
			if member, ok := c.members[key.log()]; ok {
				known[key.log()] = member
			}
		}
	}
	known[log] = strings.Clone(id)
	c.members = known
}
