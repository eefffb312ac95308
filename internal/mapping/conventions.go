package mapping

import (
	"strings"

	semconv "go.opentelemetry.io/otel/semconv/v1.45.0"

	"github.com/log2span/log2span/converter/tree"
	"github.com/log2span/log2span/internal/kube"
)

func kindOf(t *tree.Trace, s *tree.Span) Kind {
	switch {
	case s.Kind == tree.KindRequest || s.Kind == tree.KindAPI:
		return Server
	case s.Kind == tree.KindStep || s.Kind == tree.KindRecord:
		return Internal
	case t.Emitter == tree.Etcd:
		// A call under 300 ms has no "request stats" line, so its trace stands for it.
		if s == t.Root && roleOf(s) != kube.EtcdReadLoop {
			return Server
		}
	case pathOf(s) != "":
		return Server
	case roleOf(s).IsStorage() || roleOf(s).IsWebhook():
		return Client
	}
	return Internal
}

// addConventions restates what the log printed under the keys of
// OpenTelemetry's semantic conventions, which backends index and chart.
func (s *Span) addConventions(from *tree.Span) {
	switch {
	case from.Kind == tree.KindRequest:
		s.addString(string(semconv.RPCSystemNameKey), "grpc")
		s.addText(string(semconv.RPCMethodKey), strings.TrimPrefix(from.Operation, "/"))
		s.addClient(from.Field("remote"))
	case s.Kind == Server:
		if path := pathOf(from); path != "" {
			s.addHTTP(from, path)
		}
	case s.Kind == Client && roleOf(from).IsStorage():
		s.addString(string(semconv.DBSystemNameKey), "etcd")
	}
	if from.Error != "" {
		s.addFailure(from)
	}
}

// addFailure sets the status and error.type. To the HTTP conventions a 4xx is
// no error of the server's, and the type of a 5xx is its code.
func (s *Span) addFailure(from *tree.Span) {
	class := ErrorType(from.Error)
	switch code := failureCode(from); {
	case strings.HasPrefix(code, "4"):
		return
	case strings.HasPrefix(code, "5"):
		class = code
	}
	s.Error = clean(from.Error, MaxValue)
	s.addString(string(semconv.ErrorTypeKey), class)
}

// failureCode returns the HTTP status with which an API request failed, or "". The error
// has it first: after a timeout it is the client's 504, while the field is the handler's code.
func failureCode(s *tree.Span) string {
	if s.Kind != tree.KindAPI {
		return ""
	}
	code, _, _ := strings.Cut(s.Error, " ")
	if _, isNumber := parseInt(code); isNumber {
		return code
	}
	return s.Field("code")
}

// addClient adds a gRPC peer, printed as host:port.
func (s *Span) addClient(remote string) {
	host := remote
	if i := strings.LastIndexByte(remote, ':'); i >= 0 {
		if port, ok := parseInt(remote[i+1:]); ok {
			host = strings.TrimSuffix(strings.TrimPrefix(remote[:i], "["), "]")
			s.addInt(string(semconv.ClientPortKey), port)
		}
	}
	s.addKnown(string(semconv.ClientAddressKey), host)
}

func (s *Span) addHTTP(from *tree.Span, path string) {
	s.addText(string(semconv.URLPathKey), path)
	s.addKnown(string(semconv.UserAgentOriginalKey), from.Field("user-agent"))
	s.addKnown(string(semconv.ClientAddressKey), from.Field("client"))
	if version, ok := strings.CutPrefix(from.Field("protocol"), "HTTP/"); ok {
		if version == "2.0" {
			version = "2"
		}
		s.addKnown(string(semconv.NetworkProtocolVersionKey), version)
	}
	verb := from.Field("verb")
	if verb == "" {
		return
	}
	method := httpMethod(verb)
	s.addString(string(semconv.HTTPRequestMethodKey), method)
	if method == other {
		s.addText(string(semconv.HTTPRequestMethodOriginalKey), verb)
	}
}

// addKnown adds text unless the log left it out.
func (s *Span) addKnown(key, value string) {
	if value != "" {
		s.addText(key, value)
	}
}

// other is the conventions' value for "none of the listed ones".
const other = "_OTHER"

// httpMethod undoes the apiserver's renaming of methods to Kubernetes verbs.
func httpMethod(verb string) string {
	switch verb {
	case "GET", "HEAD", "POST", "PUT", "DELETE", "CONNECT", "OPTIONS", "TRACE", "PATCH":
		return verb
	case "LIST", "WATCH":
		return "GET"
	case "APPLY":
		return "PATCH"
	}
	return other
}

// ErrorType sorts a message into the few classes that error.type allows for.
func ErrorType(message string) string {
	switch {
	case strings.Contains(message, "deadline exceeded"), strings.Contains(message, "timed out"), strings.Contains(message, "imeout"):
		return "timeout"
	case strings.Contains(message, "context canceled"):
		return "canceled"
	case strings.Contains(message, "the object has been modified"):
		return "conflict"
	}
	return other
}
