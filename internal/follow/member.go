package follow

import (
	"bytes"
	"regexp"
	"sync"
)

// etcd prints its member ID once, as it starts. The parser shows the ID only
// on traces, and the position can pass that line long before the first of
// them, so the line is looked for here as well.
var memberLine = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`starting etcd server[^\n]*?local-member-id[\\": ]+([0-9a-f]+)[\\"]|etcdserver: (?:re)?starting member ([0-9a-f]+) `)
})

// members tracks which etcd member wrote each part of a stream.
type members struct {
	first   string
	changes []memberChange
	recent  []byte // the end of the last chunk, in which a line may have begun
}

type memberChange struct {
	offset int64
	id     string
}

// scan takes the bytes at an offset of the stream.
func (m *members) scan(data []byte, offset int64) {
	const reach = 512 // from the line's message to the end of the ID
	seam := append(m.recent, data[:min(len(data), reach)]...)
	m.search(seam, offset-int64(len(m.recent)))
	m.search(data, offset)
	if len(data) < reach {
		data = seam
	}
	m.recent = append(seam[:0], data[max(0, len(data)-reach):]...)
}

func (m *members) search(text []byte, offset int64) {
	if !bytes.Contains(text, []byte("starting etcd server")) && !bytes.Contains(text, []byte("starting member ")) {
		return
	}
	for _, at := range memberLine().FindAllSubmatchIndex(text, -1) {
		change := memberChange{offset + int64(at[0]), string(text[max(at[2], at[4]):max(at[3], at[5])])}
		if n := len(m.changes); n == 0 || m.changes[n-1].offset < change.offset {
			m.changes = append(m.changes, change)
		}
	}
}

// at returns the member at an offset. Later calls must not give a smaller one.
func (m *members) at(offset int64) string {
	for len(m.changes) > 0 && m.changes[0].offset < offset {
		m.first, m.changes = m.changes[0].id, m.changes[1:]
	}
	return m.first
}
