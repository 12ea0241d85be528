package report

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/seedfall/seedfall/engine"
	"github.com/seedfall/seedfall/runner/internal/text"
)

// loops has, by machine, the tight loops in seeds that passed. A failed seed's loops are shown in its own report.
type loops map[string]seenLoop

// seenLoop is the loop of the lowest seed, and how many seeds had one.
type seenLoop struct {
	engine.Loop
	seed  uint64
	seeds int
}

func (l *loops) add(r *engine.Result) {
	if r.Verdict != engine.Pass {
		return
	}
	for _, loop := range r.Loops {
		if *l == nil {
			*l = loops{}
		}
		seen := (*l)[loop.Node]
		if seen.seeds++; seen.seeds == 1 || r.Seed < seen.seed {
			seen.Loop, seen.seed = loop, r.Seed
		}
		(*l)[loop.Node] = seen
	}
}

func (l loops) notices() (notices []string) {
	const most = 3
	for _, node := range slices.Sorted(maps.Keys(l))[:min(len(l), most)] {
		seen := l[node]
		notices = append(notices, fmt.Sprintf("A TIGHT LOOP in %s, such as seed %d on %s. It would keep a real CPU busy: pause between tries.",
			text.Count(seen.seeds, "seed"), seen.seed, loopText(seen.Loop)))
	}
	return notices
}

func loopText(l engine.Loop) string {
	return text.Line(fmt.Sprintf("%s: %s, %s from %s to %s", l.Node, text.Clip(l.What, maxLine), text.Count(l.Turns, "time"),
		Time(l.From), Time(l.Until)))
}

// tightLoops lists the tight loops of one run, or returns "".
func tightLoops(r *engine.Result) string {
	const most = 5
	var b strings.Builder
	for _, l := range r.Loops[:min(len(r.Loops), most)] {
		b.WriteString("tight loop on " + loopText(l) + "\n")
	}
	if len(r.Loops) > 0 && r.Verdict == engine.Timeout {
		b.WriteString("Such a loop is slowed down. If it would have ended by itself, raise limits.retries.\n")
	}
	return b.String()
}
