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

// FurtherLogPatterns are the logs that help to explain an incident, but are not followed by default:
// the scheduler's, the controller manager's, and the audit log where the hardening guide of k3s puts it.
var FurtherLogPatterns = []string{
	"/var/log/pods/kube-system_kube-scheduler-*/kube-scheduler/*.log",
	"/var/log/pods/kube-system_kube-controller-manager-*/kube-controller-manager/*.log",
	"/var/log/pods/openshift-kube-scheduler_openshift-kube-scheduler-*/kube-scheduler/*.log",
	"/var/log/pods/openshift-kube-controller-manager_kube-controller-manager-*/kube-controller-manager/*.log",
	"/var/lib/rancher/k3s/server/logs/audit.log",
}

// DatastoreUnits are the systemd units of a datastore that runs apart from the apiserver.
var DatastoreUnits = []string{Etcd, "snap.microk8s.daemon-k8s-dqlite"}

// UnitOf has the systemd unit of each program that runs a whole control plane and logs to the journal.
var UnitOf = map[string]string{"k3s": "k3s", "k0s": "k0scontroller", "kubelite": "snap.microk8s.daemon-kubelite"}
