//go:build integration

package main

import (
	"encoding/json"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/log2span/log2span/tools/dev/child"
	"github.com/log2span/log2span/tools/dev/lab"
)

func TestTopAgreesWithEncodingJSONOnTheCorpus(t *testing.T) {
	checkTopOfRecordings(t, 20, corpus+"faults/*", corpus+"scenarios/*")
}

func TestTopFindsTheRecordedFloods(t *testing.T) {
	for name, want := range map[string][]string{
		"list-flood": {"cost-exporter"}, "write-flood": {"status-syncer"}, "healthy-busy": nil, "kine-slow-disk": nil, "leader-partition": nil,
		"aggregated-api-down": nil, "conversion-webhook": nil, "two-faults": nil, "authz-webhook": nil,
	} {
		var got []string
		for _, h := range topOf(t, scenario(name)).Habits {
			if h.Habit == "flood" {
				got = append(got, h.Client)
			}
		}
		if !slices.Equal(got, want) {
			t.Errorf("%s: the floods are those of %v, want %v", name, got, want)
		}
	}
}

// send makes a request as the administrator, with one more header.
func send(t *testing.T, l *lab.Lab, method, path, body, header, value string) *http.Request {
	t.Helper()
	req, err := http.NewRequestWithContext(t.Context(), method, l.URL+path, strings.NewReader(body))
	if err != nil {
		t.Fatal(err)
	}
	req.Header.Set(header, value)
	return req
}

func TestAnAPIServerAcceptsTheFlowSchema(t *testing.T) {
	l, err := lab.Start(t.Context(), lab.Config{Dir: t.TempDir()})
	if err != nil {
		t.Fatal(err)
	}
	defer l.Stop()
	const pods = "/api/v1/namespaces/shop/pods/web-0"
	for i, c := range []struct{ user, uri string }{
		{"system:serviceaccount:shop:cost-exporter", pods},
		{"Ana O'Neil <ana@example.com>", "/version"},
		{"arn:aws:iam::1:role/" + strings.Repeat("Long_", 40), "/apis/example.com/v1/widgets/w/status"},
		{"名前 \U0001F600", "/api/v1/*"},
		{"a\"}}\n---\nkind: \\ #\x1b\u2028\u0085", "/apis/*/v1/a\": [b"},
		{"no", pods}, {"0123", pods}, {"-:", pods},
	} {
		user, _ := json.Marshal(c.user)
		uri, _ := json.Marshal(c.uri)
		manifest := topOf(t, floodOf(t, string(user), `"demo/1"`, string(uri))).Habits[0].FlowSchema
		level, schema, _ := strings.Cut(manifest, "\n---\n")
		var stored struct {
			Metadata struct{ UID string }
			Spec     struct {
				Rules []struct {
					Subjects []struct{ User struct{ Name string } }
				}
			}
		}
		for _, object := range [][2]string{{"prioritylevelconfigurations", level}, {"flowschemas", schema}} {
			path := "/apis/flowcontrol.apiserver.k8s.io/v1/" + object[0] + "?fieldValidation=Strict"
			body, err := child.Fetch(l.Client, send(t, l, http.MethodPost, path, object[1], "Content-Type", "application/yaml"))
			if err != nil || json.Unmarshal(body, &stored) != nil {
				t.Fatalf("%v: %s\n%s", err, body, manifest)
			}
		}
		if got := stored.Spec.Rules[0].Subjects[0].User.Name; got != c.user {
			t.Errorf("the schema is for %q, want %q", got, c.user)
		}
		if i < 3 { // the others cannot be sent in a header
			awaitSchema(t, l, c.user, c.uri, stored.Metadata.UID)
		}
	}
}

// awaitSchema waits until the apiserver sorts a user's request into the FlowSchema with that UID.
func awaitSchema(t *testing.T, l *lab.Lab, user, path, uid string) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); time.Now().Before(deadline); time.Sleep(50 * time.Millisecond) {
		response, err := l.Client.Do(send(t, l, http.MethodGet, path, "", "Impersonate-User", user))
		if err != nil {
			t.Fatal(err)
		}
		_ = response.Body.Close()
		if response.Header.Get("X-Kubernetes-Pf-Flowschema-Uid") == uid {
			return
		}
	}
	t.Errorf("the schema does not match a request of %s for %s", user, path)
}
