package kube

// LogPatterns are where kubeadm, RKE2 and OpenShift keep the logs of a control plane. The chart's presets have the same.
var LogPatterns = []string{
	"/var/log/pods/kube-system_etcd-*/etcd/*.log",
	"/var/log/pods/kube-system_kube-apiserver-*/kube-apiserver/*.log",
	"/var/log/kubernetes/**/*audit.log",
	"/var/lib/rancher/rke2/server/logs/audit.log",
	"/var/log/pods/openshift-etcd_etcd-*/etcd/*.log",
	"/var/log/pods/openshift-kube-apiserver_kube-apiserver-*/kube-apiserver/*.log",
	"/var/log/kube-apiserver/audit.log",
}

// UnitOf has the systemd unit of each program that runs a whole control plane and logs to the journal.
var UnitOf = map[string]string{"k3s": "k3s", "k0s": "k0scontroller", "kubelite": "snap.microk8s.daemon-kubelite"}
