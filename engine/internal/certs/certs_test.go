package certs

import (
	"crypto/sha256"
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"slices"
	"testing"
	"time"
)

func TestACertificateIsGoodForItsNameAlone(t *testing.T) {
	roots, pair := x509.NewCertPool(), For("api.example.com")
	roots.AppendCertsFromPEM(Authority())
	loaded, err := tls.X509KeyPair(pair.Certificate, pair.Key)
	if err != nil {
		t.Fatal(err)
	}
	for name, want := range map[string]bool{"api.example.com": true, "localhost": true, "127.0.0.1": true, "example.com": false} {
		for _, usage := range []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth, x509.ExtKeyUsageClientAuth} {
			options := x509.VerifyOptions{DNSName: name, Roots: roots, CurrentTime: time.Unix(1, 0), KeyUsages: []x509.ExtKeyUsage{usage}}
			if _, err := loaded.Leaf.Verify(options); (err == nil) != want {
				t.Errorf("%s: got %v", name, err)
			}
		}
	}
}

// They are in traces, so they must be the same on every host and with every Go.
func TestTheBytesNeverChange(t *testing.T) {
	if got := fmt.Sprintf("%.8x", sha256.Sum256(slices.Concat(Authority(), For("db").Certificate, For("db").Key))); got != "772d565b91fb0c1e" {
		t.Errorf("their hash is %s", got)
	}
}
