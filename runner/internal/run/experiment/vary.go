package experiment

import (
	"maps"
	"slices"

	"github.com/seedfall/seedfall/engine/plan"
)

// SwapPeers returns a function that maps each node to a peer: one with the same binary and faults. Which peer leads
// depends on the seed and the time, so a fault must get to strike each. reorder is given each group of peers, sorted.
func SwapPeers(p *plan.Plan, reorder func(peers []string)) func(string) string {
	names, swapped := slices.Sorted(maps.Keys(p.Nodes)), map[string]string{}
	for _, name := range names {
		if _, done := swapped[name]; done {
			continue
		}
		a := p.Nodes[name]
		peers := slices.DeleteFunc(slices.Clone(names), func(other string) bool {
			b := p.Nodes[other]
			return a.Binary != b.Binary || a.Restart != b.Restart || a.Standby != b.Standby || a.Reliable != b.Reliable || a.Faults != b.Faults
		})
		reordered := slices.Clone(peers)
		reorder(reordered)
		for i, peer := range peers {
			swapped[peer] = reordered[i]
		}
	}
	return func(name string) string {
		if other, ok := swapped[name]; ok {
			return other
		}
		return name
	}
}

// Renamed returns a fault that strikes other machines.
func Renamed(f plan.Fault, rename func(string) string) plan.Fault {
	all := func(names []string) (renamed []string) {
		for _, name := range names {
			renamed = append(renamed, rename(name))
		}
		return renamed
	}
	f.Node, f.Cuts = rename(f.Node), slices.Clone(f.Cuts)
	for i, cut := range f.Cuts {
		f.Cuts[i] = plan.Cut{From: all(cut.From), To: all(cut.To)}
	}
	return f
}
