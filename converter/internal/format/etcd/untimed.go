package etcd

import (
	"slices"
	"strconv"
	"strings"

	"github.com/log2span/log2span/converter/internal/clock"
	"github.com/log2span/log2span/converter/internal/format"
	"github.com/log2span/log2span/converter/tree"
	"github.com/log2span/log2span/internal/kube"
)

// This file reads the lines that have no duration, and so make no span.

var untimedMarkers = []string{
	"g etcd server", "an etcd server", "starting member", "g local member", "etcd Version", "published local", "published {",
	"added-peer-id", "voters=(", "me inactive", "ame active", "signal; shut", "signal, shut", "MsgTimeoutNow", "transfer starting",
	"alarm raised", "raising alarm", "to an alarm", "alarm disarmed", "clock drift", "clock difference", "quorum is not", "single voting",
}

// untimed returns an event of that kind. The rest are keys and values in turn; "member" is its subject.
func untimed(ts clock.Stamp, kind string, pairs ...string) *event {
	fields := make([]tree.Field, 0, len(pairs)/2)
	for pair := range slices.Chunk(pairs, 2) {
		if pair[1] != "" {
			fields = append(fields, tree.Field{Key: pair[0], Value: pair[1]})
		}
	}
	e := newRecord(ts, kind, 0, fields)
	e.kind, e.span.Kind = untimedLine, tree.KindEvent
	format.Identify(&e.span, ts.Local, 0, append(pairs, kind)...)
	return e
}

// ownID returns an event in which a member says who it is.
func ownID(ts clock.Stamp, kind, member string, pairs ...string) *event {
	e := untimed(ts, kind, append(pairs, "member", member)...)
	e.kind = memberLine
	return e
}

func (z *zapEntry) untimed() *event {
	const self = "local-member-id"
	switch message := z.message; message {
	case "starting local member", "restarting local member":
		return ownID(z.ts, kube.MemberStarted, z.text(self), "cluster-id", z.text("cluster-id"), "restart", strconv.FormatBool(message[0] == 'r'))
	case "starting etcd server":
		return ownID(z.ts, kube.MemberDescribed, z.text(self), "cluster-id", z.text("cluster-id"), "version", z.text("local-server-version"))
	case "starting an etcd server":
		return untimed(z.ts, kube.MemberDescribed, "name", z.text("name"), "version", z.text("etcd-version"),
			"heartbeat-interval", z.text("heartbeat-interval"), "initial-cluster", z.text("initial-cluster"))
	case "published local member to cluster through raft":
		return published(z.ts, z.text("local-member-attributes"), z.text(self))
	case "added member":
		return untimed(z.ts, kube.MemberDescribed, "member", z.text("added-peer-id"), "peer-address", address(z.text("added-peer-peer-urls")))
	case "peer became active":
		return untimed(z.ts, kube.MemberReachable, "member", z.text("peer-id"))
	case "peer became inactive (message send to peer failed)":
		return untimed(z.ts, kube.MemberUnreachable, "member", z.text("peer-id"))
	case "received signal; shutting down":
		return untimed(z.ts, kube.MemberStopped)
	case "skipped leadership transfer for single voting member cluster":
		return untimed(z.ts, kube.VotersListed, self, z.text(self), "voters", z.text(self))
	case "leadership transfer starting":
		return untimed(z.ts, kube.LeaderTransfer, "member", z.text(self))
	case "alarm raised", "serving /health false due to an alarm":
		return untimed(z.ts, kube.Alarm, "alarm", alarmIn(z.text("alarm")))
	case "message exceeded backend quota; raising alarm":
		return untimed(z.ts, kube.Alarm, "alarm", "NOSPACE")
	case "alarm disarmed":
		return untimed(z.ts, kube.AlarmDisarmed, "alarm", alarmIn(z.text("alarm")))
	case "prober found high clock drift":
		return untimed(z.ts, kube.ClockDrift, "member", z.text("remote-peer-id"))
	default:
		return raftLine(z.ts, message)
	}
}

// capnslogUntimed reads the same lines as the older logger prints them.
func capnslogUntimed(ts clock.Stamp, message string) *event {
	begins := func(prefix string) bool { return strings.HasPrefix(message, prefix) }
	switch {
	case begins("starting member "), begins("restarting member "):
		return ownID(ts, kube.MemberStarted, between(message, "member ", " "), "cluster-id", between(message, " in cluster ", " "),
			"restart", strconv.FormatBool(begins("re")))
	case begins("etcd Version: "):
		return untimed(ts, kube.MemberDescribed, "version", between(message, ": ", " "))
	case begins("published {"):
		return published(ts, message, "")
	case begins("peer ") && strings.Contains(message, " became inactive"):
		return untimed(ts, kube.MemberUnreachable, "member", between(message, " ", " "))
	case begins("peer ") && strings.Contains(message, " became active"):
		return untimed(ts, kube.MemberReachable, "member", between(message, " ", " "))
	case begins("received ") && strings.Contains(message, " signal, shutting down"):
		return untimed(ts, kube.MemberStopped)
	case begins("the clock difference against peer "):
		return untimed(ts, kube.ClockDrift, "member", between(message, " peer ", " "))
	case begins("alarm raised"):
		return untimed(ts, kube.Alarm, "alarm", alarmIn(message))
	}
	return raftLine(ts, message)
}

// published reads "{Name:cp-1 ClientURLs:[https://10.0.0.1:2379]}".
func published(ts clock.Stamp, attributes, member string) *event {
	return untimed(ts, kube.MemberDescribed, "local-member-id", member, "name", between(attributes, "Name:", " "), "address", address(attributes))
}

// raftLine reads what raft prints, which is all in the message.
func raftLine(ts clock.Stamp, message string) *event {
	member, rest, _ := strings.Cut(message, " ")
	switch {
	case strings.HasPrefix(rest, "switched to configuration voters=("):
		var voters []string
		for decimal := range strings.FieldsSeq(between(rest, "(", ")")) {
			if id, err := strconv.ParseUint(decimal, 10, 64); err == nil {
				voters = append(voters, strconv.FormatUint(id, 16))
			}
		}
		return untimed(ts, kube.VotersListed, "local-member-id", member, "voters", strings.Join(voters, " "))
	case strings.Contains(rest, "received MsgTimeoutNow from "):
		return untimed(ts, kube.LeaderTransfer, "local-member-id", member, "member", between(rest, " from ", " "))
	case strings.HasPrefix(rest, "stepped down to follower since quorum is not active"):
		return untimed(ts, kube.QuorumLost, "member", member)
	}
	return election(ts, message)
}

func alarmIn(text string) string {
	if strings.Contains(text, "CORRUPT") {
		return "CORRUPT"
	}
	return "NOSPACE" // the only other
}

// address returns the host and port of the first URL in text.
func address(text string) string {
	_, rest, _ := strings.Cut(text, "://")
	if n := strings.IndexAny(rest, `"\ ,}`); n >= 0 {
		rest = rest[:n]
	}
	return strings.TrimSuffix(rest, "]")
}

func between(text, before, after string) string {
	_, rest, _ := strings.Cut(text, before)
	text, _, _ = strings.Cut(rest, after)
	return text
}
