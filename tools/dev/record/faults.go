package main

import (
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"net/http"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"github.com/log2span/log2span/tools/dev/lab"
)

// A fault is one way to make a control plane slow or fail.
type fault struct {
	config lab.Config
	// prepare runs before the load starts. What it returns causes the fault,
	// and returns when the cause is gone.
	prepare func(context.Context, *lab.Lab) (inject func() error, err error)
	sign    string // text that the fault must leave in a log
	also    string // the sign of another fault, which this one leaves too
}

const (
	signWebhook   = "Call validating webhook"
	signFdatasync = "slow fdatasync"
	signDefrag    = "defragmenting"
	signElection  = "elected leader"
	listingAgent  = "secret-scanner/2.3"
)

// Without this a recent apiserver answers a list from its cache, and etcd sees nothing.
var uncachedSecrets = lab.Config{APIServerArgs: []string{"--watch-cache-sizes=secrets#0"}}

var faults = map[string]fault{
	"slow-webhook":   {prepare: slowWebhook, sign: signWebhook},
	"frozen-etcd":    {prepare: frozenEtcd, sign: "Txn call completed"},
	"large-list":     {prepare: largeList, sign: listingAgent, config: uncachedSecrets},
	"slow-fdatasync": {prepare: slowFdatasync, sign: signFdatasync},
	"defrag":         {prepare: defrag, sign: signDefrag, config: uncachedSecrets},
	"leader-change":  {prepare: leaderChange, sign: signElection, config: lab.Config{Members: 3}},

	// These five are at the apiserver's default verbosity, with an audit log.
	"leader-killed":    {prepare: leaderChange, sign: signElection, config: lab.Config{Members: 3, AuditPolicy: auditPolicy}},
	"follower-restart": {prepare: followerRestart, sign: "peer became inactive", also: signElection, config: lab.Config{Members: 3, AuditPolicy: auditPolicy}},
	"etcd-unreachable": {prepare: etcdUnreachable, sign: "connection refused", config: lab.Config{Linked: true, AuditPolicy: auditPolicy}},
	"no-quorum":        {prepare: noQuorum, sign: "no leader", also: signElection, config: lab.Config{Members: 3, AuditPolicy: auditPolicy}},
	"certificate-expired": {
		prepare: expiredCertificate, sign: "certificate has expired", config: lab.Config{Linked: true, TLS: true, AuditPolicy: auditPolicy},
	},
}

const (
	auditPolicy = "deploy/audit-policy.yaml"
	outage      = 15 * time.Second
)

func followerRestart(ctx context.Context, l *lab.Lab) (func() error, error) {
	return func() error {
		l.Etcd().Stop()
		return endOutage(ctx, l, l.Etcd().Restart)
	}, nil
}

func etcdUnreachable(ctx context.Context, l *lab.Lab) (func() error, error) {
	return func() error {
		l.Link.Cut()
		return endOutage(ctx, l, l.Link.Mend)
	}, nil
}

// noQuorum stops two of three members, the leader last, and starts one of them again.
func noQuorum(ctx context.Context, l *lab.Lab) (func() error, error) {
	return func() error {
		l.Members[1].Stop()
		l.Members[2].Stop()
		return endOutage(ctx, l, l.Members[1].Restart)
	}, nil
}

// expiredCertificate has the apiserver connect anew with a certificate that has
// expired. An open connection would outlast it: only the handshake checks.
func expiredCertificate(ctx context.Context, l *lab.Lab) (func() error, error) {
	return func() error {
		if err := l.IssueClientCertificate(time.Now().Add(-time.Second)); err != nil {
			return err
		}
		l.Link.Drop()
		return endOutage(ctx, l, func() error { return l.IssueClientCertificate(time.Now().Add(time.Hour)) })
	}, nil
}

// endOutage waits, calls mend, and returns when the apiserver's clients have had time to connect again.
func endOutage(ctx context.Context, l *lab.Lab, mend func() error) error {
	if err := errors.Join(lab.Sleep(ctx, outage), mend(), lab.Sleep(ctx, outage)); err != nil {
		return err
	}
	_, err := l.Do(ctx, lab.Request{Path: "/readyz"})
	return err
}

func frozenEtcd(ctx context.Context, l *lab.Lab) (func() error, error) {
	return func() error { return l.Etcd().Stall(ctx, 4*time.Second) }, nil
}

func largeList(ctx context.Context, l *lab.Lab) (func() error, error) {
	return func() error {
		for range 5 {
			if _, err := l.Do(ctx, lab.Request{Path: "/api/v1/secrets", UserAgent: listingAgent}); err != nil {
				return err
			}
			if err := lab.Sleep(ctx, time.Second); err != nil {
				return err
			}
		}
		return nil
	}, storeSecrets(ctx, l, 4000)
}

func slowFdatasync(ctx context.Context, l *lab.Lab) (func() error, error) {
	_, err := exec.LookPath("strace")
	return func() error {
		return lab.SlowDisk(ctx, l.Etcd().PID(), 8*time.Second, filepath.Dir(l.EtcdLog))
	}, err
}

func defrag(ctx context.Context, l *lab.Lab) (func() error, error) {
	return func() error { return l.Etcd().Defragment(ctx) }, storeSecrets(ctx, l, 10000)
}

func leaderChange(_ context.Context, l *lab.Lab) (func() error, error) {
	return func() error {
		l.Members[len(l.Members)-1].Kill()
		return nil
	}, nil
}

// storeSecrets stores n secrets of 32 KiB, one at a time so that none is slow.
func storeSecrets(ctx context.Context, l *lab.Lab, n int) error {
	data := base64.StdEncoding.EncodeToString([]byte(strings.Repeat("x", 32<<10)))
	for i := range n {
		_, err := l.Do(ctx, lab.Request{
			Method: http.MethodPost,
			Path:   "/api/v1/namespaces/default/secrets",
			Body:   fmt.Sprintf(`{"metadata":{"name":"release-%05d"},"data":{"release":%q}}`, i, data),
		})
		if err != nil {
			return err
		}
	}
	return nil
}
