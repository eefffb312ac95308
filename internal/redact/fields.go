package redact

import (
	"net"
	"regexp"
	"strings"

	"github.com/log2span/log2span/converter/tree"
	"github.com/log2span/log2span/internal/kube"
	"github.com/log2span/log2span/internal/mapping"
)

// The shapes of harmless values. Kubernetes prints fields without quoting, so
// a value that is not of its key's shape may have swallowed the next field.
var (
	fieldKey     = regexp.MustCompile(`^(latency\.)?[A-Za-z][A-Za-z _-]*$`)
	quantity     = regexp.MustCompile(`^(-?\d+|-?([\d.]+(ns|µs|ms|s|m|h))+|-?[\d.]+ [kMGT]?B|true|false)$`)
	uuid         = regexp.MustCompile(`^[0-9a-fA-F]{8}(-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}$`)
	memberID     = regexp.MustCompile(`^[0-9a-f]{1,16}$`)
	memberIDs    = regexp.MustCompile(`^[0-9a-f ]+$`)
	release      = regexp.MustCompile(`^(v?\d+\.\d+\.\d+(?:-(?:alpha|beta|rc)\.\d+)?(?:\+(?:k3s|rke2r|k0s)\d*)?)([+-].*)?$`)
	identifier   = regexp.MustCompile(`^\*?[A-Za-z][\w.-]*$`)
	resourceType = regexp.MustCompile(`^(\*?[\w.-]+|[\w.-]*/\w+, (Resource|Kind)=\w+|\{[\w.-]* \w+ \w+\})$`)
	grpcMethod   = regexp.MustCompile(`^/\w+pb\.\w+/\w+$`)
	builtInFlow  = regexp.MustCompile(`^(exempt|catch-all|global-default|system|node-high|leader-election|workload-(low|high)|service-accounts|probes)$`)
	protocol     = regexp.MustCompile(`^HTTP/[\d.]+$`)
	mediaTypes   = regexp.MustCompile(`^((application/(json|yaml|cbor|cbor-seq|vnd\.kubernetes\.protobuf)|\*/\*)` +
		`(; ?(as=[A-Z]\w+|v=v\d\w*|g=\w+\.k8s\.io|stream=watch|q=[\d.]+))*(, ?|$))+$`)
	encoder = regexp.MustCompile(`^(\{"encodeGV":"[\w./-]*","encoder":"[\w\\{}":,-]*","name":"versioning"\}|protobuf)$`)

	// userAgent is client-go's form: program/version (os/arch) kubernetes/commit/suffix.
	userAgent = regexp.MustCompile(`^([^/]+)(/v?\d+(?:\.\d+)*)([^ ]*)( \((?:linux|darwin|windows)/\w+\))?( kubernetes/(?:[0-9a-f]{7}|\$Format|unknown))?(?s:(.*))$`)
)

// shapes has the fields that are kept if their value has a harmless shape.
var shapes = map[string]*regexp.Regexp{
	"audit-id": uuid, "UID": uuid,
	"resource": resourceType, "type": resourceType,
	"api-group": identifier, "group": identifier, "api-version": identifier, "scope": identifier, "verb": identifier, "method": identifier,
	"operation": identifier, "resourceVersionMatch": identifier, "req_type": identifier, "writer": identifier, "alarm": identifier,
	"response type": grpcMethod, "protocol": protocol, "accept": mediaTypes, "mediaType": mediaTypes, "encoder": encoder,
	"member": memberID, "leader": memberID, "to": memberID, "from": memberID, "voters": memberIDs,
	"local-member-id": memberID, "old-leader-member-id": memberID, "new-leader-member-id": memberID,
	"apf_pl": builtInFlow, "apf_fs": builtInFlow,
	"resourceVersion": quantity, "resource-version": quantity, "local": quantity, "hijacked": quantity,
}

func (r *Redactor) field(f tree.Field, from tree.Emitter) string {
	v := f.Value
	switch f.Key {
	case "name", "namespace", "ID", "user", "user-name", "role", "role-name":
		return r.names(v)
	case kube.MutatingWebhooksField, kube.FailedOpenMutatingField, kube.FailedOpenValidatingField:
		return r.each(v, ",")
	case "url":
		return r.url(v)
	case "key", "range_begin":
		return r.key(v, from)
	case "range_end":
		return r.rangeEnd(v, from)
	case "request", "request content", "response":
		return r.message(v)
	case "err", "error", "Reason", "prefix", "detail":
		return r.text(v)
	case "client", "remote", "address", "peer-address":
		return r.address(v)
	case "user-agent":
		return r.userAgent(v)
	case "subresource":
		return r.keepKnown(subresources, v)
	case "version":
		return r.version(v)
	case "failure":
		if kube.IsReason(v) {
			return v
		}
		return r.name(v)
	}
	if shape := shapes[f.Key]; shape != nil {
		return r.keepIf(shape, v)
	}
	// etcd names things only in the fields above; its other numbers are sizes,
	// revisions and durations. Elsewhere a number can be a name.
	isDuration := strings.HasPrefix(f.Key, kube.LatencyField) || strings.HasPrefix(f.Key, "fl_") || strings.HasPrefix(f.Key, "apf_")
	if from == tree.Etcd || isDuration || mapping.FieldType(f.Key) != mapping.String {
		return r.keepIf(quantity, v)
	}
	return r.name(v)
}

// address hides the host and keeps the port, which tells connections apart.
func (r *Redactor) address(s string) string {
	if host, port, err := net.SplitHostPort(s); err == nil && quantity.MatchString(port) {
		return r.name(host) + ":" + port
	}
	return r.name(s)
}

// version keeps a public release's number. A suffix can name the company that built it.
func (r *Redactor) version(s string) string {
	switch m := release.FindStringSubmatch(s); {
	case m == nil:
		return r.name(s)
	case m[2] == "":
		return s
	default:
		return m[1] + "-" + r.name(m[2])
	}
}

// userAgent keeps Kubernetes' own programs and any version. The suffix names
// the user, as in ".../system:serviceaccount:shop:deployer".
func (r *Redactor) userAgent(s string) string {
	m := userAgent.FindStringSubmatch(s)
	if m == nil {
		return r.keepKnown(programs, s)
	}
	out := r.keepKnown(programs, m[1]) + m[2]
	if m[3] != "" { // a vendor's or a company's build
		out += "-" + r.name(m[3])
	}
	out += m[4] + m[5]
	if suffix := strings.TrimLeft(m[6], "/ "); suffix != "" {
		out += m[6][:len(m[6])-len(suffix)] + r.name(suffix)
	}
	return out
}

// keepKnown hashes a word unless it is in the set.
func (r *Redactor) keepKnown(set map[string]bool, word string) string {
	if set[word] {
		return word
	}
	return r.name(word)
}
