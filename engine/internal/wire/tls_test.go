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

// pipe returns the two ends of a watched connection, and configs for TLS over it.
func pipe(t *testing.T) (client, server tapped, clientConfig, serverConfig *tls.Config) {
	roots, pair := x509.NewCertPool(), certs.For("db")
	roots.AppendCertsFromPEM(certs.Authority())
	certificate, err := tls.X509KeyPair(pair.Certificate, pair.Key)
	if err != nil {
		t.Fatal(err)
	}
	near, far := net.Pipe()
	t.Cleanup(func() { _ = near.Close() })
	client = tapped{near, new(sync.Mutex), new(Watcher), Client}
	client.watcher.Open(0, 1, "app", "db")
	return client, tapped{far, client.Mutex, client.watcher, Server},
		&tls.Config{ServerName: "db", RootCAs: roots, KeyLogWriter: keyLog(client)}, &tls.Config{Certificates: []tls.Certificate{certificate}}
}

func TestPostgresStartsTLSMidway(t *testing.T) {
	client, server, clientConfig, serverConfig := pipe(t)
	go func() {
		_, _ = server.Read(make([]byte, 8))
		_, _ = io.WriteString(server, "S")
		conn := tls.Server(server, serverConfig)
		_, _ = conn.Read(make([]byte, 200))
		_, _ = io.WriteString(conn, message("C", "COMMIT\x00")+ready)
	}()
	_, _ = io.WriteString(client, message("", "\x04\xd2\x16\x2f"))
	_, _ = client.Read(make([]byte, 1))
	conn := tls.Client(client, clientConfig)
	_, _ = io.WriteString(conn, startup+message("Q", "commit\x00"))
	_, err := conn.Read(make([]byte, 200))
	client.watcher.End(0)
	if got := client.watcher.Ended(); err != nil || len(got) != 1 || got[0].Line() != "COMMIT" || got[0].Status != "COMMIT" || !got[0].TLS {
		t.Errorf("got %+v, %v", got, err)
	}
}

// The host's crypto/tls has suites that a guest never prefers. It must accept the proxy's record in each.
func TestEverySuiteIsOpenedAndSealed(t *testing.T) {
	for suite, version := range map[uint16]uint16{
		tls.TLS_AES_128_GCM_SHA256:                        tls.VersionTLS13,
		tls.TLS_ECDHE_ECDSA_WITH_AES_128_GCM_SHA256:       tls.VersionTLS12,
		tls.TLS_ECDHE_ECDSA_WITH_AES_256_GCM_SHA384:       tls.VersionTLS12,
		tls.TLS_ECDHE_ECDSA_WITH_CHACHA20_POLY1305_SHA256: tls.VersionTLS12,
	} {
		client, server, clientConfig, serverConfig := pipe(t)
		clientConfig.MaxVersion, clientConfig.CipherSuites = version, []uint16{suite}
		go func() {
			conn := tls.Server(server, serverConfig)
			for reader := bufio.NewReader(conn); ; {
				if _, err := http.ReadRequest(reader); err != nil {
					return
				}
				_, _ = io.WriteString(conn, "HTTP/1.1 204 No Content\r\n\r\n")
			}
		}()
		conn := tls.Client(client, clientConfig)
		for i, want := range []string{"HTTP/1.1 204", "HTTP/1.1 204", "HTTP/1.1 502"} {
			_, _ = fmt.Fprintf(conn, "GET /%d HTTP/1.1\r\n\r\n", i)
			got := make([]byte, 200)
			if _, err := conn.Read(got); string(got[:len(want)]) != want {
				t.Errorf("%s: got %q, %v", tls.CipherSuiteName(suite), got, err)
			}
		}
	}
}
