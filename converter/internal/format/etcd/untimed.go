package etcd

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/log2span/log2span/converter/internal/clock"
	"github.com/log2span/log2span/converter/internal/format"
	"github.com/log2span/log2span/converter/internal/format/failure"
	"github.com/log2span/log2span/converter/tree"
	"github.com/log2span/log2span/internal/kube"
)

// This file reads the lines that have no duration, and so make no span: those that
// tell who a member is and who leads, and through package failure all the others.

var untimedMarkers = []string{
	"g etcd server", "an etcd server", "starting member", "g local member", "etcd Version", "published local", "published {",
	"added-peer-id", "voters=(", "MsgTimeoutNow", "transfer starting", "single voting",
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
	format.Identify(e.span, ts.Local, 0, append(pairs, kind)...)
	return e
}

// firstOfRun returns the event in which a starting member tells its version.
func firstOfRun(ts clock.Stamp, pairs ...string) *event {
	e := untimed(ts, kube.MemberDescribed, pairs...)
	e.kind = firstLine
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
		return firstOfRun(z.ts, "name", z.text("name"), "version", z.text("etcd-version"),
			"heartbeat-interval", z.text("heartbeat-interval"), "initial-cluster", z.text("initial-cluster"))
	case "published local member to cluster through raft":
		return published(z.ts, z.text("local-member-attributes"), z.text(self), z.text("cluster-id"))
	case "added member":
		return untimed(z.ts, kube.MemberDescribed, "member", z.text("added-peer-id"), "peer-address", address(z.text("added-peer-peer-urls")))
	case "skipped leadership transfer for single voting member cluster":
		return untimed(z.ts, kube.VotersListed, self, z.text(self), "voters", z.text(self))
	case "leadership transfer starting":
		return untimed(z.ts, kube.LeaderTransfer, "member", z.text(self))
	}
	if e := raftLine(z.ts, z.message); e != nil {
		return e
	}
	e := failed(z.ts, &failure.Line{Logger: failure.EtcdLog, Level: failure.LevelOf(z.level), Caller: z.caller, Message: z.message, Pairs: z.members})
	if e != nil {
		e.failure.Writer = z.text(self)
	}
	return e
}

// failed returns the event of a line that a row of package failure knows, or nil.
func failed(ts clock.Stamp, l *failure.Line) *event {
	told := l.Event()
	if told == nil {
		return nil
	}
	e := newRecord(ts, told.Kind, 0, nil)
	e.kind, e.span.Kind, e.failure = untimedLine, tree.KindEvent, told
	if l.Level != failure.Info {
		e.errorFrom = cmp.Or(l.Caller, "?")
	}
	format.Identify(e.span, ts.Local, 0, told.Kind, told.Subject, told.Reason, told.Caller)
	return e
}

// capnslogUntimed reads the same lines as the older logger prints them.
func capnslogUntimed(ts clock.Stamp, l *failure.Line) *event {
	message := l.Message
	begins := func(prefix string) bool { return strings.HasPrefix(message, prefix) }
	switch {
	case begins("starting member "), begins("restarting member "):
		return ownID(ts, kube.MemberStarted, format.Between(message, "member ", " "), "cluster-id", format.Between(message, " in cluster ", " "),
			"restart", strconv.FormatBool(begins("re")))
	case begins("etcd Version: "):
		return firstOfRun(ts, "version", format.Between(message, ": ", " "))
	case begins("published {"):
		return published(ts, message, "", format.Between(message, " to cluster ", " "))
	}
	if e := raftLine(ts, message); e != nil {
		return e
	}
	return failed(ts, l)
}

// published reads "{Name:cp-1 ClientURLs:[https://10.0.0.1:2379]}".
func published(ts clock.Stamp, attributes, member, cluster string) *event {
	return untimed(ts, kube.MemberDescribed, "local-member-id", member, "cluster-id", cluster,
		"name", format.Between(attributes, "Name:", " "), "address", address(attributes))
}

// raftLine reads what raft prints, which is all in the message.
func raftLine(ts clock.Stamp, message string) *event {
	member, rest, _ := strings.Cut(message, " ")
	switch {
	case strings.HasPrefix(rest, "switched to configuration voters=("):
		var voters []string
		for decimal := range strings.FieldsSeq(format.Between(rest, "(", ")")) {
			if id, err := strconv.ParseUint(decimal, 10, 64); err == nil {
				voters = append(voters, strconv.FormatUint(id, 16))
			}
		}
		return untimed(ts, kube.VotersListed, "local-member-id", member, "voters", strings.Join(voters, " "))
	case strings.Contains(rest, "received MsgTimeoutNow from "):
		return untimed(ts, kube.LeaderTransfer, "local-member-id", member, "member", format.Between(rest, " from ", " "))
	}
	return election(ts, message)
}

// address returns the host and port of the first URL in text.
func address(text string) string {
	_, rest, _ := strings.Cut(text, "://")
	if n := strings.IndexAny(rest, `"\ ,}`); n >= 0 {
		rest = rest[:n]
	}
	return strings.TrimSuffix(rest, "]")
}
