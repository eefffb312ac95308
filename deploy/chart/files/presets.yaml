# logs are patterns below podLogsDir. A node has one of the roles, as a label node-role.kubernetes.io/ROLE.
kubeadm:
  logs: [kube-system_etcd-*/etcd/*.log, kube-system_kube-apiserver-*/kube-apiserver/*.log]
  auditDir: /var/log/kubernetes
  auditLog: "**/*audit.log"
  roles: [control-plane]
  taints: [node-role.kubernetes.io/control-plane, node-role.kubernetes.io/master]
rke2:
  logs: [kube-system_etcd-*/etcd/*.log, kube-system_kube-apiserver-*/kube-apiserver/*.log]
  auditDir: /var/lib/rancher/rke2/server/logs
  auditLog: audit.log
  roles: [control-plane, etcd]
  taints: [node-role.kubernetes.io/control-plane, node-role.kubernetes.io/etcd, CriticalAddonsOnly]
openshift:
  logs: [openshift-etcd_etcd-*/etcd/*.log, openshift-kube-apiserver_kube-apiserver-*/kube-apiserver/*.log]
  auditDir: /var/log/kube-apiserver
  auditLog: audit.log
  roles: [master]
  taints: [node-role.kubernetes.io/control-plane, node-role.kubernetes.io/master]
