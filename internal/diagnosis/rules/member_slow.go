package rules

import (
	"cmp"
	"slices"

	"github.com/log2span/log2span/internal/diagnosis/model"
	"github.com/log2span/log2span/internal/kube"
)

// MemberSlow is the disk or the CPU of one member, where no line tells which.
var MemberSlow = &Rule{ID: "member-slow", Label: "one member slow", Culprit: true, Stalls: true, Detect: detectSlowMembers, Words: slowMemberWords("")}

var (
	soleMemberWords   = slowMemberWords("It is the only member, so it has no network to wait for. ")
	slowLeaderWords   = slowMemberWords("It led, so the other members waited for it too. ")
	slowFollowerWords = slowMemberWords("It was a follower, so only its own clients waited. ")
)

func slowMemberWords(role string) Words {
	return Words{
		Phrase: "the disk or CPU of etcd", Of: "on",
		Title:  "Slow disk or CPU on the etcd member %s",
		Detail: role + "The log cannot tell disk from CPU, since it reports a WAL sync only above 1 s.",
		Next:   fasterDisk + " If " + walMetric + " has a p99 under 10 ms there, the disk is fine: give the member more CPU instead.",
	}
}

func detectSlowMembers(cluster *model.Cluster) (found []Condition) {
	c := compare(cluster)
	if c.Voters() == 1 && len(c.members) == 1 {
		sole := c.members[0].Process
		return onMembers(Condition{Subject: Subject{Process: sole}, Times: c.episodes(), Words: &soleMemberWords}, sole)
	}
	for _, episode := range c.episodes() {
		around := episode.Widened(nearby)
		if c.all.Overlap(around) < model.MinStandstill {
			continue // too little to compare
		}
		slow := Condition{Times: model.Track{episode}}
		var suspect *model.Process
		if c.all.Overlap(episode) >= model.MinStandstill {
			suspect = c.showsOwnFault(episode)
		}
		if suspect = cmp.Or(suspect, c.showsOwnFault(around)); suspect == nil {
			suspect, slow.Strength = c.waitsAlone(episode, around), FromSilence
		}
		if suspect == nil {
			continue
		}
		slow.Subject.Process = suspect
		affected, leader := c.Members(), c.Leader(episode)
		if late := c.EventsIn(kube.LateHeartbeat, episode, suspect); len(late) > 0 {
			slow.Evidence, leader = []*model.Event{model.Longest(late)}, suspect
		}
		if leader == suspect {
			slow.Words = &slowLeaderWords
		} else if leader != nil {
			slow.Words, affected = &slowFollowerWords, []*model.Process{suspect}
		}
		found = append(found, onMembers(slow, affected...)...)
	}
	return found
}

// showsOwnFault returns the member whose own lines account for a third of the
// waiting during v, and for four times as much as all others' do. It can be nil.
func (c *comparison) showsOwnFault(v model.Interval) *model.Process {
	suspect := slices.MaxFunc(c.members, func(a, b memberWaits) int { return cmp.Compare(a.own.Overlap(v), b.own.Overlap(v)) })
	most := suspect.own.Overlap(v)
	if most == 0 || 3*most < c.all.Overlap(v) || 4*(c.ownTime(v)-most) > most {
		return nil
	}
	// Only the leader prints late heartbeats, and only for its own sake. A follower holds up no other member.
	compared := slices.ContainsFunc(c.Members(), func(p *model.Process) bool { return p != suspect.Process && c.RanWithLog(p, v) })
	if 2*suspect.late.Overlap(v) >= most || compared && (c.Leader(v) == suspect.Process || c.soleWaiter(v) == suspect.Process) {
		return suspect.Process
	}
	return nil
}

// soleWaiter returns the member that has nine tenths of the waits during v, or nil.
func (c *comparison) soleWaiter(v model.Interval) *model.Process {
	var sum int64
	for _, m := range c.members {
		sum += m.waiting.Overlap(v)
	}
	for _, m := range c.members {
		if 10*m.waiting.Overlap(v) > 9*sum {
			return m.Process
		}
	}
	return nil
}

// waitsAlone returns the follower that alone waited around an episode, or nil. A member that
// no client calls is silent whatever happens, so that counts only if some client can have called one.
func (c *comparison) waitsAlone(episode, around model.Interval) *model.Process {
	suspect, leader := c.soleWaiter(around), c.Leader(episode)
	if suspect == nil || leader == nil || leader == suspect {
		return nil
	}
	called := len(c.APIServers()) != 1
	for _, p := range c.Members() {
		if p != suspect && !c.RanWithLog(p, episode) {
			return nil
		}
		called = called || p != suspect && p.Serves
	}
	if !called {
		return nil
	}
	return suspect
}
