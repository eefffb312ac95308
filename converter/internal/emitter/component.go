package emitter

import "strings"

// Component returns the Kubernetes program that a name such as a pod's, a
// unit's or a file's mentions, or "".
func Component(name string) string {
	if name == "" {
		return ""
	}
	for _, known := range [...]string{
		"kube-apiserver", "openshift-apiserver", "oauth-apiserver", "kube-scheduler",
		"kube-controller-manager", "cloud-controller-manager", "kubelet", "kube-proxy",
		"metrics-server", "coredns",
	} {
		if strings.Contains(name, known) && !strings.Contains(name, known+"-operator") {
			return known
		}
	}
	return ""
}
