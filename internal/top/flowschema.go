package top

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/zeebo/xxh3"

	"github.com/log2span/log2span/internal/tally"
)

// The precedence comes after those of leader election and of the nodes' heartbeats, and before that of every other
// default schema. The shares are those of the smallest default level, catch-all, and it cannot borrow more.
// Every value is quoted as Go does with %+q, whose escapes are YAML's too.
const manifest = `apiVersion: flowcontrol.apiserver.k8s.io/v1
kind: PriorityLevelConfiguration
metadata:
  name: %[1]s
spec:
  type: Limited
  limited:
    nominalConcurrencyShares: 5
    borrowingLimitPercent: 0
    limitResponse:
      type: Queue
      queuing: {queues: 16, handSize: 4, queueLengthLimit: 50}
---
apiVersion: flowcontrol.apiserver.k8s.io/v1
kind: FlowSchema
metadata:
  name: %[1]s
spec:
  priorityLevelConfiguration: {name: %[1]s}
  matchingPrecedence: 450
  distinguisherMethod: {type: ByUser}
  rules:
  - subjects:
    - {kind: User, user: {name: %+[2]q}}
%[3]s`

const (
	resourceRule    = "    - {verbs: [%+q], apiGroups: [%+q], resources: [%+q], namespaces: [\"*\"], clusterScope: true}\n"
	nonResourceRule = "    nonResourceRules:\n    - {verbs: [\"*\"], nonResourceURLs: [\"*\"]}\n"
)

var (
	// flowVerbs are those that a FlowSchema may name.
	flowVerbs = []string{"get", "list", "watch", "create", "update", "patch", "delete", "deletecollection", "proxy"}
	notInName = regexp.MustCompile(`[^a-z0-9]+`)
)

// flowSchema returns a manifest that confines those classes of a sender's requests, or all if there is none, and what to do.
func flowSchema(s sender, classes []tally.Class) (yaml, advice string) {
	const slowDown = "Lower the client's rate, or fix its other habits. "
	switch {
	case s.user == "":
		return "", slowDown + "A FlowSchema could contain it, but that needs its user, which only an audit log shows."
	case s.user == "*" || len(s.user) >= tally.LongestText || !utf8.ValidString(s.user):
		return "", slowDown + "No FlowSchema can name this user alone."
	}
	var rules []string
	paths := len(classes) == 0
	for _, c := range classes {
		if c.Resource == "" {
			paths = true
			continue
		}
		if !slices.Contains(flowVerbs, c.Verb) {
			c.Verb = "*"
		}
		resource := strings.ToValidUTF8(strings.TrimSuffix(c.Resource+"/"+c.Subresource, "/"), "?")
		rules = append(rules, fmt.Sprintf(resourceRule, c.Verb, strings.ToValidUTF8(c.Group, "?"), resource))
	}
	if len(classes) == 0 {
		rules = append(rules, fmt.Sprintf(resourceRule, "*", "*", "*"))
	}
	if len(rules) > 0 {
		rules = slices.Insert(rules, 0, "    resourceRules:\n")
	}
	if paths {
		rules = append(rules, nonResourceRule)
	}
	return fmt.Sprintf(manifest, schemaName(s), s.user, strings.Join(rules, "")),
		slowDown + "Until then, the FlowSchema below gives these requests a small share of their own. " +
			"It holds for every program with this user, but not for a member of system:masters, who is exempt."
}

// schemaName returns a valid name that tells of the user, and differs between senders.
func schemaName(s sender) string {
	const longest = 40
	name := notInName.ReplaceAllString(strings.ToLower(s.user[strings.LastIndexByte(s.user, ':')+1:]), "-")
	name = strings.Trim("contain-"+strings.Trim(name[:min(len(name), longest)], "-"), "-")
	return fmt.Sprintf("%s-%06x", name, xxh3.HashString(s.client+" "+s.user)>>40)
}
