package main

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"math/big"
	"net"
	"time"
)

// tlsKernel is both ends of a handshake, with Go's defaults and a P-256 certificate.
func tlsKernel() func() {
	key := must(ecdsa.GenerateKey(elliptic.P256(), rand.Reader))
	template := &x509.Certificate{SerialNumber: big.NewInt(1), DNSNames: []string{"server"}, NotAfter: time.Now().Add(time.Hour)}
	signed, roots := must(x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)), x509.NewCertPool()
	roots.AddCert(must(x509.ParseCertificate(signed)))
	server := &tls.Config{Certificates: []tls.Certificate{{Certificate: [][]byte{signed}, PrivateKey: key}}, SessionTicketsDisabled: true}
	client := &tls.Config{ServerName: "server", RootCAs: roots}
	return func() {
		near, far := net.Pipe()
		done := make(chan error)
		go func() { done <- tls.Server(far, server).Handshake() }()
		check(tls.Client(near, client).Handshake())
		check(<-done)
	}
}
