package logtest

import (
	"fmt"
	"time"
)

// WebhookFailure returns the line of an apiserver that could not call that webhook.
func WebhookFailure(name string, at time.Time) string {
	return fmt.Sprintf("%s       1 dispatcher.go:210] Failed calling webhook, failing open %s: failed calling webhook %[2]q: connection refused\n",
		at.UTC().Format("W0102 15:04:05.000000"), name)
}
