# The least that "log2span --from-cluster" needs. Where it is bound, it lets its holder
# see every pod's definition and read every pod's log. Bind it in kube-system alone:
#
#   kubectl apply -f deploy/rbac/pod-logs.yaml
#   kubectl -n kube-system create rolebinding log2span --clusterrole=log2span-pod-logs --user=NAME
#
# On OpenShift, bind it in openshift-etcd, openshift-kube-apiserver, openshift-kube-scheduler
# and openshift-kube-controller-manager instead.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: log2span-pod-logs
rules:
  - apiGroups: [""]
    resources: [pods]
    verbs: [list]
  - apiGroups: [""]
    resources: [pods/log]
    verbs: [get]
