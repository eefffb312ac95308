package main

import (
	"encoding/json"
	"strings"
	"testing"
	"time"
)

func TestWhatAnAuditedRequestCountsAs(t *testing.T) {
	const eviction = "/api/v1/namespaces/shop/pods/web-0/eviction"
	type counts struct {
		Requests, Streams int
		FastFailures      int `json:"fast_failures"`
	}
	for name, c := range map[string]struct {
		request audited
		want    counts
	}{
		"a profile":              {audited{took: 30 * time.Second, uri: "/debug/pprof/profile?seconds=30"}, counts{Streams: 1}},
		"an upgraded connection": {audited{took: time.Minute, uri: "/apis/example.org/v1/machines/m/console", status: `"code":101`}, counts{Streams: 1}},
		"an eviction that a budget refuses": {audited{took: time.Millisecond, verb: "create", uri: eviction,
			status: `"status":"Failure","message":"Cannot evict pod as it would violate the pod's disruption budget.","reason":"TooManyRequests","code":429`}, counts{}},
		"the same without its message": {audited{took: time.Millisecond, verb: "create", uri: eviction,
			status: `"status":"Failure","reason":"TooManyRequests","code":429`}, counts{}},
		"an eviction that flow control rejects": {audited{took: time.Millisecond, verb: "create", uri: eviction, status: `"code":429`}, counts{FastFailures: 1}},
		"a code with a fraction":                {audited{took: time.Millisecond, status: `"code":503.0`}, counts{FastFailures: 1}},
		"a code in quotes":                      {audited{took: time.Millisecond, status: `"code":"503"`}, counts{FastFailures: 1}},
	} {
		c.request.start = 50 * time.Second
		path := tempFile(t, "audit.log", bare(inOrder(append(quick(0, time.Minute, time.Second), c.request)...)))
		for _, redact := range []string{"--redact=false", "--redact"} {
			var got counts
			if err := json.Unmarshal([]byte(execute(t, nil, "report", "--json", redact, path).want(t, exitOK).stdout), &got); err != nil || got != c.want {
				t.Errorf("%s with %s: got %+v, want %+v (%v)", name, redact, got, c.want, err)
			}
		}
	}
}

func TestSpanStatusFollowsTheHTTPConventions(t *testing.T) {
	for code, want := range map[string]string{"200": "", "404": "", "429": "", "500": "500", "504": "504"} {
		path := tempFile(t, "audit.log", bare(inOrder(audited{took: time.Second, status: `"code":` + code})))
		for _, redact := range []string{"--redact=false", "--redact"} {
			s := toStdout(t, path, redact).want(t, exitOK).spans(t)[0]
			if isSet := s.GetStatus().GetCode() != 0; s.Attr("error.type") != want || isSet != (want != "") || s.Attr("http.response.status_code") != code {
				t.Errorf("%s with %s gave %v", code, redact, s)
			}
		}
	}
}

func TestWebhooksAreNamed(t *testing.T) {
	called := func(place, name string) string {
		return `"mutation.webhook.admission.k8s.io/` + place + `":"{\"configuration\":\"c\",\"webhook\":\"` + name + `\",\"mutated\":false}",`
	}
	path := tempFile(t, "audit.log", bare(inOrder(audited{took: 3 * time.Second, verb: "patch",
		comments: called("round_0_index_0", "images.example.com") + called("round_0_index_1", "defaults.example.com") + called("round_1_index_0", "images.example.com") +
			`"apiserver.latency.k8s.io/validating-webhook":"2.900824833s",` +
			`"failed-open.mutation.webhook.admission.k8s.io/round_0_index_0":"images.example.com",` +
			`"failed-open.validating.webhook.admission.k8s.io/round_0_index_0":"limits.example.com"`})))
	plain := toStdout(t, path).want(t, exitOK).spans(t)[0]
	for key, want := range map[string]string{
		"mutating-webhook": "", "mutating-webhooks": "defaults.example.com,images.example.com",
		"failed-open-mutating-webhooks": "images.example.com", "failed-open-validating-webhooks": "limits.example.com",
	} {
		if got := plain.Attr(key); got != want {
			t.Errorf("%s is %q, want %q", key, got, want)
		}
	}
	if report := execute(t, nil, "report", path).want(t, exitOK).stdout; !strings.Contains(report, "limits.example.com") {
		t.Errorf("the report does not name the webhook that failed open:\n%s", report)
	}
	redacted := toStdout(t, path, "--redact").want(t, exitOK)
	s := redacted.spans(t)[0]
	if _, second, _ := strings.Cut(s.Attr("mutating-webhooks"), ","); strings.Contains(redacted.stdout, "example") || second == "" || second != s.Attr("failed-open-mutating-webhooks") {
		t.Errorf("each name must have a hash of its own: %v", s)
	}
}
