package roster

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/log2span/log2span/converter/tree"
	"github.com/log2span/log2span/internal/kube"
)

// maxIDs bounds the cluster IDs, and the member IDs, that are kept of one log.
const maxIDs = 16

// shown is what the traces of a log have shown.
type shown struct {
	// first is the ID of its first trace, which a copy of the log shares.
	first tree.SpanID
	// zoned and unzoned are the times of the traces whose zone is known, and of those read as UTC.
	zoned, unzoned period
	// printedZone is the offset in its own timestamps.
	printedZone time.Duration
	sightings   sightings
	changes     int // counts the samples that were kept

	// Of an etcd only. members has its own ID and those of its peers.
	clusterIDs, members []string
	memberName          string
	revisions           revisions
	// eventKeys counts the requests for Events, and otherKeys those for Kubernetes' other objects.
	eventKeys, otherKeys int
}

// A period is the time from one trace to another, or zero.
type period struct{ from, to int64 }

func (p *period) add(at int64) { p.from, p.to = min(cmp.Or(p.from, at), at), max(p.to, at) }

// gap returns the time between two periods, which is negative if they overlap.
func (p period) gap(other period) int64 { return max(p.from, other.from) - min(p.to, other.to) }

// note reports whether t shows something that could change an answer.
func (s *shown) note(t *tree.Trace, live bool) (news bool) {
	if t.Coverage != nil {
		return false
	}
	s.first = cmp.Or(s.first, t.Root.ID)
	times := &s.zoned
	if t.ZoneAssumed {
		times = &s.unzoned
	}
	news = *times == period{}
	times.add(t.Root.End.At)
	s.printedZone = cmp.Or(t.Origin.Zone, s.printedZone)

	sampled := s.sightings.note(t, live)
	if t.Emitter == tree.Etcd {
		news = s.noteIDs(t) || news
	}
	if t.Emitter == tree.Etcd && t.Request != nil {
		s.noteKey(t.Request.Key)
		sampled = s.revisions.note(t) || sampled
	}
	if !sampled {
		return news
	}
	// Any of the first samples can change the result. Later, only many together can.
	s.changes++
	return news || s.changes <= 16 || s.changes%64 == 0
}

func (s *shown) noteIDs(t *tree.Trace) (news bool) {
	add := func(ids *[]string, id string) {
		if id != "" && id != "0" && len(*ids) < maxIDs && !slices.Contains(*ids, id) { // raft's 0 is nobody
			*ids, news = append(*ids, strings.Clone(id)), true
		}
	}
	add(&s.members, t.Source.Member)
	e := t.Event
	if e == nil {
		return news
	}
	add(&s.clusterIDs, e.Cluster)
	named := []string{e.Writer, e.To, e.Subject}
	if e.Member != nil {
		named, s.memberName = append(named, e.Member.Voters...), cmp.Or(strings.Clone(e.Member.Name), s.memberName)
	}
	for _, id := range named {
		if strings.Trim(id, "0123456789abcdef") == "" { // a subject can also be an alarm or an address
			add(&s.members, id)
		}
	}
	return news
}

func (s *shown) noteKey(key string) {
	prefix, rest, _ := strings.Cut(strings.TrimPrefix(key, "/"), "/")
	switch resource, _, _ := strings.Cut(rest, "/"); {
	case !kube.IsKeyPrefix(prefix), resource == "health": // the apiserver probes each of its etcds
	case resource == "events":
		s.eventKeys++
	default:
		s.otherKeys++
	}
}
