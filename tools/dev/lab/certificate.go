package lab

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"net"
	"os"
	"path/filepath"
	"time"
)

// The certificates between the apiserver and etcd. All have one key, in keyFile.
const (
	keyFile        = "etcd.key"
	authorityFile  = "etcd-ca.crt"
	serverCertFile = "etcd-server.crt"
	clientCertFile = "apiserver-etcd-client.crt"
)

// An authority issues those certificates.
type authority struct {
	dir  string
	key  *ecdsa.PrivateKey
	self *x509.Certificate
}

// newAuthority writes the key and the certificates, which are valid for a day.
func newAuthority(dir string) (*authority, error) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return nil, err
	}
	der, err := x509.MarshalECPrivateKey(key)
	if err != nil {
		return nil, err
	}
	a := &authority{dir: dir, key: key}
	for _, name := range []string{authorityFile, serverCertFile, clientCertFile} {
		if err := a.issue(name, time.Now().Add(24*time.Hour)); err != nil {
			return nil, err
		}
	}
	return a, a.write(keyFile, "EC PRIVATE KEY", der)
}

// issue writes a certificate. The first is the authority's own.
func (a *authority) issue(name string, expires time.Time) error {
	cert := &x509.Certificate{
		Subject: pkix.Name{CommonName: name}, IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)},
		NotBefore: time.Now().Add(-time.Hour), NotAfter: expires,
		IsCA: a.self == nil, BasicConstraintsValid: true,
	}
	if a.self == nil {
		a.self = cert
	}
	der, err := x509.CreateCertificate(rand.Reader, cert, a.self, a.key.Public(), a.key)
	if err != nil {
		return err
	}
	return a.write(name, "CERTIFICATE", der)
}

func (a *authority) write(name, kind string, der []byte) error {
	return os.WriteFile(filepath.Join(a.dir, name), pem.EncodeToMemory(&pem.Block{Type: kind, Bytes: der}), 0o600)
}

// IssueClientCertificate replaces the certificate that the apiserver shows to etcd, from
// its next connection on. The Config must have asked for TLS.
func (l *Lab) IssueClientCertificate(expires time.Time) error {
	return l.authority.issue(clientCertFile, expires)
}
