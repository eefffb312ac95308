package envelope

import (
	"strings"

	"github.com/log2span/log2span/converter/internal/clock"
	"github.com/log2span/log2span/converter/internal/jsonscan"
)

// A role is what a key of a shipper or an export stands for.
type role uint8

const (
	roleNone role = iota
	roleMessage
	roleTime
	roleUTCTime // is UTC even where it prints no zone
	roleHost
	roleNamespace
	rolePod
	roleContainer
	roleProgram
	roleStreamName
	rolePath
	roleLabels // an object that describes the record
)

// roleOf knows the keys of Docker, journald, Fluent Bit, Vector, Filebeat,
// CloudWatch, Cloud Logging, Azure Monitor, Loki and Elasticsearch.
func roleOf(key string) role {
	key = strings.ReplaceAll(strings.ToLower(key), " ", "")
	if n := strings.LastIndexByte(key, '.'); n >= 0 {
		last := key[n+1:]
		if last == "name" || last == "path" { // as in kubernetes.pod.name
			last = key[strings.LastIndexByte(key[:n], '.')+1:]
		}
		key = last
	}
	switch key {
	case "log", "message", "msg", "@message", "line", "textpayload", "logentry", "logmessage", "log_s", "body", "_raw", "_msg":
		return roleMessage
	case "time", "ts", "tsns", "timestamp", "date", "_time", "__realtime_timestamp":
		return roleTime
	case "@timestamp", "timegenerated", "timegenerated[utc]":
		return roleUTCTime
	case "host", "hostname", "_hostname", "host.name", "node", "node_name", "nodename", "node.name", "computer", "pod_node_name":
		return roleHost
	case "namespace", "namespace_name", "namespace.name", "pod_namespace", "podnamespace":
		return roleNamespace
	case "pod", "pod_name", "podname", "pod.name", "pod_s":
		return rolePod
	case "container", "container_name", "containername", "container.name":
		return roleContainer
	case "component", "component_name", "category", "syslog_identifier", "app":
		return roleProgram
	case "@logstream", "logstream", "logstreamname":
		return roleStreamName
	case "filename", "file", "file.path":
		return rolePath
	case "kubernetes", "resource", "labels", "stream", "fields", "attrs":
		return roleLabels
	}
	return roleNone
}

// maxKeys is how many members of a record are looked at for their meaning.
const maxKeys = 512

// A record is the members of an object, and what their keys say of it.
type record struct {
	members   []jsonscan.Member
	message   *jsonscan.Member
	stream    string // stdout or stderr
	fragment  string // "P" if the message goes on in the next record, "F" if it says not
	atLineMax bool   // journald split the line after this message
	docker    bool   // a record of Docker's json-file driver
	level     bool   // it has a logger's level
	hasSource bool   // an Elasticsearch hit
	isAudit   bool   // an audit event, whose text any client can choose
}

// describe notes on l what the members say about the line inside them.
func (r *record) describe(l *line, nesting int) {
	hasCaller, hasTime := false, false
	for i := range min(len(r.members), maxKeys) {
		m := &r.members[i]
		switch m.Key {
		case "caller", "v":
			hasCaller = true
		case "level":
			r.level = true
		case "stream":
			r.stream = m.Raw
		case "logtag", "_p":
			r.fragment = m.Raw
		case "CONTAINER_PARTIAL_MESSAGE", "partial_message":
			if m.Raw == "true" && raw(r.members, "CONTAINER_PARTIAL_LAST") != "true" && raw(r.members, "partial_last") != "true" {
				r.fragment = "P"
			}
		case "_LINE_BREAK":
			if r.atLineMax = m.Raw == "line-max"; r.atLineMax {
				r.fragment = "P"
			}
		case "_source":
			r.hasSource = true
		case "auditID", "AuditId":
			r.isAudit = true
		}
		switch role := roleOf(m.Key); {
		case role == roleNone:
		case m.Kind == jsonscan.Object:
			describeLabels(l, m, role, nesting)
		case role == roleMessage:
			// Of two candidates the longer is the line, and the other a part or a label.
			if (m.Kind != jsonscan.Array || m.Key == "MESSAGE") && (r.message == nil || len(m.Raw) > len(r.message.Raw)) {
				r.message = m
			}
		case role == roleTime || role == roleUTCTime:
			hasTime = hasTime || l.noteTime(m.Raw, role == roleUTCTime)
		case m.Scalar() && m.Raw != "" && m.Raw != "null" && len(m.Raw) < 512:
			l.noteName(role, m.Text())
		}
	}
	// Kubernetes' JSON logging has the time at which klog would read its clock.
	if hasCaller {
		if unix, ok := clock.Epoch(raw(r.members, "ts")); ok {
			l.stamp, l.ownStamp = unix, true
		}
	}
	last := len(r.members) - 1
	r.docker = last >= 2 && last <= 3 && r.members[0].Key == "log" && r.members[1].Key == "stream" && r.members[last].Key == "time"
}

// raw returns the undecoded value of a key, if that is among the first maxKeys.
func raw(members []jsonscan.Member, key string) string {
	return jsonscan.Find(members[:min(len(members), maxKeys)], key).Raw
}

// describeLabels reads an object such as {"pod_name": ...} or, under "host", {"name": ...}.
func describeLabels(l *line, m *jsonscan.Member, role role, nesting int) {
	if nesting > 2 || len(m.Raw) > 64<<10 {
		return
	}
	members, _, _ := jsonscan.Members(m.Raw, nil)
	if role == roleLabels || role == roleMessage {
		stamp, own := l.stamp, l.ownStamp
		(&record{members: members}).describe(l, nesting+1)
		l.stamp, l.ownStamp = stamp, own
		return
	}
	for _, inner := range members {
		if (inner.Key == "name" || inner.Key == "path") && inner.Kind == jsonscan.String {
			l.noteName(role, inner.Text())
		}
	}
}

func (l *line) noteName(role role, name string) {
	switch w := &l.writer; role {
	case roleHost:
		w.Host = name
	case roleNamespace:
		w.Namespace = name
	case rolePod:
		w.Pod = name
	case roleContainer:
		w.Container = name
	case roleProgram:
		w.Service = name
	case roleStreamName:
		w.Tag = name
		l.notePath(name)
	case rolePath:
		l.notePath(name)
	default:
	}
}

// noteTime takes text as the line's time if it proves an instant.
func (l *line) noteTime(text string, isUTC bool) bool {
	if stamp, rest, ok := clock.Parse(text); ok && rest == "" && (stamp.Zoned || isUTC) {
		l.setStamp(stamp.Unix())
		return true
	}
	unix, ok := clock.Epoch(text)
	if ok {
		l.setStamp(unix)
	}
	return ok
}
