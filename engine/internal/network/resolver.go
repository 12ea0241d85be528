package network

import (
	"net/netip"
	"slices"
	"strings"

	"github.com/seedfall/seedfall/engine/plan"
)

// Resolver is where each host's stub resolver listens, unless a program has taken the port. It knows no names but those
// of the hosts, and those only with Config.DNS.
var Resolver = netip.MustParseAddrPort("127.0.0.53:53")

// DNSFault is trouble with the servers behind every host's Resolver. Several add up.
type DNSFault struct {
	Delay plan.Duration
	// Fails answers SERVFAIL, and Silent does not answer.
	Fails, Silent bool
	// Stale gives the addresses that hosts had at AsOf.
	Stale bool
	AsOf  plan.Duration
}

// ImpairDNS starts a fault. It strikes the queries that are sent while it is in force.
func (n *Network) ImpairDNS(fault DNSFault) { n.dnsFaults = append(n.dnsFaults, fault) }

// HealDNS undoes one ImpairDNS of the same fault.
func (n *Network) HealDNS(fault DNSFault) {
	if i := slices.Index(n.dnsFaults, fault); i >= 0 {
		n.dnsFaults = slices.Delete(n.dnsFaults, i, i+1)
	}
}

// ServesNames reports whether the Resolver knows the names of the hosts.
func (n *Network) ServesNames() bool { return n.config.DNS }

// dnsTrouble returns the sum of the faults in force. Its AsOf is the present unless it is stale.
func (n *Network) dnsTrouble() DNSFault {
	sum := DNSFault{AsOf: n.now}
	for _, f := range n.dnsFaults {
		sum.Delay, sum.Fails, sum.Silent = min(sum.Delay+f.Delay, plan.MaxDuration), sum.Fails || f.Fails, sum.Silent || f.Silent
		if f.Stale {
			sum.AsOf = min(sum.AsOf, f.AsOf)
		}
	}
	return sum
}

// answerQuery answers a datagram for the Resolver. Like a real server, it ignores what is no query.
func (n *Network) answerQuery(p *packet) {
	m := p.message
	defer n.pool.recycle(m)
	if !isQuery(m.data) {
		return
	}
	q, wellFormed := parseQuestion(m.data)
	asker, trouble := n.links[p.link].from, n.dnsTrouble()
	if q.name == n.config.Hosts[asker] {
		trouble = DNSFault{AsOf: n.now} // systemd-resolved needs no server for the name of its own machine.
	}
	var answer []byte
	switch {
	case !n.config.DNS:
		answer = respond(m.data, nameError)
	case !wellFormed:
		answer = respond(m.data[:dnsHeaderSize], formatError)
		clear(answer[countsOffset:])
	case trouble.Silent:
		return
	case trouble.Fails:
		answer = q.respond(serverFailure)
	default:
		answer = n.resolve(&q, asker, trouble.AsOf)
	}
	reply := packet{kind: datagram, link: p.link ^ 1, at: n.now + trouble.Delay, message: n.pool.message(m.to, m.from, answer)}
	if trouble.Delay > 0 {
		n.sendLater(&reply)
	} else {
		n.sendPacket(&reply)
	}
}

// resolve answers as /etc/hosts would: a host's name has an IPv4 address and nothing else, and that address has the name.
func (n *Network) resolve(q *question, asker int32, asOf plan.Duration) []byte {
	if host := slices.Index(n.config.Hosts, q.name); host >= 0 {
		v4, _ := Addresses(int(n.publishedAt(int32(host), asOf)))
		return q.answer(typeA, v4.AsSlice())
	}
	if reversed, ok := strings.CutSuffix(q.name, ".in-addr.arpa"); ok {
		octets := strings.Split(reversed, ".")
		slices.Reverse(octets)
		if ip, err := netip.ParseAddr(strings.Join(octets, ".")); err == nil && Subnet4.Contains(ip) {
			if host := n.route(asker, ip); host != noHost {
				return q.answer(typePTR, encodeName(n.config.Hosts[host]))
			}
		}
	}
	return q.respond(nameError)
}
