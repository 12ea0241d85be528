package report

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/seedfall/seedfall/engine"
	"github.com/seedfall/seedfall/runner/internal/text"
)

// maxLeaksShown bounds the leaks that a text explains. The JSON has them all.
const maxLeaksShown = 3

// Leak is the goroutines that block at one place and began at one place, over the seeds of a sweep.
type Leak struct {
	// LeakGroup is as the lowest seed shows it.
	engine.LeakGroup
	Seed    uint64 `json:"seed"`
	Command string `json:"command"`
	// Seeds counts those that had it.
	Seeds int `json:"seeds"`
}

// leakKey leaves out the node and the test, since one bug may show on many.
type leakKey struct {
	deadlock             bool
	wait, where, started string
}

// leaks has those of the seeds that did not fail because of them.
type leaks struct {
	byKey map[leakKey]*Leak
	// unchecked counts the seeds in which the search was not finished.
	unchecked int
}

func (s *Summary) addLeaks(r *engine.Result) {
	if len(r.LeaksUnchecked) > 0 {
		s.leaks.unchecked++
	}
	if r.Class == engine.Leak || len(r.Leaks) == 0 {
		return
	}
	if s.leaks.byKey == nil {
		s.leaks.byKey = map[leakKey]*Leak{}
	}
	counted := map[leakKey]bool{}
	for _, group := range r.Leaks {
		key := leakKey{group.Deadlock, group.Wait, group.Where, group.Started}
		if counted[key] {
			continue
		}
		counted[key] = true
		leak := cmp.Or(s.leaks.byKey[key], &Leak{})
		if leak.Seeds++; leak.Seeds == 1 || r.Seed < leak.Seed {
			leak.LeakGroup, leak.Seed, leak.Command = group, r.Seed, s.Commands.Replay(r)
		}
		s.leaks.byKey[key] = leak
	}
}

// Leaks lists the leaks that failed no seed: deadlocks first, and then the most frequent.
func (s *Summary) Leaks() []*Leak {
	rank := map[bool]int{true: 0, false: 1}
	return slices.SortedFunc(maps.Values(s.leaks.byKey), func(a, b *Leak) int {
		return cmp.Or(cmp.Compare(rank[a.Deadlock], rank[b.Deadlock]), cmp.Compare(b.Seeds, a.Seeds),
			cmp.Compare(a.Where, b.Where), cmp.Compare(a.Started, b.Started), cmp.Compare(a.Wait, b.Wait))
	})
}

func (s *Summary) leakNotices() (notices []string) {
	if all := s.Leaks(); len(all) > 0 {
		notices = append(notices, fmt.Sprintf("GOROUTINES CAN NEVER RUN AGAIN at %s, such as %s. Set leaks to 'fail' to fail such seeds, or to 'off'.",
			text.Count(len(all), "place"), text.Line(text.Clip(cmp.Or(all[0].Where, all[0].Wait), maxLine))))
	}
	if s.leaks.unchecked > 0 {
		notices = append(notices, fmt.Sprintf("THE SEARCH FOR LEAKED GOROUTINES GAVE UP in %s, so a leak may have been missed.",
			text.Count(s.leaks.unchecked, "seed")))
	}
	return notices
}

// leaksText explains the first leaks of a sweep, or returns "".
func (s *Summary) leaksText() string {
	all := s.Leaks()
	var parts []string
	for _, leak := range all[:min(len(all), maxLeaksShown)] {
		parts = append(parts, fmt.Sprintf("in %s, such as seed %d: %s%s", text.Count(leak.Seeds, "seed"), leak.Seed,
			explanation(&engine.Result{Explanation: leak.Explanation}), leak.Command))
	}
	if rest := len(all) - maxLeaksShown; rest > 0 {
		parts = append(parts, fmt.Sprintf("and %s, in summary.json", text.Count(rest, "more leak")))
	}
	return strings.Join(parts, "\n\n")
}

// runLeaks explains the first leaks of a run that passed, or returns "".
func runLeaks(r *engine.Result) string {
	var b strings.Builder
	for _, leak := range r.Leaks[:min(len(r.Leaks), maxLeaksShown)] {
		b.WriteString("WARNING: " + explanation(&engine.Result{Explanation: leak.Explanation}))
	}
	if rest := len(r.Leaks) - maxLeaksShown; rest > 0 {
		fmt.Fprintf(&b, "and %s, which --json lists\n", text.Count(rest, "more leak"))
	}
	if len(r.LeaksUnchecked) > 0 {
		b.WriteString("WARNING: the search for leaked goroutines gave up on " + text.Line(strings.Join(r.LeaksUnchecked, ", ")) + "\n")
	}
	return b.String()
}
