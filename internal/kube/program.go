package kube

import (
	"regexp"
	"slices"
	"strings"
)

// The names of services.
const (
	APIServer = "kube-apiserver"
	Etcd      = "etcd"
	Scheduler = "kube-scheduler"
	Kine      = "kine"
	// UnknownService is OpenTelemetry's name for a program that nothing names.
	UnknownService = "unknown_service"
)

// Component returns the Kubernetes program that a name such as a pod's, a
// unit's or a file's mentions, or "".
func Component(name string) string {
	if name == "" {
		return ""
	}
	for _, known := range [...]string{
		APIServer, "openshift-apiserver", "oauth-apiserver", "oauth-server", Scheduler,
		"kube-controller-manager", "cloud-controller-manager", "kubelet", "kube-proxy",
		"metrics-server", "coredns",
	} {
		if strings.Contains(name, known) && !strings.Contains(name, known+"-operator") {
			return known
		}
	}
	return ""
}

// EmbedsControlPlane reports whether a unit or a container is one of those that run a whole control plane.
func EmbedsControlPlane(name string) bool {
	for _, known := range [...]string{"k3s", "rke2", "k0s", "kubelite", "microshift"} {
		if strings.Contains(name, known) {
			return !strings.Contains(name, "agent")
		}
	}
	return false
}

// NodeOfStaticPod returns the node of a static pod, which is named for its component and its node, or "".
func NodeOfStaticPod(namespace, pod, container string) string {
	switch container {
	case Etcd, APIServer, Scheduler, "kube-controller-manager":
		node, named := strings.CutPrefix(pod, container+"-")
		isOrdinal := strings.Trim(node, "0123456789") == "" // of a StatefulSet
		if named && !isOrdinal && (namespace == "kube-system" || strings.HasPrefix(namespace, "openshift-")) {
			return node
		}
	}
	return ""
}

// nodeNames match a word for a node and the node's number or letters. The first group is what comes before them, and the second what follows.
var nodeNames = []*regexp.Regexp{
	regexp.MustCompile(`(?i)^(|.*?[-_.]|.*?k[038]s|.*?kube)(?:cp|ctrl|master|node|host|server|vm|control-?plane|controller|ip)` +
		`(?:[-_.]?\d+[a-z]?|[-_][a-z0-9]{1,5})($|[-_.].*)`),
	regexp.MustCompile(`(?i)^(|.*?[-_.])(?:kube|k[038]s)\d{1,2}($|\.[a-z].*)`),
	regexp.MustCompile(`(?i)^(.+-)control-plane()$`), // kind gives its first node no number
	regexp.MustCompile(`^()\d+\.\d+\.\d+\.\d+()$`),
}

var numbered = regexp.MustCompile(`[-_.]\d+[a-z]?\b`)

// NodeSeries reports whether a name is such as nodes have: cp-1, master0, kube01,
// ip-10-0-1-7. series is the rest of the name, which the nodes of one cluster
// share: prod-master-1 and staging-master-1 are of two series.
func NodeSeries(name string) (series string, isNode bool) {
	for _, pattern := range nodeNames {
		if m := pattern.FindStringSubmatch(name); m != nil {
			return strings.ToLower(m[1] + numbered.ReplaceAllString(m[2], "")), true
		}
	}
	return "", false
}

// apiserverFiles are source files that only API servers have.
var apiserverFiles = []string{
	"apf_controller", "apiservice_controller", "autoregister_controller", "available_controller", "cache_watcher", "cacher",
	"crd_finalizer", "crdregistration_controller", "customresource_handler", "dispatcher", "establishing_controller", "finisher",
	"genericapiserver", "handler_discovery", "handler_proxy", "instance", "naming_controller", "remote_available_controller", "repairip",
	"storage_decorator", "storage_rbac", "storage_scheduling", "upgradeaware", "wrap", "writers",
}

// apiserverMessages begin lines that only API servers print, from source files whose names other programs have too.
var apiserverMessages = []string{
	"quota admission added evaluator", "allocated clusterIPs", "updated ClusterIP allocator", "OpenAPI AggregationController",
	"Resetting endpoints for master service", "unable to sync kubernetes service", "watch chan error",
	"PostStartHook ", "Error in audit plugin", "oidc authenticator: ",
}

// IsAPIServerLine reports whether only an API server prints a line with that source file, as a klog header names it, and that message.
func IsAPIServerLine(caller, message string) bool {
	file, _, _ := strings.Cut(caller[strings.LastIndexByte(caller, '/')+1:], ".go")
	return slices.Contains(apiserverFiles, file) ||
		slices.ContainsFunc(apiserverMessages, func(opening string) bool { return strings.HasPrefix(message, opening) })
}
