//go:build integration && linux

package test

import (
	"bytes"
	"maps"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/log2span/log2span/internal/kube"
	"github.com/log2span/log2span/tools/dev/lab"
)

const chart = checkout + "/deploy/chart"

func renderChart(t *testing.T, values string) []byte {
	t.Helper()
	out, _ := mustRun(t, command("helm", "template", "log2span", chart, "--namespace=default", "--set="+values))
	return out
}

func TestGeneratedManifestsAreCurrent(t *testing.T) {
	dir := t.TempDir()
	if err := os.CopyFS(dir+"/deploy", os.DirFS(checkout+"/deploy")); err != nil {
		t.Fatal(err)
	}
	writeFile(t, dir+"/Makefile", string(readFile(t, checkout+"/Makefile")))
	mustRun(t, command("make", "-C", dir, "manifests"))
	for _, name := range []string{"/deploy/daemonset.yaml", "/deploy/chart/files/alerts.yaml"} {
		if !bytes.Equal(readFile(t, dir+name), readFile(t, checkout+name)) {
			t.Errorf("%s is stale: run make manifests", name)
		}
	}
}

func TestPresetsAreAcceptedAndLookWhereDoctorDoes(t *testing.T) {
	const everything = ",endpoint=https://otlp:4317,tls.secretName=a,tls.clientCertificate=true,headers.secretName=b," +
		"redact.enabled=true,redact.secretName=c,cluster=prod,image.pullSecrets={d},tolerations[0].operator=Exists"
	l, cache, patterns := startLab(t, lab.Config{}), t.TempDir(), map[string]bool{}
	for _, preset := range []string{"kubeadm", "rke2", "openshift"} {
		manifest := renderChart(t, "preset="+preset+everything)
		apply := command("kubectl", "--kubeconfig", l.Kubeconfig, "--cache-dir", cache, "--warnings-as-errors",
			"apply", "--validate=strict", "--dry-run=server", "--filename=-")
		// The apiserver warns of this label, which is the one that every release of OpenShift sets.
		apply.Stdin = bytes.NewReader(bytes.ReplaceAll(manifest, []byte("kubernetes.io/master"), []byte("kubernetes.io/other")))
		mustRun(t, apply)
		for _, found := range regexp.MustCompile(`- "?(/var/[^"\n]*)`).FindAllSubmatch(manifest, -1) {
			patterns[string(found[1])] = true
		}
	}
	if got, want := slices.Sorted(maps.Keys(patterns)), slices.Sorted(slices.Values(kube.LogPatterns)); !slices.Equal(got, want) {
		t.Errorf("the presets follow %q, but doctor looks at %q", got, want)
	}
}

func TestChartValues(t *testing.T) {
	for values, wants := range map[string][]string{
		"auditLog.path=/srv/audit/kube.log":                     {`"/var/log/kubernetes/kube.log"`, `path: "/srv/audit"`},
		"podMonitor.enabled=true,podMonitor.labels.release=mon": {"kind: PodMonitor", "\n    release: mon\n"},
		"alerts.enabled=true":                                   {"kind: PrometheusRule", "log2span_gaps_total"},
		"dashboard.enabled=true":                                {"kind: ConfigMap", `grafana_dashboard: "1"`, `"legendFormat": "{{client}}"`},
		"resources.limits.memory=1Gi":                           {"memory: 1Gi"},
	} {
		manifest := string(renderChart(t, values))
		for _, want := range wants {
			if !strings.Contains(manifest, want) {
				t.Errorf("%s gives no %q:\n%s", values, want, manifest)
			}
		}
	}
	for values, cause := range map[string]string{
		"preset=k3s":              "preset",
		"endpiont=http://a:4317":  "endpiont",
		"endpoint=collector:4317": "endpoint",
		"auditLog.path=audit.log": "path",
		"tls.secretName=a":        "means no TLS",
	} {
		said, err := command("helm", "template", chart, "--set="+values).CombinedOutput()
		if err == nil || !strings.Contains(string(said), cause) {
			t.Errorf("%s is not refused for its %s: %v\n%s", values, cause, err, said)
		}
	}
}
