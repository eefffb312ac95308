//go:build e2e && linux

package e2e

import (
	"errors"
	"net"
	"strings"
	"testing"

	"github.com/log2span/log2span/tools/dev/lab"
	"github.com/log2span/log2span/tools/dev/otlptest"
)

func helm(t *testing.T, values ...string) {
	run(t, "helm", "upgrade", "--install", "log2span", checkout+"/deploy/chart", "--namespace=log2span", "--reuse-values",
		"--set="+strings.Join(values, ","))
}

func TestChart(t *testing.T) {
	isolated(t, func() {
		in := newInstallation(t, "pods --namespace=log2span")
		keepLogs(t)
		startNode(t)
		run(t, "kubectl", "create", "namespace", "log2span")
		run(t, "kubectl", "label", "namespace", "log2span", "pod-security.kubernetes.io/enforce=privileged")
		helm(t, "image.repository=localhost/released", "endpoint=http://"+nodeIP+":4317", "auditLog.enabled=false", "extraArgs={"+joinWait+"}")
		in.survive(func() {
			old := pidOf(t, "log2span", 0)
			helm(t, "image.repository=localhost/log2span", "auditLog.enabled=true")
			pidOf(t, "log2span", old)
			enableAudit(t)
		}, "false")

		for where, said := range map[string]string{
			"on the node": run(t, built+"/log2span", "doctor", "--endpoint", in.jaeger.OTLPGRPC),
			"in the pod":  run(t, "kubectl", "--namespace=log2span", "exec", "daemonset/log2span", "--", "/log2span", "doctor"),
		} {
			t.Logf("doctor, %s:\n%s", where, said)
			if !strings.Contains(said, "audit.log") || strings.Contains(said, "FAILED") {
				t.Error("it does not find all in order")
			}
		}
		in.useSecrets()
	})
}

// useSecrets points the chart at a receiver that wants a client certificate.
func (in *installation) useSecrets() {
	certs := otlptest.NewCerts(in, net.ParseIP(nodeIP))
	receiver := otlptest.Start(in, otlptest.Config{TLS: certs.Mutual})
	link := lab.NewLink(":4319", strings.TrimPrefix(receiver.URL, "https://"))
	must(in.T, link.Mend())
	defer link.Cut()
	run(in.T, "kubectl", "--namespace=log2span", "create", "secret", "generic", "otlp", "--from-file=ca.crt="+certs.CertFile,
		"--from-file=tls.crt="+certs.CertFile, "--from-file=tls.key="+certs.KeyFile, "--from-literal=headers=x-tenant=blue", "--from-literal=key=pepper")
	old := pidOf(in.T, "log2span", 0)
	helm(in.T, "endpoint=https://"+nodeIP+":4319", "tls.secretName=otlp", "tls.clientCertificate=true", "headers.secretName=otlp",
		"redact.enabled=true", "redact.secretName=otlp", "cluster=prod", "extraArgs={--no-join}")
	pidOf(in.T, "log2span", old)
	eventually(in.T, "spans come over mutual TLS", func() error {
		if in.stallEtcd(); len(receiver.Spans()) == 0 {
			return errors.New("none came")
		}
		return nil
	})
	if tenant := receiver.Requests()[0].Header.Get("x-tenant"); tenant != "blue" {
		in.Errorf("the header is %q", tenant)
	}
	for _, s := range receiver.Spans() {
		if s.Attr("k8s.cluster.name") == "" || s.Attr("k8s.node.name") == "cp1" || strings.Contains(s.String(), "/default/") {
			in.Fatalf("not redacted, or of no cluster: %v %v", s.Span, s.Resource)
		}
	}
}
