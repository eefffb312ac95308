package apirequest

import (
	"cmp"
	"strings"

	"github.com/log2span/log2span/internal/kube"
	"github.com/log2span/log2span/internal/tally"
)

// Record returns the record by which the request is counted, given when it came and the time of its line.
func (r *Request) Record(start, at int64) *tally.Record {
	verb := r.Verb
	if verb != strings.ToLower(verb) { // an httplog line's
		path, query, _ := strings.Cut(r.URI, "?")
		parts, _ := kube.ParseAPIPath(path)
		verb = kube.AuditVerb(r.upperVerb(parts, query), parts)
	}
	record := &tally.Record{
		Caller: tally.NewCaller(verb, r.User, r.UserAgent, r.Client), Target: tally.TargetOf(verb, r.URI),
		Start: start, At: at, Code: r.Code,
	}
	record.Name = cmp.Or(record.Name, r.Name)
	record.Identify(r.AuditID, r.URI)
	return record
}

// upperVerb returns the verb in upper case. Old httplog lines have GET for a list and for a watch.
func (r *Request) upperVerb(path kube.APIPath, query string) string {
	verb := strings.ToUpper(r.Verb)
	if verb != "GET" || path.Resource == "" || path.Name != "" {
		return verb
	}
	if watch := parameter(query, "watch"); watch == "true" || watch == "1" {
		return "WATCH"
	}
	return "LIST"
}
