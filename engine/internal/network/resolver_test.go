package network

import (
	"bytes"
	"slices"
	"testing"
)

// A guest can send the Resolver anything. Each query gets one response to it, and the rest get none.
func FuzzResolver(f *testing.F) {
	header := []byte{0xab, 0xcd, 1, 0, 0, 1, 0, 0, 0, 0, 0, 0}
	for _, name := range []string{"b", "nobody", "2.0.0.10.in-addr.arpa", "in-addr.arpa", string(make([]byte, 70))} {
		query := slices.Concat(header, encodeName(name), []byte{0, typeA, 0, classInternet})
		for length := range len(query) + 1 {
			f.Add(query[:length])
		}
	}
	f.Fuzz(func(t *testing.T, query []byte) {
		n := New(Config{Hosts: scriptHosts, DNS: true})
		id, _ := n.Open(0, UDP, false)
		if _, err := n.Send(id, query, &Address{IP: Resolver}, nil); err != 0 {
			t.Skip()
		}
		response := make([]byte, 1024)
		length, _, err := n.Receive(id, response, false)
		if (err == 0) != isQuery(query) || err == 0 && (length < dnsHeaderSize || isQuery(response) || !bytes.Equal(response[:2], query[:2])) {
			t.Errorf("%x got %x, %v", query, response[:length], err)
		}
	})
}
