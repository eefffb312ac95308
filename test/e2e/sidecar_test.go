//go:build e2e && linux

package e2e

import (
	"strings"
	"testing"
)

func TestSidecar(t *testing.T) {
	isolated(t, func() {
		const name = "/kube-apiserver-log2span+strategic.yaml"
		in := newInstallation(t, "pods --namespace=kube-system --selector=component=kube-apiserver")
		patch := strings.Replace(readFile(t, checkout+"/deploy/kubeadm-patches"+name), "- follow\n", "- follow\n        - "+joinWait+"\n", 1)
		writeFile(t, patches+name, strings.Replace(patch, "localhost/log2span", "localhost/released", 1))
		keepLogs(t)
		startNode(t)
		in.survive(func() {
			writeFile(t, patches+name, patch)
			enableAudit(t)
		}, "true")
		in.fetchLogs() // on this node, since another would cost a minute
	})
}
