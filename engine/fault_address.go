package engine

import (
	"fmt"
	"slices"

	"github.com/seedfall/seedfall/engine/internal/faults"
	"github.com/seedfall/seedfall/engine/internal/network"
	"github.com/seedfall/seedfall/engine/plan"
)

// This file has the faults that change which address a name leads to, or keep a program from finding out.

func init() {
	handlers[plan.NewAddress] = handler{draw: withinMaxDown, apply: applyMove}
	handlers[plan.ReusedAddress] = handler{draw: withinMaxDown, apply: applyMove}
	handlers[plan.DNSSlow] = handler{draw: drawSlowDNS, apply: applyDNS, undo: undoDNS}
	handlers[plan.DNSFail] = handler{draw: drawMode, apply: applyDNS, undo: undoDNS}
	handlers[plan.DNSStale] = handler{draw: drawStaleDNS, apply: applyDNS, undo: undoDNS}
}

// applyMove may find the node down already, and then it comes back when it would have.
func applyMove(s *supervisor, n *node, f *plan.Fault) string {
	if !n.exposed() || n.config.Restart == plan.RestartNever || !s.net().ServesNames() {
		return ""
	}
	from, _ := s.net().HostAddresses(n.Index)
	previous := s.net().Move(n.Index, f.Kind == plan.ReusedAddress)
	to, _ := s.net().HostAddresses(n.Index)
	note := fmt.Sprintf("address changes from %s to %s", from, to)
	if previous != "" {
		note += ", which " + previous + " had"
	}
	if !n.running() {
		s.net().PowerOff(n.Index)
		return note
	}
	// Once the process has closed its sockets, reap takes the node off the network.
	return applyKill(s, n, f) + "; " + note
}

func drawSlowDNS(c *cluster, _ *node, f *plan.Fault) bool {
	stream := faults.Details(f, "by")
	f.By = between(&stream, c.plan.Faults.DNSSlowLatency)
	return true
}

// drawStaleDNS drops the fault if no answer can ever go stale.
func drawStaleDNS(c *cluster, _ *node, f *plan.Fault) bool {
	stream := faults.Details(f, "by")
	f.By = between(&stream, c.plan.Faults.DNSStaleAge)
	return slices.ContainsFunc(c.servers(), func(n *node) bool { return n.Config.NewAddressPerSec > 0 || n.Config.ReusedAddressPerSec > 0 })
}

// dnsFault returns what a fault does to DNS, and that in words.
func dnsFault(f *plan.Fault) (network.DNSFault, string) {
	switch {
	case f.Kind == plan.DNSSlow:
		return network.DNSFault{Delay: f.By}, "answers " + rounded(f.By) + " late"
	case f.Kind == plan.DNSStale:
		return network.DNSFault{Stale: true, AsOf: f.At - f.By}, "gives the addresses of " + rounded(f.By) + " ago"
	case f.Mode == plan.ModeTimeout:
		return network.DNSFault{Silent: true}, "does not answer"
	}
	return network.DNSFault{Fails: true}, "answers SERVFAIL"
}

func applyDNS(s *supervisor, _ *node, f *plan.Fault) string {
	if !s.net().ServesNames() {
		return ""
	}
	fault, what := dnsFault(f)
	s.net().ImpairDNS(fault)
	return fmt.Sprintf("for %s, DNS %s", rounded(f.For), what)
}

func undoDNS(c *cluster, _ *node, f *plan.Fault) string {
	fault, what := dnsFault(f)
	c.net().HealDNS(fault)
	return "DNS no longer " + what
}
