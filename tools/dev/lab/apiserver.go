package lab

import (
	"context"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/log2span/log2span/tools/dev/child"
)

const kubeconfig = `apiVersion: v1
kind: Config
current-context: lab
clusters: [{name: lab, cluster: {server: %q, certificate-authority: certs/apiserver.crt}}]
users: [{name: admin, user: {token: %q}}]
contexts: [{name: lab, context: {cluster: lab, user: admin}}]
`

func (l *Lab) startAPIServer(ctx context.Context, cfg Config) error {
	addrs, err := child.FreeAddrs(1)
	if err != nil {
		return err
	}
	host, port, err := net.SplitHostPort(addrs[0])
	if err != nil {
		return err
	}
	l.URL = "https://" + addrs[0]
	l.Kubeconfig = filepath.Join(l.dir, "kubeconfig")
	l.APIServerLog = filepath.Join(l.dir, "apiserver.log")

	token := rand.Text()
	key, err := signingKey()
	if err != nil {
		return err
	}
	files := map[string]string{
		"tokens.csv": token + ",admin,admin,system:masters\n",
		"sa.key":     key,
		"kubeconfig": fmt.Sprintf(kubeconfig, l.URL, token),
	}
	logging := []string{"--vmodule=trace=2"} // from 1.31, Trace[...] blocks are printed only at this level
	if cfg.AuditPolicy != "" {
		policy, err := os.ReadFile(cfg.AuditPolicy)
		if err != nil {
			return err
		}
		files["audit-policy.yaml"], l.AuditLog = string(policy), filepath.Join(l.dir, "audit.log")
		logging = []string{"--audit-policy-file=audit-policy.yaml", "--audit-log-path=audit.log"}
	}
	for name, text := range files {
		if err := os.WriteFile(filepath.Join(l.dir, name), []byte(text), 0o600); err != nil {
			return err
		}
	}

	scheme, etcd, _ := strings.Cut(l.Etcd().served, "://")
	if cfg.Linked {
		l.Link = NewLink("127.0.0.1:0", etcd)
		if err := l.Link.Mend(); err != nil {
			return err
		}
		etcd = l.Link.address
	}
	var certificates []string
	if cfg.TLS {
		certificates = []string{"--etcd-cafile=" + authorityFile, "--etcd-certfile=" + clientCertFile, "--etcd-keyfile=" + keyFile}
	}
	l.apiserver, err = l.run("kube-apiserver", l.APIServerLog, slices.Concat([]string{
		"--etcd-servers=" + scheme + "://" + etcd,
		"--bind-address=" + host,
		"--advertise-address=" + host,
		"--secure-port=" + port,
		"--endpoint-reconciler-type=none", // the others refuse a loopback address
		"--cert-dir=certs",
		"--token-auth-file=tokens.csv",
		"--authorization-mode=RBAC",
		"--service-account-issuer=https://kubernetes.default.svc",
		"--service-account-key-file=sa.key",
		"--service-account-signing-key-file=sa.key",
		"--service-cluster-ip-range=10.96.0.0/16",
	}, logging, certificates, cfg.APIServerArgs))
	if err != nil {
		return err
	}
	return l.apiserver.WaitReady(ctx, startLimit, func(ctx context.Context) error {
		if l.Client == nil {
			if l.Client, err = adminClient(filepath.Join(l.dir, "certs", "apiserver.crt"), token); err != nil {
				return err
			}
		}
		// The namespace is made by a controller that readiness does not wait for.
		for _, path := range []string{"/readyz", "/api/v1/namespaces/default"} {
			if _, err := l.Do(ctx, Request{Path: path}); err != nil {
				return err
			}
		}
		return nil
	})
}

func signingKey() (string, error) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return "", err
	}
	der, err := x509.MarshalECPrivateKey(key)
	if err != nil {
		return "", err
	}
	return string(pem.EncodeToMemory(&pem.Block{Type: "EC PRIVATE KEY", Bytes: der})), nil
}

// adminClient trusts the certificate that the apiserver made for itself.
func adminClient(certPath, token string) (*http.Client, error) {
	cert, err := os.ReadFile(certPath)
	if err != nil {
		return nil, err
	}
	roots := x509.NewCertPool()
	if !roots.AppendCertsFromPEM(cert) {
		return nil, errors.New("the apiserver has not written its certificate yet")
	}
	return &http.Client{Transport: bearer{
		Transport: &http.Transport{TLSClientConfig: &tls.Config{RootCAs: roots}, ForceAttemptHTTP2: true},
		token:     token,
	}}, nil
}

type bearer struct {
	*http.Transport
	token string
}

func (b bearer) RoundTrip(req *http.Request) (*http.Response, error) {
	req = req.Clone(req.Context())
	req.Header.Set("Authorization", "Bearer "+b.token)
	return b.Transport.RoundTrip(req)
}

// A Request is a call to the Kubernetes API.
type Request struct {
	Method    string // GET when empty
	Path      string // with any query
	Body      string // JSON; for PATCH, a merge patch
	UserAgent string // the apiserver prints it in its traces
}

// Do sends r as the administrator and returns the body of a 2xx response.
func (l *Lab) Do(ctx context.Context, r Request) ([]byte, error) {
	req, err := http.NewRequestWithContext(ctx, r.Method, l.URL+r.Path, strings.NewReader(r.Body))
	if err != nil {
		return nil, err
	}
	req.Header.Set("Content-Type", "application/json")
	if r.Method == http.MethodPatch {
		req.Header.Set("Content-Type", "application/merge-patch+json")
	}
	if r.UserAgent != "" {
		req.Header.Set("User-Agent", r.UserAgent)
	}
	// With gzip, a large response would time the compressor and nothing else.
	req.Header.Set("Accept-Encoding", "identity")
	return child.Fetch(l.Client, req)
}
