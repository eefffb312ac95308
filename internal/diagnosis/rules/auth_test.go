package rules_test

import (
	"testing"

	"github.com/log2span/log2span/converter/tree"
	"github.com/log2span/log2span/internal/kube"
	"github.com/log2span/log2span/tools/dev/built"
)

func TestAuth(t *testing.T) {
	layer := func(name string, ms int64) *tree.Trace {
		key, value := built.Layer(name, ms)
		return built.Audited("bot", 0, 1000, key, value)
	}
	failure := func(n int, at int64, reason string) traces {
		return byAPIServer(n, at, tree.Event{Kind: kube.AuthWebhookFailed, Subject: "authorization", Reason: reason})
	}
	built.Check(t, cases{
		"the layer":               {traces{layer("authorization", 1000)}, "auth 1s"},
		"a little of it":          {traces{layer("authorization", 100)}, "unexplained Update pods 900ms"},
		"a token that needs etcd": {traces{layer("authentication", 1000), built.Write("a", built.Raft, 0, 1000)}, "raft-wait a 500ms, apiserver authentication 500ms"},
		"the webhook refuses":     {failure(3, 0, kube.ReasonRefused), "auth 0s"},
		"clients that leave":      {failure(3, 0, kube.ReasonCanceled), ""},
		"a timeout in its call":   {append(failure(1, 5003, kube.ReasonNoAnswer), answered("Get", pod, 0, 5000, 504, "")), "auth 5s"},
		"another request's":       {append(failure(1, 3000, kube.ReasonNoAnswer), answered("Get", pod, 0, 5000, 504, "")), "unexplained Get pods 5s"},
	})
	says(t, traces{layer("authorization", 1000)}, "waited for authorization", "--authorization-webhook-config-file")
	says(t, traces{layer("authentication", 1000)}, "waited for authentication", "--authentication-token-webhook-config-file")
}
