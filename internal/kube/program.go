package kube

import (
	"regexp"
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

var nodeName = regexp.MustCompile(`(?i)(^|[-_.])(cp|ctrl|master|node|host|server|vm|control-?plane|controller|ip)([-_.]?\d+[a-z]?|[-_][a-z0-9]{1,5})($|[-_.])|^\d+\.\d+\.\d+\.\d+$`)

// LooksLikeNode reports whether a folder's name is such as nodes have: cp-1, master0, ip-10-0-1-7.
func LooksLikeNode(name string) bool { return nodeName.MatchString(name) }
