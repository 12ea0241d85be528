package wire

import (
	"bufio"
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"io"
	"net"
	"net/http"
	"sync"
	"testing"

	"github.com/seedfall/seedfall/engine/internal/certs"
	"github.com/seedfall/seedfall/engine/plan"
	"github.com/seedfall/seedfall/engine/trace"
)

// tapped is one end of a pipe whose bytes pass a Watcher.
type tapped struct {
	net.Conn
	*sync.Mutex
	watcher *Watcher
	side    Side
}

func (c tapped) Write(b []byte) (int, error) {
	c.Lock()
	action := c.watcher.Send(0, 1, c.side, b, func(x *trace.Exchange) Fate {
		if x.Target == "/2" {
			return Fate{Kind: plan.HTTPError, Mode: plan.ModeHandled, Status: 502}
		}
		return Fate{}
	})
	c.Unlock()
	if action.Cut {
		_, err := c.Conn.Write(action.Last)
		return len(b), err
	}
	return c.Conn.Write(b)
}

type keyLog tapped

func (c keyLog) Write(line []byte) (int, error) {
	var label string
	var random, secret []byte
	_, err := fmt.Sscanf(string(line), "%s %x %x", &label, &random, &secret)
	c.Lock()
	defer c.Unlock()
	c.watcher.Key(label, random, secret)
	return len(line), err
}

// The host's crypto/tls has suites that a guest never prefers. It must accept the proxy's record in each.
func TestEverySuiteIsOpenedAndSealed(t *testing.T) {
	roots, pair := x509.NewCertPool(), certs.For("db")
	roots.AppendCertsFromPEM(certs.Authority())
	certificate, err := tls.X509KeyPair(pair.Certificate, pair.Key)
	if err != nil {
		t.Fatal(err)
	}
	for suite, version := range map[uint16]uint16{
		tls.TLS_AES_128_GCM_SHA256:                        tls.VersionTLS13,
		tls.TLS_ECDHE_ECDSA_WITH_AES_128_GCM_SHA256:       tls.VersionTLS12,
		tls.TLS_ECDHE_ECDSA_WITH_AES_256_GCM_SHA384:       tls.VersionTLS12,
		tls.TLS_ECDHE_ECDSA_WITH_CHACHA20_POLY1305_SHA256: tls.VersionTLS12,
	} {
		near, far := net.Pipe()
		client := tapped{near, new(sync.Mutex), new(Watcher), Client}
		client.watcher.Open(0, 1, "app", "db")
		go func() {
			conn := tls.Server(tapped{far, client.Mutex, client.watcher, Server}, &tls.Config{Certificates: []tls.Certificate{certificate}})
			for reader := bufio.NewReader(conn); ; {
				if _, err := http.ReadRequest(reader); err != nil {
					return
				}
				_, _ = io.WriteString(conn, "HTTP/1.1 204 No Content\r\n\r\n")
			}
		}()
		conn := tls.Client(client, &tls.Config{ServerName: "db", RootCAs: roots, MaxVersion: version, CipherSuites: []uint16{suite}, KeyLogWriter: keyLog(client)})
		for i, want := range []string{"HTTP/1.1 204", "HTTP/1.1 204", "HTTP/1.1 502"} {
			_, _ = fmt.Fprintf(conn, "GET /%d HTTP/1.1\r\n\r\n", i)
			got := make([]byte, 200)
			if _, err := conn.Read(got); string(got[:len(want)]) != want {
				t.Errorf("%s: got %q, %v", tls.CipherSuiteName(suite), got, err)
			}
		}
		_ = near.Close()
	}
}
