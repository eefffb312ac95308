package otlptest

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"net"
	"os"
	"path/filepath"
	"testing"
	"time"
)

// Certs is a self-signed certificate for 127.0.0.1, which serves as the
// authority, the server's certificate and the client's.
type Certs struct {
	CertFile, KeyFile string
	// Server is for [Config]. Mutual also demands the certificate of the client.
	Server, Mutual *tls.Config
}

// NewCerts makes a fresh certificate, which is also valid for the given addresses.
func NewCerts(tb testing.TB, more ...net.IP) Certs {
	tb.Helper()
	check := func(err error) {
		tb.Helper()
		if err != nil {
			tb.Fatalf("making a certificate: %v", err)
		}
	}
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	check(err)
	template := &x509.Certificate{
		NotBefore:             time.Now().Add(-time.Hour),
		NotAfter:              time.Now().Add(time.Hour),
		IPAddresses:           append(more, net.IPv4(127, 0, 0, 1)),
		IsCA:                  true,
		BasicConstraintsValid: true,
	}
	template.Subject.CommonName = "otlptest"
	certDER, err := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	check(err)
	keyDER, err := x509.MarshalPKCS8PrivateKey(key)
	check(err)

	dir := tb.TempDir()
	c := Certs{CertFile: filepath.Join(dir, "cert.pem"), KeyFile: filepath.Join(dir, "key.pem")}
	check(os.WriteFile(c.CertFile, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certDER}), 0o600))
	check(os.WriteFile(c.KeyFile, pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: keyDER}), 0o600))
	pair, err := tls.LoadX509KeyPair(c.CertFile, c.KeyFile)
	check(err)

	c.Server = &tls.Config{Certificates: []tls.Certificate{pair}, MinVersion: tls.VersionTLS12}
	c.Mutual = c.Server.Clone()
	c.Mutual.ClientAuth, c.Mutual.ClientCAs = tls.RequireAndVerifyClientCert, x509.NewCertPool()
	c.Mutual.ClientCAs.AddCert(pair.Leaf)
	return c
}
