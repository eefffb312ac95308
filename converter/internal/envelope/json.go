package envelope

import (
	"strings"

	"github.com/log2span/log2span/converter/internal/clock"
	"github.com/log2span/log2span/converter/internal/jsonscan"
)

// peelJSON reads a line that begins a JSON object, or an array of records.
// No export has a schema of its own here: records are found by their keys.
func peelJSON(u *Unwrapper, l *line) bool {
	if !beginsJSON(l.text) {
		return false
	}
	text := withoutBodies(l.text)
	if text[0] == '[' {
		u.document.begin(u, l)
		return true
	}
	// A file may hold objects with no newline between them.
	for strings.HasPrefix(text, "{") {
		members, rest, status := jsonscan.Members(text, u.members[l.depth][:0])
		u.members[l.depth] = members
		switch status {
		case jsonscan.Cut:
			l.text = text
			u.document.begin(u, l)
			return true
		case jsonscan.Malformed:
			return u.salvage(l, text)
		case jsonscan.Whole:
			u.walkMembers(l, members, true)
		}
		if rest == "" {
			return true
		}
		text = strings.TrimLeft(rest, " \t,")
	}
	if u.Markers.In(text) {
		u.peel(l, text)
	}
	return true
}

func beginsJSON(text string) bool {
	inside := strings.TrimLeft(text[1:], " \t")
	switch text[0] {
	case '{':
		return inside == "" || inside[0] == '"'
	case '[':
		return inside == "" || inside[0] == '{' || inside[0] == '[' || inside[0] == '"'
	}
	return false
}

// salvage reads what it can of a line that is not sound JSON, such as a record
// glued to the next one by a process that died in the middle of a write.
func (u *Unwrapper) salvage(l *line, text string) bool {
	opening, _, _ := strings.Cut(text, ":")
	next := strings.Index(text[1:], opening+":") + 1
	switch {
	case strings.HasPrefix(text, auditOpening): // any client can choose its text
		next = strings.Index(text[1:], auditOpening) + 1
		if next == 0 {
			next = len(text)
		}
		fallthrough
	case next > 0:
		u.leftover(l, text[:next])
		u.peel(l, text[next:])
	case opening == `{"level"`:
		u.leftover(l, text)
	default: // not JSON at all, like the {"log"=>"..."} that Fluent Bit prints
		u.peel(l, text[1:])
	}
	return true
}

// walk looks for log lines in any JSON value.
func (u *Unwrapper) walk(outer *line, v jsonscan.Value) {
	if v.Scalar() {
		u.peel(outer, v.Text())
		return
	}
	l := u.inner(outer)
	if l == nil {
		return
	}
	if v.Kind == jsonscan.Array {
		u.walkArray(l, v.Raw)
		return
	}
	members, _, status := jsonscan.Members(v.Raw, u.members[l.depth][:0])
	u.members[l.depth] = members
	l.text = v.Raw
	u.walkMembers(l, members, status == jsonscan.Whole)
	if status == jsonscan.Malformed {
		u.warn(l.place, "JSON is broken here; the rest of its object was skipped")
	}
}

// walkArray reads a list of records, or one record as a list: Loki's
// ["time", "line"], a table's row, or CloudWatch's {"field", "value"} pairs.
func (u *Unwrapper) walkArray(l *line, array string) {
	var row []jsonscan.Member
	from, index := 0, -1
	for element := range jsonscan.Elements(array) {
		index++
		if element.Scalar() {
			if !l.noteTime(element.Raw, false) && (u.anchor(element.Raw) >= 0 || (index == u.lineIndex && !u.stateless)) {
				u.lineIndex = index
				u.peel(l, element.Text())
			}
			continue
		}
		if pair, ok := fieldAndValue(element); ok {
			row = append(row, pair)
			continue
		}
		// Lines of a document are counted as its records go by.
		at := from + strings.Index(array[from:], element.Raw[:1])
		l.place.Line += strings.Count(array[from:at], "\n")
		u.walk(l, element)
		l.place.Line += strings.Count(element.Raw, "\n")
		from = at + len(element.Raw)
	}
	if row != nil {
		u.walkMembers(l, row, true)
	}
}

func fieldAndValue(v jsonscan.Value) (jsonscan.Member, bool) {
	if v.Kind != jsonscan.Object || !strings.Contains(v.Raw[:min(len(v.Raw), 64)], `"field"`) {
		return jsonscan.Member{}, false
	}
	members, _, _ := jsonscan.Members(v.Raw, nil)
	if len(members) != 2 || members[0].Key != "field" || members[1].Key != "value" {
		return jsonscan.Member{}, false
	}
	return jsonscan.Member{Key: members[0].Raw, Value: members[1].Value}, true
}

// walkMembers reads a record: a JSON object, a row, a journal entry. It is
// either a format's own line, or has a message, or has records inside.
func (u *Unwrapper) walkMembers(outer *line, members []jsonscan.Member, whole bool) {
	l := outer
	r := record{members: members}
	// etcd's own lines begin so, and have no envelope's keys unless a shipper added objects.
	// Nor has an audit event.
	isEtcd := len(members) >= 3 && members[0].Key == "level" && members[1].Key == "ts" && members[len(members)-1].Kind != jsonscan.Object
	if !isEtcd && !isPlainAuditEvent(members) {
		if u.peelRows(outer, members) || whole && u.peelExportedEvent(outer, members) {
			return
		}
		if l = u.inner(outer); l == nil {
			return
		}
		r.describe(l, 0)
	}
	if whole && !r.docker {
		for _, e := range u.Readers {
			if record, verdict := e.ParseObject(members); u.accept(l, record, verdict) {
				return
			}
		}
	}
	if l == outer {
		if l = u.inner(outer); l == nil {
			return
		}
		r.describe(l, 0)
	}
	switch {
	case r.isAudit && !whole:
		u.leftover(l, l.text)
	case r.isAudit:
	case !whole && r.level && !strings.Contains(l.text, "Trace["):
		u.leftover(l, l.text) // a program's own log line, cut short
	case r.message != nil && (r.docker || r.fragment != "" || u.Markers.In(r.message.Raw)):
		u.peelMessage(l, &r)
	case !u.walkInside(l, &r) && r.message != nil:
		u.peelMessage(l, &r)
	}
}

// walkInside looks for lines in the members that are not the message.
func (u *Unwrapper) walkInside(l *line, r *record) (found bool) {
	counted := 0 // how much of a document's text its line number is past
	for i := range r.members {
		m := &r.members[i]
		if m == r.message || (r.hasSource && m.Key != "_source") {
			continue // Elasticsearch repeats the text in "fields" and "highlight"
		}
		if m.Scalar() {
			if found || (u.anchor(m.Raw) < 0 && (u.stateless || m.Key != u.lineKey || r.message != nil)) {
				continue
			}
			u.lineKey = m.Key
		} else if !u.Markers.In(m.Raw) && (u.stateless || r.message != nil) {
			continue
		} else if n := strings.Index(l.text[counted:], m.Raw[:min(len(m.Raw), 64)]); n > 0 {
			l.place.Line += strings.Count(l.text[counted:counted+n], "\n")
			counted += n
		}
		u.walk(l, m.Value)
		found = found || m.Scalar() || u.Markers.In(m.Raw)
	}
	return found
}

func (u *Unwrapper) peelMessage(l *line, r *record) {
	text := r.message.Text()
	if r.message.Kind == jsonscan.Array { // journald's form for text with control characters
		var b []byte
		for v := range jsonscan.Elements(text) {
			b = append(b, byte(clock.Number(v.Raw)))
		}
		text = string(b)
	}
	if r.atLineMax {
		text = padToLineMax(text)
	}
	if r.docker && r.fragment == "" {
		u.fragments.addDocker(u, l, r.stream, text)
	} else {
		u.fragments.add(u, l, r.stream, text, r.fragment == "P")
	}
}
