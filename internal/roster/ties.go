package roster

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/zeebo/xxh3"

	"github.com/log2span/log2span/converter/tree"
)

const (
	// cells is the size of each sample of a log. A cell keeps the lowest hash that
	// it is offered, so two logs keep the same requests whatever else they hold.
	cells = 256
	// Every zone is a whole number of quarter hours from UTC.
	quarter = 15 * time.Minute
	// An audit event and the apiserver's own line about that request end this close.
	requestSlack = time.Second
	// An API request and its call to etcd are taken for a pair if they end this
	// close, on two hosts' clocks, and their lengths agree this well.
	callSlack, lengthSlack = 100 * time.Millisecond, 20 * time.Millisecond
	// minCall leaves out the calls whose requests the apiserver does not print.
	minCall = 450 * time.Millisecond
	// maxSharers bounds the logs that are compared for one request. A client can send any audit-id.
	maxSharers = 8
)

// A sighting is one request, or one compaction, in one log.
type sighting struct {
	hash        uint64
	end, length int64
}

// A cell is a place in one of a log's samples.
type cell struct {
	index uint16
	// byObject is true if the hash is of the object and the time within the
	// quarter hour, which etcd shows too. Otherwise it is of the audit-id, or of a compaction.
	byObject bool
	unzoned  bool
}

type sightings map[cell]sighting

// note reports whether it kept the request. In a live log, a sighting gives way
// after an hour, so that the samples show the zone that the log has now.
func (s *sightings) note(t *tree.Trace, live bool) (kept bool) {
	root, end := t.Root, t.Root.End.At
	offer := func(hash uint64, byObject bool) {
		at := cell{uint16(hash % cells), byObject, t.ZoneAssumed}
		if old, taken := (*s)[at]; !taken || hash < old.hash || live && end-old.end > int64(time.Hour) {
			if *s == nil {
				*s = sightings{}
			}
			(*s)[at], kept = sighting{hash, end, int64(root.Duration())}, true
		}
	}
	if t.Event != nil {
		// Every member compacts to the same revision, each five minutes. They begin together, and end as their disks allow.
		if revision := t.Event.Revision; revision != 0 {
			end = root.Start.At
			offer(xxh3.HashString("compaction "+strconv.FormatInt(revision, 10)), false)
		}
		return kept
	}
	if id := t.Request.AuditID; id != "" {
		offer(xxh3.HashString(id), false)
	}
	if root.Duration() >= minCall {
		object, _, _ := strings.Cut(cmp.Or(t.Request.Path, t.Request.Key), "?")
		if name := object[strings.LastIndexByte(object, '/')+1:]; name != "" {
			offer(xxh3.HashStringSeed(name, uint64(root.End.At%int64(quarter)/int64(2*time.Second))), true)
		}
	}
	return kept
}

// A tie is one request that two logs show, as one of them sees it.
type tie struct {
	log, other *log
	byObject   bool
	// at is its end as log printed it, and ahead is how far that is ahead of the other's.
	at    int64
	ahead time.Duration
	// unzoned and otherUnzoned tell which of the two were read as UTC.
	unzoned, otherUnzoned bool
}

// tiesOf returns each tie twice, once for either log.
func tiesOf(logs []*log) (ties []tie) {
	type seen struct {
		sighting
		cell
		log *log
	}
	byHash := map[uint64][]seen{}
	for _, l := range logs {
		for at, s := range l.sightings {
			byHash[s.hash] = append(byHash[s.hash], seen{s, at, l})
		}
	}
	maps.DeleteFunc(byHash, func(_ uint64, all []seen) bool { return len(all) < 2 || len(all) > maxSharers })
	for _, hash := range slices.Sorted(maps.Keys(byHash)) {
		for _, a := range byHash[hash] {
			for _, b := range byHash[hash] {
				apart := time.Duration(a.end - b.end)
				ahead := apart.Round(quarter)
				fits := (apart - ahead).Abs() <= requestSlack
				if a.byObject {
					fits = a.log.isEtcd() != b.log.isEtcd() && (apart-ahead).Abs() <= callSlack && time.Duration(a.length-b.length).Abs() <= lengthSlack
				}
				if a != b && fits && (ahead == 0 || a.unzoned && isZone(ahead) || b.unzoned && isZone(-ahead)) {
					ties = append(ties, tie{a.log, b.log, a.byObject, a.end, ahead, a.unzoned, b.unzoned})
				}
			}
		}
	}
	return ties
}

func isZone(east time.Duration) bool { return east >= -12*time.Hour && east <= 14*time.Hour }
