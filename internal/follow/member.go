package follow

// members tracks which etcd member wrote each part of a stream. etcd prints its
// ID once, as it starts, so the state must keep it when the position passes that line.
type members struct {
	first   string
	changes []memberChange
}

type memberChange struct {
	offset int64
	id     string
}

// at returns the member at an offset. Later calls must not give a smaller one.
func (m *members) at(offset int64) string {
	for len(m.changes) > 0 && m.changes[0].offset < offset {
		m.first, m.changes = m.changes[0].id, m.changes[1:]
	}
	return m.first
}
