package rules

import (
	"regexp"
	"strings"

	"github.com/log2span/log2span/internal/diagnosis/model"
	"github.com/log2span/log2span/internal/kube"
)

// A setup is how a control plane was installed, which decides the commands for it.
type setup int

const (
	kubeadm setup = iota // or any that the logs do not tell
	k3s
	rke2
	microk8s
	openShift
	managed // a cloud provider runs etcd
)

// versionSigns are in the version that an apiserver prints.
var versionSigns = map[string]setup{"+k3s": k3s, "+rke2": rke2, "-eks-": managed, "-gke.": managed}

func setupOf(c *model.Cluster) setup {
	if c.Datastore() == kube.DatastoreDqlite {
		return microk8s
	}
	for _, p := range c.Processes() {
		if strings.HasPrefix(p.Service, "openshift-") {
			return openShift
		}
		for sign, known := range versionSigns {
			if strings.Contains(p.Version, sign) {
				return known
			}
		}
	}
	return kubeadm
}

var plainName = regexp.MustCompile(`^\w[\w.:/-]*$`)

// argument returns a name from a log as one word of a shell command. Where a program would
// take it for a flag, or it would end the backticks around the command, that is NAME.
func argument(name string) string {
	switch {
	case plainName.MatchString(name):
		return name
	case name == "" || name[0] == '-' || strings.Contains(name, "`"):
		return "NAME"
	}
	return "'" + strings.ReplaceAll(name, "'", `'\''`) + "'"
}

// remarkOnSize is Refine for a cause that an even number of members makes more likely.
func remarkOnSize(w *Words, s *Summary) {
	switch n := s.Cluster.Voters(); {
	case n == 2:
		w.Next += " With 2 members, the loss of either stops the cluster: run 3."
	case n > 2 && n%2 == 0:
		w.Advise("%d members survive no more failures than %d do, and each write needs one more of them: run an odd number.", n, n-1)
	}
}

// datastoreAdvice says what to change about a slow database under kine or dqlite.
func datastoreAdvice(c *model.Cluster) string {
	if c.Datastore() == kube.DatastoreDqlite {
		return "Put dqlite's folder, /var/snap/microk8s/current/var/kubernetes/backend, on an SSD that nothing else writes to, " +
			"and slow down the clients that write most: " + topWriters
	}
	return kineAdvice
}

// callAdvice returns what to change about a server that the apiserver could not call, by the reason that its lines give most.
func callAdvice(reason string) string {
	switch {
	case kube.IsCertificate(reason):
		return "Give it a valid serving certificate for its service's name, and put the issuer in the caBundle."
	case reason == kube.ReasonNoEndpoints, reason == kube.ReasonRefused, reason == kube.ReasonUnavailable:
		return "Nothing is serving there: start or repair its pods, and check the port of its service."
	case reason == kube.ReasonNoHost:
		return "Its name does not resolve: correct the address, or the DNS of the apiserver's host."
	}
	return "If its pods are ready, open the way from the control plane to them (a firewall, a network policy); if they are busy, give them more CPU."
}

// Advice that several rules give.
const (
	topWriters = "`log2span top --by client,verb,resource AUDIT_LOG`."
	fasterDisk = "Give etcd an SSD that nothing else writes to, or raise its volume's IOPS limit."
	noCPULimit = "Remove its CPU limit or give its host more cores, and turn swap off."
	kineAdvice = "Put kine's database on an SSD that nothing else writes to, or give an external one more IOPS and connections. " +
		"Slow down the clients that write most: " + topWriters
	askProvider = "Your provider runs etcd: send them these times."
)
