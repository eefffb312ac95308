package spool

import (
	"time"

	"github.com/log2span/log2span/converter/tree"
)

// eventTexts lists an event's strings, for writing and reading alike.
func eventTexts(e *tree.Event) [10]*string {
	return [...]*string{&e.Kind, &e.Subject, &e.Reason, &e.Detail, &e.Party, &e.Resource, &e.Caller, &e.Writer, &e.To, &e.Cluster}
}

func (e *encoder) event(event *tree.Event) {
	for _, text := range eventTexts(event) {
		e.string(*text)
	}
	for _, n := range [...]int64{event.Term, event.Time, int64(event.Repeats), int64(event.Waited), event.Bytes, event.Expired, event.Revision} {
		e.int(n)
	}
	e.bool(event.Local)
	e.bool(event.Restart)
	e.bool(event.Member != nil)
	if event.Member != nil {
		e.member(event.Member)
	}
}

func (e *encoder) member(m *tree.Member) {
	for _, text := range [...]string{m.Name, m.Version, m.Address, m.PeerAddress} {
		e.string(text)
	}
	e.int(int64(m.Heartbeat))
	e.strings(m.Voters)
	e.count(len(m.Peers))
	for _, peer := range m.Peers {
		e.string(peer.Name)
		e.string(peer.Address)
	}
}

func (d *decoder) event() (event tree.Event) {
	for _, text := range eventTexts(&event) {
		*text = d.string()
	}
	event.Term, event.Time, event.Repeats = d.int(), d.int(), int(d.int())
	event.Waited, event.Bytes, event.Expired = time.Duration(d.int()), d.int(), d.int()
	event.Revision = d.int()
	event.Local, event.Restart = d.bool(), d.bool()
	if d.bool() {
		event.Member = &tree.Member{
			Name: d.string(), Version: d.string(), Address: d.string(), PeerAddress: d.string(), Heartbeat: time.Duration(d.int()),
			Voters: list(d, d.string),
			Peers:  list(d, func() tree.Peer { return tree.Peer{Name: d.string(), Address: d.string()} }),
		}
	}
	return event
}

func (e *encoder) strings(texts []string) {
	e.count(len(texts))
	for _, text := range texts {
		e.string(text)
	}
}
