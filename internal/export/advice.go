package export

import (
	"fmt"
	"slices"
	"strings"

	"github.com/log2span/log2span/internal/text"
)

const noAnswer = "no answer"

// A symptom is a failure known by its text: gRPC flattens the errors of
// connecting to strings.
type symptom struct {
	texts []string
	// certain means that trying again cannot help.
	certain bool
	advice  func(*Target) string
}

func say(advice string) func(*Target) string { return func(*Target) string { return advice } }

// symptoms are tried in order.
var symptoms = []symptom{
	{[]string{"does not look like a TLS handshake", "server gave HTTP response to HTTPS client"}, true,
		func(t *Target) string { return "The endpoint does not use TLS: try --endpoint http://" + t.host }},
	{[]string{"HTTP request to an HTTPS server", "HTTP request was sent to HTTPS port"}, true,
		func(t *Target) string { return "The endpoint wants TLS: try --endpoint https://" + t.host }},
	{[]string{"certificate signed by unknown authority", "certificate is not trusted"}, true,
		say("Name the certificate of the authority that signed it with --ca-cert FILE")},
	{[]string{"x509:"}, true,
		say("Check that the endpoint's certificate is current and made for this host name, and --ca-cert")},
	{[]string{"tls: certificate required", "tls: bad certificate", "tls: unknown certificate authority"}, true,
		say("The endpoint wants a client certificate that it trusts: see --client-cert and --client-key")},
	{[]string{"Unauthenticated", "PermissionDenied", "HTTP 401", "HTTP 403"}, true,
		say("Check the credentials in --header or OTEL_EXPORTER_OTLP_HEADERS")},
	{[]string{"frame too large", "looked like an HTTP/1.1 header", "malformed HTTP", "no application protocol", "missing selected ALPN", notOTLP}, true,
		(*Target).otherProtocol},
	{[]string{"no such host", "server misbehaving"}, false,
		say("Check the host name in --endpoint")},
	{[]string{"refused"}, false, func(t *Target) string {
		return fmt.Sprintf("Check that a receiver listens there (OTLP's usual ports are %s for grpc and %s for http/protobuf), or write a file with --output",
			grpcPort, httpPort)
	}},
	// gRPC closes the connection itself when no greeting comes in time.
	{[]string{noAnswer, "use of closed network connection", "i/o timeout", "no route to host", "unreachable"}, false,
		say("Check the address and any firewall; give a slow receiver more time with --timeout")},
	{[]string{"server preface", "EOF", "connection reset", "broken pipe", "forcibly closed"}, false, func(t *Target) string {
		if t.tls == nil {
			return "The endpoint hung up. If it wants TLS, use https://. " + t.otherProtocol()
		}
		return "The endpoint hung up. It may want --client-cert. " + t.otherProtocol()
	}},
}

func symptomOf(message string) *symptom {
	for i := range symptoms {
		if slices.ContainsFunc(symptoms[i].texts, func(text string) bool { return strings.Contains(message, text) }) {
			return &symptoms[i]
		}
	}
	return nil
}

// connectionFailure judges an attempt that got no OTLP answer.
func connectionFailure(message string) outcome {
	if s := symptomOf(message); s != nil && s.certain {
		return outcome{verdict: misdirected, message: message}
	}
	return outcome{verdict: transient, message: message}
}

func (t *Target) otherProtocol() string {
	if t.protocol == HTTP {
		return "If that is a gRPC port, use --protocol grpc; OTLP over HTTP is usually on port " + httpPort + ", at " + tracesPath
	}
	return "If that is an HTTP port, use --protocol http/protobuf; OTLP over gRPC is usually on port " + grpcPort
}

// explain says what failed and what to try.
func (t *Target) explain(when, cause string, v verdict) error {
	advice := "Check the receiver's log"
	switch s := symptomOf(cause); {
	case v == throttled:
		advice = "Send more slowly with --rate"
	case v == tooLarge:
		advice = "Raise the limit of the receiver, or of a proxy before it, on the size of a request"
	case s != nil:
		advice = s.advice(t)
	case v == misdirected:
		advice = t.otherProtocol()
	}
	return fmt.Errorf("cannot send to %s%s: %s. %s", t, when, t.printable(cause), advice)
}

// printable makes a receiver's words fit for a terminal or a log. Some
// receivers quote the credentials that they refuse.
func (t *Target) printable(message string) string {
	const (
		shortestSecret = 4 // hiding "1" everywhere would garble the message
		longest        = 400
	)
	for _, value := range t.headers {
		// The token of "Bearer TOKEN" may be quoted alone.
		for _, secret := range []string{value, value[strings.LastIndexByte(value, ' ')+1:]} {
			if len(secret) >= shortestSecret {
				message = strings.ReplaceAll(message, secret, "[hidden]")
			}
		}
	}
	if len(message) > longest {
		message = strings.ToValidUTF8(message[:longest], "") + "…"
	}
	return text.Safe(strings.TrimRight(message, ". \r\n"))
}
