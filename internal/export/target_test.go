package export

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/log2span/log2span/tools/dev/otlptest"
)

// env makes an environment from NAME=VALUE pairs, whose names lack OTEL_EXPORTER_OTLP_.
func env(pairs ...string) func(string) string {
	return func(name string) string {
		for _, p := range pairs {
			if value, ok := strings.CutPrefix("OTEL_EXPORTER_OTLP_"+p, name+"="); ok {
				return value
			}
		}
		return ""
	}
}

func TestResolve(t *testing.T) {
	yes, no := true, false
	for _, c := range []struct {
		flags Flags
		env   []string
		want  string
	}{
		{Flags{}, []string{"ENDPOINT="}, "http://localhost:4317 (grpc) default"},
		{Flags{}, []string{"PROTOCOL=http/protobuf"}, "http://localhost:4318/v1/traces (http/protobuf) default"},
		{Flags{}, []string{"ENDPOINT=http://a:1/ignored"}, "http://a:1 (grpc)"},
		{Flags{}, []string{"ENDPOINT=http://a:1", "TRACES_ENDPOINT=https://b"}, "https://b:443 (grpc)"},
		{Flags{Endpoint: "http://c:3", Protocol: GRPC}, []string{"TRACES_ENDPOINT=%", "PROTOCOL=http/json"}, "http://c:3 (grpc)"},
		{Flags{}, []string{"PROTOCOL=HTTP/Protobuf", "ENDPOINT=http://a:1"}, "http://a:1/v1/traces (http/protobuf)"},
		{Flags{}, []string{"ENDPOINT=dns:///a:1", "INSECURE=true"}, "http://a:1 (grpc)"},
		{Flags{Endpoint: "http://a:1"}, []string{"TIMEOUT=0"}, "http://a:1 (grpc) " + NoTimeout.String()},
		{Flags{Endpoint: "http://a:1"}, []string{"HEADERS=x%2Dtenant=a"}, "http://a:1 (grpc) map[x-tenant:a]"},
		{Flags{}, []string{"ENDPOINT=10.0.0.1:4317"}, "https://10.0.0.1:4317 (grpc)"},
		{Flags{}, []string{"ENDPOINT=[::1]", "INSECURE=TRUE"}, "http://[::1]:4317 (grpc)"},
		{Flags{}, []string{"ENDPOINT=https://a:1", "INSECURE=true"}, "https://a:1 (grpc)"},
		{Flags{Insecure: &no}, []string{"ENDPOINT=a:1", "INSECURE=true"}, "https://a:1 (grpc)"},
		{Flags{Endpoint: "a:1", Insecure: &yes}, nil, "http://a:1 (grpc)"},
		{Flags{Endpoint: "http://a:1/otlp/", Protocol: HTTP}, nil, "http://a:1/otlp/v1/traces (http/protobuf)"},
		{Flags{Endpoint: "http://a:1/v1/traces", Protocol: HTTP}, nil, "http://a:1/v1/traces (http/protobuf)"},
		{Flags{Protocol: HTTP}, []string{"TRACES_ENDPOINT=http://a:1/own"}, "http://a:1/own (http/protobuf)"},
		{Flags{Endpoint: "http://a:1"}, []string{"TIMEOUT=1500", "COMPRESSION=gzip"}, "http://a:1 (grpc) gzip 1.5s"},
		{Flags{Endpoint: "http://a:1", Timeout: time.Minute, Compression: "none"}, []string{"TIMEOUT=1500", "COMPRESSION=gzip"}, "http://a:1 (grpc) 1m0s"},
		{Flags{Endpoint: "http://a:1", Headers: []string{"A=x,y=%20"}}, []string{"HEADERS=c=1", "TRACES_HEADERS=a=1, b = p%20q+="}, "http://a:1 (grpc) map[a:x,y=%20 b:p q+=]"},

		{Flags{}, []string{"PROTOCOL=http/json"}, `OTEL_EXPORTER_OTLP_PROTOCOL: "http/json" is not supported; use grpc or http/protobuf`},
		{Flags{Compression: "zstd"}, nil, `--compression: "zstd" is not supported; use gzip or none`},
		{Flags{}, []string{"TIMEOUT=10s"}, `OTEL_EXPORTER_OTLP_TIMEOUT: "10s" is not a number of milliseconds`},
		{Flags{Endpoint: "http://"}, nil, "--endpoint: want a URL such as http://localhost:4317"},
		{Flags{Endpoint: "http://a:99999"}, nil, "--endpoint: the port must be from 1 to 65535"},
		{Flags{Endpoint: "grpc://a:1"}, nil, `--endpoint: the scheme is "grpc"; use http:// for plain text or https:// for TLS, with either protocol`},
		{Flags{Endpoint: "https://me:s3cret@a"}, nil, "--endpoint: the URL cannot hold a user or a query; pass credentials with --header"},
		{Flags{Headers: []string{"Authorization: s3cret"}}, nil, "--header: entry 1 is not KEY=VALUE"},
		{Flags{Headers: []string{"a=b", "Authorization: s3cret=="}}, nil, "--header: entry 2 has a character that a header cannot hold; the form is KEY=VALUE"},
		{Flags{}, []string{"HEADERS=a=s3cret%0A"}, "OTEL_EXPORTER_OTLP_HEADERS: entry 1 has a character that a header cannot hold; the form is KEY=VALUE"},
		{Flags{}, []string{"HEADERS=a=s3cret%"}, "OTEL_EXPORTER_OTLP_HEADERS: entry 1 has a bad % escape"},
		{Flags{Endpoint: "http://a", CACert: "ca.pem"}, nil, "--ca-cert, --client-cert and --client-key need an https:// endpoint"},
		{Flags{Endpoint: "https://a", CACert: "target.go"}, nil, "--ca-cert: target.go holds no PEM certificate"},
		{Flags{Endpoint: "https://a", ClientKey: "key.pem"}, nil, "--client-key: give both --client-cert and --client-key"},
	} {
		target, err := Resolve(c.flags, env(c.env...))
		got := fmt.Sprint(err)
		if err == nil {
			got = target.String()
			add := func(when bool, text string) {
				if when {
					got += " " + text
				}
			}
			add(target.Default, "default")
			add(target.gzip, "gzip")
			add(target.timeout != 0, target.timeout.String())
			add(len(target.headers) > 0, fmt.Sprint(target.headers))
		}
		if got != c.want {
			t.Errorf("%+v with %q:\n got %s\nwant %s", c.flags, c.env, got, c.want)
		}
	}
}

func TestMutualTLSHeadersAndCompression(t *testing.T) {
	eachProtocol(t, func(t *testing.T, protocol string) {
		certs := otlptest.NewCerts(t)
		r := otlptest.Start(t, otlptest.Config{Protocol: protocol, TLS: certs.Mutual})
		e := open(t, Flags{Endpoint: r.URL, Protocol: protocol, Headers: []string{"X-Scope-OrgID=team a"}, Compression: "gzip",
			CACert: certs.CertFile, ClientCert: certs.CertFile, ClientKey: certs.KeyFile}, Options{})
		mustSend(t, e, new(builder).reads(1))
		wantEachOnce(t, r, e, spansPerRead)
		if req := r.Requests()[0]; req.Header.Get("X-Scope-Orgid") != "team a" || !req.Gzip || protocol == HTTP && req.Path != tracesPath {
			t.Errorf("%+v", req)
		}
	})
}
