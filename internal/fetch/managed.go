package fetch

import (
	"cmp"
	"fmt"
	"os"
	"regexp"
	"strings"
	"time"
)

// A cloud runs control planes that show no pods, and keeps their logs in a store of its own.
type cloud struct {
	name string
	// signs match what only its clusters have, and details what any of them may tell of itself. Both are tried on the lines
	// that [target.describe] returns. Their groups fill in the command, and so match nothing that a shell would act on.
	signs, details []string
	// first is what must have been turned on.
	first   string
	command string
}

var clouds = []cloud{
	{
		name: "EKS",
		signs: []string{
			`^cluster arn:aws[\w-]*:eks:(?P<REGION>[\w-]+):\d+:cluster/(?P<CLUSTER>[\w-]+)$`,
			`^cluster (?P<CLUSTER>[\w-]+)\.(?P<REGION>[\w-]+)\.eksctl\.io$`,
			`^server .*\.(?P<REGION>[\w-]+)\.eks\.amazonaws\.com(\.cn)?(:\d+)?/?$`,
			`^version .*-eks-`,
		},
		details: []string{`^args .*(--cluster-name|--cluster-id| -i)[ =](?P<CLUSTER>[\w-]+)( |$)`, `^args .*--region[ =](?P<REGION>[\w-]+)( |$)`},
		first:   "the log types api and audit",
		command: "aws logs filter-log-events --region $REGION --log-group-name /aws/eks/$CLUSTER/cluster " +
			"--log-stream-name-prefix kube-apiserver --start-time $MILLISECONDS --output json",
	},
	{
		name:    "AKS",
		signs:   []string{`^server .*\.azmk8s\.io(:\d+)?/?$`, `^user cluster(User|Admin)_.+_`},
		details: []string{`^cluster (?P<CLUSTER>[\w-]+)$`},
		first:   "a diagnostic setting that sends kube-audit to the resource-specific tables of a Log Analytics workspace",
		command: "az monitor log-analytics query --workspace $WORKSPACE_ID --analytics-query " +
			`'AKSAudit | where _ResourceId endswith "/$CLUSTER" and TimeGenerated > datetime($TIME)' --output json`,
	},
	{
		name:  "GKE",
		signs: []string{`^cluster gke_(?P<PROJECT>[a-z0-9.:-]+)_[a-z0-9-]+_(?P<CLUSTER>[a-z0-9-]+)$`, `^server .*\.gke\.goog(:\d+)?/?$`, `^version .*-gke\.`},
		first: "the control plane's API server logs",
		command: `gcloud logging read 'resource.type="k8s_control_plane_component" resource.labels.component_name="apiserver" ` +
			`resource.labels.cluster_name="$CLUSTER" timestamp>="$TIME"' --project $PROJECT --order asc --format json`,
	},
}

// describe returns a line for each thing that can tell a cloud.
func (t target) describe(version string) []string {
	lines := []string{"cluster " + t.cluster, "user " + t.user, "server " + t.rest.Host, "version " + version}
	if plugin := t.rest.ExecProvider; plugin != nil {
		lines = append(lines, "args "+strings.Join(plugin.Args, " "))
	}
	return lines
}

// managed returns an error with the command that exports the logs, if a cloud runs the
// control plane. The apiserver's version may be "". What is not known stays in capitals.
func (t target) managed(version string, since time.Time) error {
	since = cmp.Or(since, time.Now().Add(-time.Hour))
	lines := t.describe(version)
	for _, c := range clouds {
		values := map[string]string{"TIME": since.UTC().Format(time.RFC3339), "MILLISECONDS": fmt.Sprint(since.UnixMilli())}
		if !capture(c.signs, lines, values) {
			continue
		}
		capture(c.details, lines, values)
		command := os.Expand(c.command, func(name string) string { return cmp.Or(values[name], name) })
		return fmt.Errorf("the context %q is of %s, which does not show its control plane. With %s turned on, run:\n%s | log2span report -",
			t.context, c.name, c.first, command)
	}
	return nil
}

// capture reports whether a pattern matches a line, and adds the named groups that values lacks.
func capture(patterns, lines []string, values map[string]string) (found bool) {
	for _, pattern := range patterns {
		compiled := regexp.MustCompile(pattern)
		for _, line := range lines {
			for i, value := range compiled.FindStringSubmatch(line) {
				name := compiled.SubexpNames()[i]
				values[name], found = cmp.Or(values[name], value), true
			}
		}
	}
	return found
}
