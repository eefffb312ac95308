package roster

import (
	"cmp"
	"fmt"
	"slices"
	"sort"
	"time"

	"github.com/log2span/log2span/converter/tree"
)

// minCalls must agree on a zone other than UTC. A call is matched by its object and
// its length, which can fit by chance, while one audit-id is proof.
const minCalls = 3

// A zone has the ties that show how far east of UTC a log's clock is, in order
// of that clock. They differ if daylight saving began or ended. Without any, the zone is unknown.
type zone []tie

// at returns the offset that the tie nearest to a reading of the clock shows.
func (z zone) at(local int64) time.Duration {
	i := sort.Search(len(z)-1, func(i int) bool { return local-z[i].at <= z[i+1].at-local })
	return z[i].ahead
}

func (z zone) isUTC() bool { return !slices.ContainsFunc(z, func(t tie) bool { return t.ahead != 0 }) }

// zoneOf returns the zone that most of the ties show, if there are that many.
func zoneOf(ties []tie, least int) zone {
	votes := map[time.Duration]int{}
	var best time.Duration
	for _, t := range ties {
		if votes[t.ahead]++; votes[t.ahead] > votes[best] {
			best = t.ahead
		}
	}
	if 2*votes[best] < len(ties) || best != 0 && votes[best] < least {
		return nil
	}
	// Summer time is an hour off, and lies wholly before or after the rest.
	var usual period
	for _, t := range ties {
		if t.ahead == best {
			usual.add(t.at)
		}
	}
	z := slices.DeleteFunc(slices.Clone(ties), func(t tie) bool {
		outside := t.at > usual.to-int64(time.Hour) || t.at < usual.from+int64(time.Hour)
		return t.ahead != best && ((t.ahead-best).Abs() != time.Hour || votes[t.ahead] < minCalls || !outside)
	})
	slices.SortStableFunc(z, func(a, b tie) int { return cmp.Compare(a.at, b.at) })
	return z
}

// settleZones finds the zones of the logs that print none. The best evidence is
// an audit-id in a log that has a zone; then etcd's side of the same calls; then the logs beside it.
func (r *Roster) settleZones(clusters [][]*log, ties []tie) {
	requests, calls := map[*log][]tie{}, map[*log][]tie{}
	for _, t := range ties {
		switch {
		case !t.unzoned || t.otherUnzoned:
		case !t.byObject:
			requests[t.log] = append(requests[t.log], t)
		case t.log.cluster == t.other.cluster:
			calls[t.log] = append(calls[t.log], t)
		}
	}
	r.shifts = false
	for _, logs := range clusters {
		var known []*log
		for _, l := range logs {
			if l.zone = zoneOf(requests[l], 1); len(l.zone) == 0 {
				l.zone = zoneOf(calls[l], minCalls)
			}
			if len(l.zone) > 0 || l.printedZone != 0 {
				known = append(known, l)
			}
		}
		for _, l := range logs {
			how := "which shows the same requests"
			if len(l.zone) == 0 && l.unzoned != (period{}) {
				l.zone, how = zoneBeside(l, known), "which is in that zone; use --timezone if that is wrong"
			}
			if !l.zone.isUTC() {
				r.shifts = true
				r.remark("%s: the log names no time zone, so %s was taken from %s, %s", l.log, Offset(l.zone[0].ahead), l.zone[0].other.log, how)
			}
		}
	}
}

func (r *Roster) remark(format string, args ...any) {
	if text := fmt.Sprintf(format, args...); len(r.remarks) < maxRemarks && !slices.Contains(r.remarks, text) {
		r.remarks = append(r.remarks, text)
	}
}

// zoneBeside returns the zone of the logs of l's node or folder, or else of its cluster, if they agree on one.
func zoneBeside(l *log, known []*log) (z zone) {
	// A line from another day proves nothing.
	known = slices.DeleteFunc(slices.Clone(known), func(other *log) bool {
		return l.unzoned.gap(cmp.Or(other.unzoned, other.zoned)) > int64(24*time.Hour)
	})
	near := slices.DeleteFunc(slices.Clone(known), func(other *log) bool {
		return other.node != l.node || l.node == "" && other.folder != l.folder
	})
	if len(near) == 0 {
		near = known
	}
	for _, other := range near {
		east, times := other.printedZone, other.zoned
		if len(other.zone) > 0 {
			east = other.zone.at(l.unzoned.from)
			times = other.unzoned.shifted(-east)
		}
		// A program in a container keeps UTC on a host that does not, and its log then fits better as it is.
		// The services in one host's journal all have its zone.
		ofOneHost := l.host != "" && l.host == other.host && l.container+other.container == ""
		if len(z) > 0 && z[0].ahead != east || !ofOneHost && l.unzoned.shifted(-east).gap(times) > l.unzoned.gap(times) {
			return nil
		}
		z = zone{{log: l, other: other, ahead: east}}
	}
	return z
}

func (p period) shifted(d time.Duration) period { return period{p.from + int64(d), p.to + int64(d)} }

// Shifts reports whether [Roster.FixZone] can change any trace.
func (r *Roster) Shifts() bool { return r.shifts }

// FixZone moves a trace that was read as UTC to the zone that other logs show, and reports whether it did.
func (r *Roster) FixZone(t *tree.Trace) bool {
	if !r.shifts || !t.ZoneAssumed && t.Coverage == nil {
		return false
	}
	l := r.logs[keyOf(t)]
	if l == nil || len(l.zone) == 0 || t.Coverage != nil && l.zoned != (period{}) {
		return false
	}
	east := l.zone.at(t.Root.End.At)
	if east == 0 {
		return false
	}
	t.Root.Shift(-east)
	t.ZoneAssumed = false
	if c := t.Coverage; c != nil {
		c.Start, c.End = c.Start-int64(l.zone.at(c.Start)), c.End-int64(l.zone.at(c.End))
	}
	return true
}

// Offset writes d as --timezone takes it, such as +08:00.
func Offset(d time.Duration) string {
	sign := '+'
	if d < 0 {
		sign = '-'
	}
	minutes := int(d.Abs().Round(time.Minute).Minutes())
	return fmt.Sprintf("%c%02d:%02d", sign, minutes/60, minutes%60)
}
