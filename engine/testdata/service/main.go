// Command service has HTTP servers and clients, for the tests of requests, certificates and symptoms.
package main

import (
	"crypto/tls"
	"log"
	"net/http"
	"os"
	"strings"
)

var commands = map[string]func(args []string){}

func main() {
	log.SetFlags(0)
	commands[os.Args[1]](os.Args[2:])
}

// flavour is a protocol such as "h1", "h2c", "h2+tls13" or "h1+tls12-aes".
type flavour string

func (f flavour) has(part string) bool { return strings.Contains(string(f), part) }

func (f flavour) protocols() *http.Protocols {
	p := new(http.Protocols)
	p.SetHTTP1(f.has("h1"))
	p.SetHTTP2(f.has("h2+"))
	p.SetUnencryptedHTTP2(f == "h2c")
	return p
}

func (f flavour) tlsConfig() *tls.Config {
	config := new(tls.Config)
	if f.has("tls12") {
		config.MaxVersion = tls.VersionTLS12
	}
	if f.has("aes") {
		config.CipherSuites = []uint16{tls.TLS_ECDHE_ECDSA_WITH_AES_128_GCM_SHA256}
	}
	return config
}

func (f flavour) url(host string) string {
	if f.has("tls") {
		return "https://" + host
	}
	return "http://" + host
}

func (f flavour) serve(handler http.Handler) {
	server := http.Server{Handler: handler, Protocols: f.protocols(), TLSConfig: f.tlsConfig()}
	if f.has("tls") {
		log.Fatal(server.ListenAndServeTLS("/etc/seedfall/tls.crt", "/etc/seedfall/tls.key"))
	}
	log.Fatal(server.ListenAndServe())
}

func (f flavour) transport() *http.Transport {
	return &http.Transport{Protocols: f.protocols(), TLSClientConfig: f.tlsConfig()}
}
