package redact

import (
	"strings"

	"github.com/log2span/log2span/internal/kube"
)

func setOf(words string) map[string]bool {
	set := make(map[string]bool)
	for word := range strings.FieldsSeq(words) {
		set[word] = true
	}
	return set
}

// builtIn are Kubernetes' own resource types, as they stand in URLs and keys.
var builtIn = setOf(`
	apiservices certificatesigningrequests clusterrolebindings clusterroles configmaps controllerrevisions
	controllers cronjobs csidrivers csinodes csistoragecapacities customresourcedefinitions daemonsets deployments
	endpoints endpointslices events flowschemas horizontalpodautoscalers ingress ingressclasses ingresses
	ipaddresses jobs leases limitranges masterleases minions mutatingwebhookconfigurations namespaces
	networkpolicies nodes persistentvolumeclaims persistentvolumes poddisruptionbudgets pods podtemplates
	priorityclasses prioritylevelconfigurations replicasets replicationcontrollers resourceclaims resourcequotas
	resourceslices rolebindings roles runtimeclasses secrets serviceaccounts servicecidrs services statefulsets
	storageclasses validatingwebhookconfigurations volumeattachments`)

var subresources = setOf(`
	approval attach binding ephemeralcontainers eviction exec finalize log portforward proxy resize rollback
	scale status token`)

// programs are the clients and components that every cluster has.
var programs = setOf(kube.Kine + " " + kube.UnknownService + `
	cloud-controller-manager coredns curl etcd etcdctl Go-http-client helm Helm hyperkube k0s k3s kube-apiserver
	kube-controller-manager kube-probe kube-proxy kube-scheduler kubeadm kubectl kubectl.exe kubelet kubelite
	openshift-apiserver rke2`)

// vocabulary is the words of common errors, in lower case. Objects are named
// in quotes there, and what is in quotes is hashed whatever it is.
var vocabulary = setOf(`
	a abort aborted above add admission after again allowed already an and another apply are at auth
	authentication authority bad be because been before being blocking broken busy but by call called calling
	can canceled cancelled cannot capable cause certificate change changed changes check client closed closing
	code compacted complete completed configuration conflict connect connection content context continue could
	create current data database deadline deadlineexceeded decode delete deleted denied desc dial did disconnected
	disk do does due during empty encode eof error etcdserver event exceeded exist exists expected expired
	failed failure field for forbidden found from fulfilled future get given grpc handler handlers handshake has
	have header host http http2 i/o id if in index internal invalid io is it items key large latest leader lease
	likely limit list long lookup lost many match may member meta modified more must mvcc name namespace
	net/http network new nil no not object of old on only operation or out overloaded patch peer permission pipe
	please possibly post precondition previous put quota raft range read read-only refused rejected request
	requested requests required reset resource resourceversion response retry revision route rpc send sending server
	service signed size slow space stopped storage storageerror stream subresource such tcp terminated than that
	the this time timed timeout tls to token too took transaction transport try txn udp uid unable unauthorized unavailable
	unexpected unknown unreachable update value version waiting was watch webhook when while with within
	write x509 your`)
