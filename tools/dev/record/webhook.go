package main

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"encoding/pem"
	"fmt"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"time"

	"github.com/log2span/log2span/tools/dev/lab"
)

const webhookConfig = `{"metadata":{"name":%[1]q},"webhooks":[{
	"name":"%[1]s.example.com", "admissionReviewVersions":["v1"], "sideEffects":"None",
	"clientConfig":{"url":"%[2]s/%[1]s","caBundle":%[3]q},
	"rules":[{"apiGroups":[""],"apiVersions":["v1"],"resources":["configmaps"],"operations":["CREATE","UPDATE"]}]}]}`

// slowWebhook registers two validating webhooks for the same requests and slows
// one, so that a report has the chance to blame the wrong one.
func slowWebhook(ctx context.Context, l *lab.Lab) (func() error, error) {
	var slow atomic.Bool
	server := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var review struct{ Request struct{ UID string } }
		if err := json.NewDecoder(r.Body).Decode(&review); err != nil {
			http.Error(w, err.Error(), http.StatusBadRequest)
			return
		}
		if r.URL.Path == "/policy" && slow.Load() {
			time.Sleep(1500 * time.Millisecond)
		}
		w.Header().Set("Content-Type", "application/json")
		fmt.Fprintf(w, `{"apiVersion":"admission.k8s.io/v1","kind":"AdmissionReview","response":{"uid":%q,"allowed":true}}`, review.Request.UID)
	}))
	context.AfterFunc(ctx, server.Close)

	ca := base64.StdEncoding.EncodeToString(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}))
	for _, name := range []string{"labels", "policy"} {
		_, err := l.Do(ctx, lab.Request{
			Method: http.MethodPost,
			Path:   "/apis/admissionregistration.k8s.io/v1/validatingwebhookconfigurations",
			Body:   fmt.Sprintf(webhookConfig, name, server.URL, ca),
		})
		if err != nil {
			return nil, err
		}
	}
	return func() error {
		slow.Store(true)
		defer slow.Store(false)
		return lab.Sleep(ctx, 10*time.Second)
	}, nil
}
