// Package certs is the certificate authority of every world. Its keys come from fixed seeds, so they are the same in
// every run and protect nothing.
package certs

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/fips140"
	"crypto/sha256"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"math/big"
	"net"
	"sync"
	"time"
)

// Where a machine has them.
const (
	// BundlePath is the first place where Go, and Debian's programs, look for the authorities to trust.
	BundlePath      = "/etc/ssl/certs/ca-certificates.crt"
	CertificatePath = "/etc/seedfall/tls.crt"
	KeyPath         = "/etc/seedfall/tls.key"
)

// Pair is a certificate and its key, as PEM. Neither may be changed.
type Pair struct{ Certificate, Key []byte }

const authorityName = "seedfall test authority"

// Authority returns the authority's own certificate.
var Authority = sync.OnceValue(func() []byte { return issue(authorityName).Certificate })

var (
	mu     sync.Mutex
	issued = map[string]Pair{}
)

// For returns the certificate of a machine, for servers and clients. It is good for its name and for localhost, at any date.
func For(name string) Pair {
	mu.Lock()
	defer mu.Unlock()
	if _, ok := issued[name]; !ok {
		issued[name] = issue(name)
	}
	return issued[name]
}

func issue(name string) (pair Pair) {
	// The runner's own GODEBUG must not reach a guest.
	fips140.WithoutEnforcement(func() {
		// With no source of randomness, ECDSA signs as RFC 6979 says, which gives the same bytes every time.
		key := keyOf(name)
		certificate := must(x509.CreateCertificate(nil, templateOf(name), templateOf(authorityName), key.Public(), keyOf(authorityName)))
		pair.Certificate = pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate})
		pair.Key = pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: must(x509.MarshalPKCS8PrivateKey(key))})
	})
	return pair
}

func keyOf(name string) *ecdsa.PrivateKey {
	scalar := sha256.Sum256([]byte("key of " + name))
	scalar[0] &= 0x7f // That keeps it below the order of the curve.
	return must(ecdsa.ParseRawPrivateKey(elliptic.P256(), scalar[:]))
}

func templateOf(name string) *x509.Certificate {
	id := sha256.Sum256([]byte(name))
	c := &x509.Certificate{
		SerialNumber: new(big.Int).SetBytes(id[:16]), SubjectKeyId: id[:20], Subject: pkix.Name{CommonName: name},
		NotBefore: time.Unix(0, 0), NotAfter: time.Date(9999, 12, 31, 23, 59, 59, 0, time.UTC),
		BasicConstraintsValid: true, KeyUsage: x509.KeyUsageDigitalSignature,
	}
	if name == authorityName {
		c.IsCA, c.KeyUsage = true, x509.KeyUsageCertSign
		return c
	}
	c.DNSNames, c.IPAddresses = []string{name, "localhost"}, []net.IP{net.IPv4(127, 0, 0, 1), net.IPv6loopback}
	c.ExtKeyUsage = []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth, x509.ExtKeyUsageClientAuth}
	return c
}

// must is for calls that no host name can make fail.
func must[T *ecdsa.PrivateKey | []byte](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}
