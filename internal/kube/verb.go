package kube

import "strings"

// OperationOf returns the name and the role of the block that a request prints,
// and the verb as that block has it. verb is Kubernetes' or HTTP's, in upper case.
func OperationOf(verb string) (name string, role uint8, blockVerb string) {
	switch verb {
	case "GET", "HEAD":
		return "Get", Get, verb
	case "LIST":
		return "List", List, verb
	case "CREATE", "POST":
		return "Create", Create, "POST"
	case "UPDATE", "PUT":
		return "Update", Update, "PUT"
	case "PATCH", "APPLY":
		return "Patch", Patch, verb
	case "DELETE", "DELETECOLLECTION":
		return "Delete", Delete, "DELETE"
	case "WATCH":
		return "Watch", OtherRequest, verb
	case "CONNECT", "PROXY":
		return "Connect", OtherRequest, "CONNECT"
	}
	return "Request", OtherRequest, verb
}

// AuditVerb returns the verb that an audit event has for a request, from
// the verb of its block or its httplog line, or from the name of its block.
func AuditVerb(verb string, path APIPath) string {
	switch {
	case verb == "GET", verb == "Get":
		return "get"
	case verb == "LIST", verb == "List":
		return "list"
	case path.Resource == "": // such a request has HTTP's verb
	case verb == "POST":
		return "create"
	case verb == "PUT":
		return "update"
	case verb == "PATCH", verb == "APPLY":
		return "patch"
	case path.Name == "" && strings.EqualFold(verb, "DELETE"):
		return "deletecollection"
	}
	return strings.ToLower(verb)
}

// ClientOf shortens the user agent "kubelet/v1.28.1 (linux/amd64) kubernetes/8dc49c4" to
// its program, and keeps the controller's name that kube-controller-manager puts at the end.
func ClientOf(userAgent string) string {
	program, rest, _ := strings.Cut(userAgent, "/")
	if _, account, ok := strings.Cut(rest, "/system:serviceaccount:"); ok {
		return program + " (" + account[strings.LastIndexByte(account, ':')+1:] + ")"
	}
	return program
}

// The fields of an API request that list webhooks by name, with commas between.
const (
	MutatingWebhooksField = "mutating-webhooks"
	// These have the webhooks that gave no answer, and whose policy let the request through.
	FailedOpenMutatingField   = "failed-open-mutating-webhooks"
	FailedOpenValidatingField = "failed-open-validating-webhooks"
)

// LatencyField begins the key of a field that holds one layer of a request's
// latency, in nanoseconds. The layer's name follows.
const LatencyField = "latency."

// The layers of latency, as the apiserver's annotations name them.
const (
	LayerTotal          = "total"
	LayerAuthentication = "authentication"
	LayerQueue          = "apf-queue-wait"
	LayerAuthorization  = "authorization"
	LayerMutating       = "mutating-webhook"
	LayerValidating     = "validating-webhook"
	LayerEtcd           = "etcd" // reads only
	LayerDecode         = "decode-response-object"
	LayerTransform      = "transform-response-object"
	LayerSerialize      = "serialize-response-object" // which holds the layer "response-write"
)

// Layers lists those that do not lie inside each other, about in the order in
// which a request meets them, each with its field in an httplog line.
var Layers = [...]struct{ Name, Filter string }{
	{LayerAuthentication, "fl_authentication"}, {"impersonation", "fl_impersonation"}, {LayerQueue, "fl_priorityandfairness"},
	{LayerAuthorization, "fl_authorization"}, {LayerMutating, ""}, {LayerValidating, ""},
	{LayerEtcd, ""}, {LayerDecode, ""}, {LayerTransform, ""}, {LayerSerialize, ""},
}
