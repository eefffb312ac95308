package interpret

import (
	"cmp"
	"encoding/base64"
	"strconv"
	"strings"

	"github.com/log2span/log2span/converter/internal/clock"
	"github.com/log2span/log2span/converter/internal/format"
	"github.com/log2span/log2span/converter/internal/jsonscan"
	"github.com/log2span/log2span/converter/tree"
	"github.com/log2span/log2span/internal/kube"
)

// etcdCall returns what etcd's lines show of a call. The request is in protobuf's text format, if a line has it.
func etcdCall(t *tree.Trace) *tree.Call {
	main, request := t.Main(), t.Root.Field("request content")
	if request == "" || main.Ambiguous {
		request = main.Field("request")
	}
	c := &tree.Call{Key: cmp.Or(main.Field("key"), main.Field("range_begin")), Answered: number(main.Field("response_revision"))}
	if main.Role.IsEtcdRead() {
		c.RangeEnd = cmp.Or(main.Field("range_end"), format.Between(request, `range_end:"`, `"`))
		c.HasLimit, c.Limit, c.Revision = request != "", numberAfter(request, "limit:"), numberAfter(request, "revision:")
		c.CountOnly = strings.Contains(request, "count_only:true")
		return c
	}
	c.Puts, c.Deletes = strings.Contains(request, "request_put"), strings.Contains(request, "request_delete_range")
	c.Compared, c.ValueSize = numberAfter(request, "mod_revision:"), numberAfter(request, "value_size:")
	if main.Role == kube.SlowApply {
		c.IsTxn, c.Elsewhere = strings.Contains(request, "txn:"), servedElsewhere(request, t.Source.Member)
	}
	return c
}

// servedElsewhere reports whether a write was made on another member than the one
// that logged it. The top 16 bits of its ID are the low 16 of the serving member's.
func servedElsewhere(request, member string) bool {
	_, digits, found := strings.Cut(request, "header:<ID:")
	if !found || member == "" {
		return false
	}
	id, idErr := strconv.ParseUint(digits[:clock.Digits(digits)], 10, 64)
	own, ownErr := strconv.ParseUint(member, 16, 64)
	return idErr == nil && ownErr == nil && id>>48 != own&0xffff
}

// apiserverCall reads a trace of the apiserver's storage, of its watch cache, or of a webhook.
func apiserverCall(s *tree.Span) *tree.Call {
	c := new(tree.Call)
	for _, f := range s.Fields {
		switch f.Key {
		case "key":
			c.Key = f.Value
		case "limit":
			c.HasLimit, c.Limit = f.Value != "", number(f.Value)
		case "continue":
			c.Revision, c.Continue = continuation(f.Value)
		case "type":
			c.Type = f.Value
		case "webhook":
			c.Webhook = cmp.Or(f.Value, c.Webhook)
		case "custom-resource-definition":
			c.Webhook = cmp.Or(c.Webhook, f.Value)
		}
	}
	if c.Type == "" { // up to Kubernetes 1.15 it is in the name
		_, c.Type, _ = strings.Cut(s.Operation, ":")
		if s.Role == kube.CacheList {
			c.Type, _, _ = strings.Cut(strings.TrimPrefix(s.Operation, "cacher list"), ":")
		}
	}
	return c
}

// continuation returns the revision and the end of the first key that a list's continue token names.
func continuation(token string) (revision int64, start string) {
	text, err := base64.RawURLEncoding.DecodeString(token)
	if err != nil || len(text) == 0 || text[0] != '{' {
		return 0, ""
	}
	members, _, _ := jsonscan.Members(string(text), nil)
	revision = number(jsonscan.Find(members, "rv").Raw) // -1 asks for the latest
	return revision, jsonscan.Find(members, "start").Text()
}
