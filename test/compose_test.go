//go:build integration

package test

import (
	"encoding/json"
	"maps"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/log2span/log2span/tools/dev/child"
	"github.com/log2span/log2span/tools/dev/jaeger"
)

// These tests need no Docker engine, and start no container.

type composeService struct {
	Image     string
	Build     struct{ Context, Dockerfile string }
	Command   []string
	DependsOn map[string]struct{} `json:"depends_on"`
	Ports     []struct {
		HostIP    string `json:"host_ip"`
		Published string
	}
	Volumes []struct {
		Source, Target string
		ReadOnly       bool `json:"read_only"`
	}
}

// composeServices has docker-compose validate and resolve the file.
func composeServices(t *testing.T, flags ...string) map[string]composeService {
	t.Helper()
	cmd := command("docker-compose", append(flags, "config", "--format", "json")...)
	cmd.Dir = checkout
	cmd.Env = append(cmd.Env, "LOGS=") // make passes on a LOGS of its caller
	out, warnings := mustRun(t, cmd)
	if len(warnings) > 0 {
		t.Errorf("docker-compose warns: %s", warnings)
	}
	var project struct{ Services map[string]composeService }
	if err := json.Unmarshal(out, &project); err != nil {
		t.Fatal(err)
	}
	return project.Services
}

// onHost returns the service's command with each mounted path replaced by its source.
func (s composeService) onHost() []string {
	args := slices.Clone(s.Command)
	for _, v := range s.Volumes {
		if i := slices.Index(args, v.Target); i >= 0 {
			args[i] = v.Source
		}
	}
	return args
}

func TestComposeFile(t *testing.T) {
	names := func(services map[string]composeService) string {
		return strings.Join(slices.Sorted(maps.Keys(services)), " ")
	}
	if got, want := names(composeServices(t)), "convert-to-jaeger jaeger"; got != want {
		t.Errorf("default services: %s; want %s", got, want)
	}
	all := composeServices(t, "--profile", "tempo")
	if got, want := names(all), "convert-to-jaeger convert-to-tempo grafana jaeger tempo"; got != want {
		t.Errorf("services with the profile: %s; want %s", got, want)
	}

	pinned := regexp.MustCompile(`:\d+\.\d+\.\d+$`)
	published := map[string]bool{}
	for name, s := range all {
		if s.Image == "" {
			readFile(t, filepath.Join(s.Build.Context, s.Build.Dockerfile))
		} else if !pinned.MatchString(s.Image) {
			t.Errorf("%s: image %s is not pinned", name, s.Image)
		}
		for _, p := range s.Ports {
			if p.HostIP != "127.0.0.1" || published[p.Published] {
				t.Errorf("%s: port %+v is not on loopback, or is published twice", name, p)
			}
			published[p.Published] = true
		}
		for _, v := range s.Volumes {
			if _, err := os.Stat(v.Source); err != nil || !v.ReadOnly {
				t.Errorf("%s: mount %+v must exist and be read-only: %v", name, v, err)
			}
		}
	}
}

// Each converter's command is run as written, into a Jaeger that has the Compose
// configuration. Only paths and addresses are changed.
func TestComposeCommandsFillJaeger(t *testing.T) {
	services := composeServices(t, "--profile", "tempo")
	want := convert(t, samples)
	for _, backend := range []string{"jaeger", "tempo"} {
		t.Run("convert-to-"+backend, func(t *testing.T) {
			server := startComposeJaeger(t, services["jaeger"])
			service := services["convert-to-"+backend]
			args := service.onHost()
			at := slices.Index(args, "--endpoint") + 1
			endpoint, err := url.Parse(args[at])
			if _, waits := service.DependsOn[backend]; err != nil || endpoint.Host != backend+":4317" || !waits {
				t.Fatalf("it sends to %s and depends on %v; want %s for both", args[at], service.DependsOn, backend)
			}
			args[at] = server.OTLPGRPC
			log2span(t, args...)
			sameSpans(t, spansInJaeger(t, server, traceIDs(want)...), want)

			req, err := http.NewRequestWithContext(t.Context(), http.MethodGet, server.URL, nil)
			if err != nil {
				t.Fatal(err)
			}
			if page, err := child.Fetch(http.DefaultClient, req); err != nil || !strings.Contains(string(page), `"value":"520w"`) {
				t.Errorf("the UI is not given its long lookback: %v\n%s", err, page)
			}
		})
	}
}

func startComposeJaeger(t *testing.T, service composeService) *jaeger.Server {
	t.Helper()
	addrs, err := child.FreeAddrs(4)
	if err != nil {
		t.Fatal(err)
	}
	changes := []string{"0.0.0.0:16686", addrs[0], "0.0.0.0:4317", addrs[1], "0.0.0.0:4318", addrs[2], "127.0.0.1:16685", addrs[3]}
	for _, v := range service.Volumes {
		changes = append(changes, v.Target, v.Source)
	}
	args := service.onHost()
	at := slices.Index(args, "--config") + 1
	config := strings.NewReplacer(changes...).Replace(string(readFile(t, args[at])))
	if strings.Contains(config, "0.0.0.0") {
		t.Fatalf("the configuration has a port that this test does not move to loopback:\n%s", config)
	}
	dir := t.TempDir()
	args[at] = filepath.Join(dir, "jaeger.yaml")
	writeFile(t, args[at], config)

	cmd := command("jaeger", args...)
	cmd.Env = append(cmd.Env, "OTEL_TRACES_SAMPLER=always_off")
	p, err := child.Start(cmd, filepath.Join(dir, "jaeger.log"))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(p.Stop)
	server := &jaeger.Server{Process: p, URL: "http://" + addrs[0], OTLPGRPC: "http://" + addrs[1], OTLPHTTP: "http://" + addrs[2]}
	if err := p.WaitReady(t.Context(), time.Minute, server.Ready); err != nil {
		t.Fatal(err)
	}
	return server
}
