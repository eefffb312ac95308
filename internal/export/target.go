package export

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"math"
	"net"
	"net/url"
	"os"
	"strconv"
	"strings"
	"time"
)

// The protocols.
const (
	GRPC = "grpc"
	HTTP = "http/protobuf"
)

const (
	grpcPort   = "4317"
	httpPort   = "4318"
	tracesPath = "/v1/traces"
)

// NoTimeout lets a request wait for its answer for any length of time.
const NoTimeout = time.Duration(math.MaxInt64)

// Flags are the settings of the command line. One that is zero is taken from
// its OTEL_EXPORTER_OTLP_TRACES_* variable, or else from OTEL_EXPORTER_OTLP_*.
type Flags struct {
	Endpoint    string
	Protocol    string
	Insecure    *bool    // no TLS, for an endpoint without a scheme
	Headers     []string // KEY=VALUE; each replaces the variable's header of that name
	Compression string
	Timeout     time.Duration

	CACert, ClientCert, ClientKey string // PEM files
}

// A Target is a receiver and how to reach it.
type Target struct {
	// Default is true when no endpoint was given.
	Default bool

	protocol string
	host     string      // with the port
	resolver string      // gRPC only: "dns://SERVER/", or empty
	path     string      // HTTP only; escaped
	tls      *tls.Config // nil: plain text
	headers  map[string]string
	gzip     bool
	timeout  time.Duration
}

// String returns the URL and the protocol.
func (t *Target) String() string { return t.url() + " (" + t.protocol + ")" }

func (t *Target) url() string {
	if t.tls == nil {
		return "http://" + t.host + t.path
	}
	return "https://" + t.host + t.path
}

// A setting is a value and the flag or variable that gave it.
type setting struct{ value, from string }

type environment func(string) string

func (getenv environment) setting(value, flag, suffix string) setting {
	if value != "" {
		return setting{value, flag}
	}
	for _, name := range []string{"OTEL_EXPORTER_OTLP_TRACES_" + suffix, "OTEL_EXPORTER_OTLP_" + suffix} {
		if value := strings.TrimSpace(getenv(name)); value != "" {
			return setting{value, name}
		}
	}
	return setting{}
}

// Resolve combines flags and variables. Where the SDK would log a bad value and
// go on with its default, Resolve returns an error. No error repeats a header
// or an endpoint, since either can hold a secret.
func Resolve(f Flags, getenv func(string) string) (*Target, error) {
	env := environment(getenv)
	t := &Target{timeout: f.Timeout}

	protocol := env.setting(f.Protocol, "--protocol", "PROTOCOL")
	if t.protocol = cmp.Or(strings.ToLower(protocol.value), GRPC); t.protocol != GRPC && t.protocol != HTTP {
		return nil, fmt.Errorf("%s: %q is not supported; use %s or %s", protocol.from, protocol.value, GRPC, HTTP)
	}

	compression := env.setting(f.Compression, "--compression", "COMPRESSION")
	t.gzip = strings.EqualFold(compression.value, "gzip")
	if !t.gzip && compression.value != "" && !strings.EqualFold(compression.value, "none") {
		return nil, fmt.Errorf("%s: %q is not supported; use gzip or none", compression.from, compression.value)
	}

	if timeout := env.setting("", "", "TIMEOUT"); t.timeout == 0 && timeout.value != "" {
		ms, err := strconv.ParseUint(timeout.value, 10, 32)
		if err != nil {
			return nil, fmt.Errorf("%s: %q is not a number of milliseconds", timeout.from, timeout.value)
		}
		t.timeout = cmp.Or(time.Duration(ms)*time.Millisecond, NoTimeout)
	}

	var err error
	if t.headers, err = resolveHeaders(f.Headers, env.setting("", "", "HEADERS")); err != nil {
		return nil, err
	}

	endpoint := env.setting(f.Endpoint, "--endpoint", "ENDPOINT")
	t.Default = endpoint.value == ""
	if t.Default {
		endpoint.value = "http://localhost:" + t.usualPort()
	}
	scheme, err := t.setEndpoint(endpoint)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", endpoint.from, err)
	}
	secure := scheme == "https"
	if scheme == "" {
		if secure, err = wantsTLS(f.Insecure, env.setting("", "", "INSECURE")); err != nil {
			return nil, err
		}
	}
	switch {
	case secure && f.Insecure != nil && *f.Insecure:
		return nil, errors.New("--insecure means no TLS, but the endpoint is https://; to trust its certificate, use --ca-cert")
	case secure:
		t.tls, err = loadTLS(
			env.setting(f.CACert, "--ca-cert", "CERTIFICATE"),
			env.setting(f.ClientCert, "--client-cert", "CLIENT_CERTIFICATE"),
			env.setting(f.ClientKey, "--client-key", "CLIENT_KEY"))
	case f.CACert != "" || f.ClientCert != "" || f.ClientKey != "":
		return nil, errors.New("--ca-cert, --client-cert and --client-key need an https:// endpoint")
	}
	if err != nil {
		return nil, err
	}
	return t, nil
}

func (t *Target) usualPort() string {
	if t.protocol == HTTP {
		return httpPort
	}
	return grpcPort
}

// setEndpoint sets the host and path, and returns the scheme, if there is one.
func (t *Target) setEndpoint(endpoint setting) (scheme string, err error) {
	raw := endpoint.value
	if rest, isDNS := strings.CutPrefix(raw, "dns://"); isDNS {
		if t.protocol != GRPC {
			return "", errors.New("dns:// is for the protocol grpc; use http:// or https://")
		}
		var server string
		server, raw, _ = strings.Cut(rest, "/")
		t.resolver = "dns://" + server + "/"
	}
	if !strings.Contains(raw, "://") {
		raw = "//" + raw
	}
	u, err := url.Parse(raw)
	if err != nil || u.Hostname() == "" {
		return "", fmt.Errorf("want a URL such as http://localhost:%s", t.usualPort())
	}
	if u.User != nil || u.RawQuery != "" {
		return "", errors.New("the URL cannot hold a user or a query; pass credentials with --header")
	}
	port := u.Port()
	switch u.Scheme {
	case "":
		port = cmp.Or(port, t.usualPort())
	case "http":
		port = cmp.Or(port, "80")
	case "https":
		port = cmp.Or(port, "443")
	default:
		return "", fmt.Errorf("the scheme is %q; use http:// for plain text or https:// for TLS, with either protocol", u.Scheme)
	}
	if n, err := strconv.ParseUint(port, 10, 16); err != nil || n == 0 {
		return "", errors.New("the port must be from 1 to 65535")
	}
	t.host = net.JoinHostPort(u.Hostname(), port)

	if t.protocol == HTTP {
		t.path = u.EscapedPath()
		if endpoint.from == "OTEL_EXPORTER_OTLP_TRACES_ENDPOINT" {
			t.path = cmp.Or(t.path, "/") // the specification has it used as it is
		} else {
			t.path = strings.TrimSuffix(strings.TrimSuffix(t.path, "/"), tracesPath) + tracesPath
		}
	}
	return u.Scheme, nil
}

func wantsTLS(flag *bool, variable setting) (bool, error) {
	if flag != nil {
		return !*flag, nil
	}
	insecure, err := strconv.ParseBool(strings.ToLower(cmp.Or(variable.value, "false")))
	if err != nil {
		return false, fmt.Errorf("%s: %q is neither true nor false", variable.from, variable.value)
	}
	return !insecure, nil
}

func loadTLS(ca, cert, key setting) (*tls.Config, error) {
	config := &tls.Config{MinVersion: tls.VersionTLS12}
	if ca.value != "" {
		pem, err := os.ReadFile(ca.value)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", ca.from, err)
		}
		config.RootCAs = x509.NewCertPool()
		if !config.RootCAs.AppendCertsFromPEM(pem) {
			return nil, fmt.Errorf("%s: %s holds no PEM certificate", ca.from, ca.value)
		}
	}
	if cert.value == "" && key.value == "" {
		return config, nil
	}
	if cert.value == "" || key.value == "" {
		return nil, fmt.Errorf("%s: give both --client-cert and --client-key", cmp.Or(cert.from, key.from))
	}
	// The pair is read at each handshake, so that a process that runs for
	// months picks up a renewed certificate.
	config.GetClientCertificate = func(*tls.CertificateRequestInfo) (*tls.Certificate, error) {
		pair, err := tls.LoadX509KeyPair(cert.value, key.value)
		return &pair, err
	}
	if _, err := config.GetClientCertificate(nil); err != nil {
		return nil, fmt.Errorf("%s and %s: %w", cert.from, key.from, err)
	}
	return config, nil
}
