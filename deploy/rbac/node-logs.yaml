# With this role, "log2span --from-cluster" also reads rotated logs and the audit log.
#
# WARNING: "get" on nodes/proxy opens the kubelet's whole API. Its holder can read every file under
# /var/log and RUN COMMANDS IN ANY CONTAINER on the node, which on a control-plane node amounts to
# being cluster-admin. log2span only reads, but give this role only to those who may do all that.
#
#   kubectl apply -f deploy/rbac/node-logs.yaml
#   kubectl create clusterrolebinding log2span --clusterrole=log2span-node-logs --user=NAME
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: log2span-node-logs
rules:
  - apiGroups: [""]
    resources: [pods]
    verbs: [list]
  - apiGroups: [""]
    resources: [pods/log, nodes/proxy]
    verbs: [get]
