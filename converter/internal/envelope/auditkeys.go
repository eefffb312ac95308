package envelope

import (
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/log2span/log2span/converter/internal/jsonscan"
)

// Log stores rename an audit event's keys, flatten its objects, and put a prefix
// before each key. This file gives the event back the keys that the apiserver wrote.

// The keys that tell an audit event from other records.
const (
	idKey    = "auditID"
	stageKey = "stage"
	startKey = "requestReceivedTimestamp"
	endKey   = "stageTimestamp"
)

// An auditKey is a key of an event or, with inner set, of an object in it.
type auditKey struct{ outer, inner string }

// auditKeys has each key by its folded spellings.
var auditKeys = func() map[string]auditKey {
	keys := map[string]auditKey{
		// Azure's tables
		"requestreceivedtime": {outer: startKey},
		"stagereceivedtime":   {outer: endKey},
		// The first of a list, in CloudWatch
		"sourceips0": {outer: "sourceIPs"},
		// What queries call their columns
		"username":   {"user", "username"},
		"code":       {"responseStatus", "code"},
		"statuscode": {"responseStatus", "code"},
	}
	for _, path := range []string{
		idKey, stageKey, startKey, endKey, "requestURI", "verb", "sourceIPs", "userAgent",
		"user", "user.username", "impersonatedUser", "impersonatedUser.username",
		"objectRef", "objectRef.resource", "objectRef.subresource", "objectRef.namespace", "objectRef.name",
		"objectRef.apiGroup", "objectRef.apiVersion", "objectRef.resourceVersion",
		"responseStatus", "responseStatus.code", "responseStatus.status", "responseStatus.reason", "responseStatus.message",
	} {
		outer, inner, _ := strings.Cut(path, ".")
		keys[string(fold(nil, path))] = auditKey{outer, inner}
	}
	return keys
}()

// fold appends the letters and digits of a key in lower case, without what a store
// adds to name its type or zone: "auditID.keyword", "auditID_g", "StageReceivedTime [UTC]".
func fold(into []byte, key string) []byte {
	key, _, _ = strings.Cut(strings.TrimSuffix(key, ".keyword"), " [")
	if n := len(key) - 2; n > 0 && key[n] == '_' && key[n+1] >= 'a' {
		key = key[:n]
	}
	for _, c := range []byte(key) {
		if lower := c | 0x20; lower >= 'a' && lower <= 'z' || c >= '0' && c <= '9' {
			into = append(into, lower)
		}
	}
	return into
}

// auditPrefix reports whether the keys are those of an audit event, and returns
// what stands before each, folded. Other lines of an apiserver have an audit ID
// too, so that is not enough.
func auditPrefix(members []jsonscan.Member) (prefix string, ok bool) {
	var room [128]byte
	var hasID, hasRequest, hasTime bool
	for i := range min(len(members), maxKeys) {
		key := string(fold(room[:0], members[i].Key))
		hasRequest = hasRequest || strings.HasSuffix(key, "stage") || strings.HasSuffix(key, "requesturi")
		for _, name := range [...]string{"auditid", "stagetimestamp", "stagereceivedtime", "requestreceivedtimestamp", "requestreceivedtime"} {
			before, found := strings.CutSuffix(key, name)
			if !found {
				continue
			}
			// A flattened body can have any key, but its prefix is longer.
			if !hasID && !hasTime || len(before) < len(prefix) {
				prefix = strings.Clone(before)
			}
			hasID, hasTime = hasID || name == "auditid", hasTime || name != "auditid"
		}
	}
	return prefix, hasTime || hasID && hasRequest
}

// An exportedEvent is an audit event that is being put together from an export's record.
type exportedEvent struct {
	members []jsonscan.Member
	// objects has the members of each object so far, as JSON.
	objects map[string][]string
	// others are the members that the store added, such as the pod's name.
	others []jsonscan.Member
	// zone is what the names of the times have in brackets, such as "UTC".
	zone string
}

func readExportedEvent(members []jsonscan.Member, prefix string) *exportedEvent {
	e := &exportedEvent{members: make([]jsonscan.Member, 0, 16), objects: map[string][]string{}}
	var room [128]byte
	for _, m := range members {
		name, inEvent := strings.CutPrefix(string(fold(room[:0], m.Key)), prefix)
		key, known := auditKeys[name]
		if m.Kind == jsonscan.Array { // Elasticsearch puts every value in a list
			for first := range jsonscan.Elements(m.Raw) {
				m.Value = first
				break
			}
		}
		switch {
		case m.Raw == "null", m.Raw == "-": // Kibana's empty cell
		case inEvent && known:
			e.add(key, m)
		case inEvent && strings.HasPrefix(name, "annotations"):
			_, annotation, _ := strings.Cut(strings.ToLower(jsonscan.Unescape(m.Key)), "annotations")
			e.addAnnotation(strings.TrimSuffix(annotation, ".keyword"), m.Value)
		case !inEvent || !ofRequest.MatchString(name):
			e.others = append(e.others, m)
		}
	}
	e.closeObjects()
	return e
}

// ofRequest matches a folded key that describes the request's object or user.
// A namespace or a node that it names is not the apiserver's.
var ofRequest = regexp.MustCompile(`^(request|response|objectref|user|impersonateduser)`)

func (e *exportedEvent) add(key auditKey, m jsonscan.Member) {
	text := strings.TrimSpace(m.Text())
	switch key {
	case auditKey{outer: startKey}, auditKey{outer: endKey}:
		if _, zone, ok := strings.Cut(m.Key, " ["); ok {
			e.zone = strings.TrimSuffix(zone, "]")
		}
	case auditKey{outer: "sourceIPs"}:
		if !strings.HasPrefix(text, "[") {
			first, _, _ := strings.Cut(text, ",")
			text = "[" + strconv.Quote(first) + "]"
		}
	case auditKey{outer: "user"}:
		if !strings.HasPrefix(text, "{") {
			key.inner = "username"
		}
	case auditKey{outer: stageKey}:
		for _, stage := range [...]string{"RequestReceived", "ResponseStarted", "ResponseComplete", "Panic"} {
			if strings.EqualFold(text, stage) {
				text = stage
			}
		}
	}
	if key.inner != "" {
		e.addInside(key, text)
	} else if text != "" {
		e.set(key.outer, text)
	}
}

// closeObjects makes the event's objects of their members, sorted as the apiserver sorts annotations.
func (e *exportedEvent) closeObjects() {
	for _, key := range slices.Sorted(maps.Keys(e.objects)) {
		slices.Sort(e.objects[key])
		e.set(key, "{"+strings.Join(e.objects[key], ",")+"}")
	}
	e.objects = nil
}

// addInside adds a member to one of the event's objects.
func (e *exportedEvent) addInside(key auditKey, text string) {
	e.objects[key.outer] = append(e.objects[key.outer], strconv.Quote(key.inner)+":"+strconv.Quote(text))
}

// addAnnotation adds one annotation, or those in an object. Stores take a dot in a
// name for a level of nesting, so they replace it or split the name there.
func (e *exportedEvent) addAnnotation(name string, v jsonscan.Value) {
	name = strings.Trim(name, `._['"] `)
	text := v.Text()
	domain, rest, whole := strings.Cut(name, "/")
	if !whole { // Loki replaces every sign
		domain, rest, whole = strings.Cut(name, "_k8s_io_")
		domain, rest = domain+".k8s.io", strings.ReplaceAll(rest, "_", "-")
	}
	const mostLevels = 6
	switch {
	case whole:
		e.addInside(auditKey{"annotations", strings.ReplaceAll(domain, "_", ".") + "/" + rest}, text)
	case strings.HasPrefix(text, "{") && strings.Count(name, ".") < mostLevels:
		members, _, _ := jsonscan.Members(text, nil)
		for _, m := range members[:min(len(members), maxKeys)] {
			if key := jsonscan.Unescape(m.Key); strings.Trim(key, `._['"] `) != "" {
				e.addAnnotation(name+"."+key, m.Value)
			}
		}
	}
}

func (e *exportedEvent) get(key string) string { return raw(e.members, key) }

func (e *exportedEvent) set(key, text string) {
	for i := range e.members {
		if e.members[i].Key == key {
			e.members[i].Raw = text
			return
		}
	}
	e.members = append(e.members, jsonscan.Member{Key: key, Value: jsonscan.Plain(text)})
}
