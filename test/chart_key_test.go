//go:build integration && linux

package test

import (
	"bytes"
	"testing"

	"github.com/log2span/log2span/tools/dev/lab"
)

func TestChartKeepsOneRandomKeyOverUpgrades(t *testing.T) {
	l, cache := startLab(t, lab.Config{}), t.TempDir()
	get := func(object, path string) string {
		out, _ := mustRun(t, command("kubectl", "--kubeconfig", l.Kubeconfig, "--cache-dir", cache, "get", object, "--output=jsonpath={"+path+"}"))
		return string(out)
	}
	helm := func(args ...string) {
		cmd := command("helm", append(args, "--kubeconfig", l.Kubeconfig, "--namespace=default")...)
		cmd.Env = append(cmd.Environ(), "KUBECACHEDIR="+cache)
		mustRun(t, cmd)
	}
	// keyAfter installs or upgrades a release, and returns the key that all its pods get.
	keyAfter := func(release, values string) string {
		helm("upgrade", "--install", release, chart, "--set="+values)
		const ref = `.spec.template.spec.containers[0].env[?(@.name=="LOG2SPAN_REDACT_KEY")].valueFrom.secretKeyRef`
		return get("secret/"+get("daemonset/"+release, ref+".name"), ".data."+get("daemonset/"+release, ref+".key"))
	}

	key := keyAfter("one", "redact.enabled=true")
	if len(key) < 32 || key == keyAfter("two", "extraArgs={--redact}") {
		t.Fatalf("the key %q is not random", key)
	}
	if got := keyAfter("one", "redact.enabled=true,cluster=prod"); got != key {
		t.Error("an upgrade changed the key")
	}
	helm("uninstall", "one")
	if got := keyAfter("one", "redact.enabled=true"); got != key {
		t.Error("installing again changed the key")
	}
}

func TestChartMakesNoKeyThatIsNotNeeded(t *testing.T) {
	for name, manifest := range map[string][]byte{
		"deploy/daemonset.yaml": readFile(t, checkout+"/deploy/daemonset.yaml"),
		"with a given key":      renderChart(t, "redact.enabled=true,redact.secretName=mine"),
	} {
		if bytes.Contains(manifest, []byte("redact-key")) {
			t.Errorf("%s has a key of the chart's:\n%s", name, manifest)
		}
	}
}
