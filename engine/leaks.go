package engine

import (
	"cmp"
	"slices"
	"strings"

	"github.com/seedfall/seedfall/engine/internal/kernel"
	"github.com/seedfall/seedfall/engine/internal/waits"
	"github.com/seedfall/seedfall/engine/plan"
)

// LeakGroup is goroutines of one machine that can never run again, and that block at one place and began at one place.
type LeakGroup struct {
	Node string `json:"node"`
	// Test is the Go test that started them, if any.
	Test string `json:"test,omitempty"`
	// Deadlock is whether they wait for each other's mutexes. If so, the next three describe the first of the cycle.
	Deadlock bool `json:"deadlock,omitempty"`
	// Wait is the reason as a traceback gives it, such as "chan send".
	Wait string `json:"wait"`
	// Where is the file:line at which they block, and Started that of their go statement.
	Where   string `json:"where"`
	Started string `json:"started,omitempty"`
	// Count is the most that one process had.
	Count int `json:"count"`
	// Explanation has their stack and the holders of their mutexes, in some lines.
	Explanation string `json:"explanation"`
}

// maxLeaks bounds the groups of a run, and maxLeaksExplained those in the Explanation of its failure.
const (
	maxLeaks          = 100
	maxLeaksExplained = 5
)

// leakLog is what has been found so far. The verdict waits for the end of the run, so that a leak hides no other failure.
type leakLog struct {
	// groups are in the order of compareLeaks.
	groups    []LeakGroup
	unchecked []string
}

func (l leakLog) clone() leakLog { return leakLog{slices.Clone(l.groups), slices.Clone(l.unchecked)} }

// compareLeaks does not depend on the timing of a run, so that seeds with the same leaks fail in the same way.
func compareLeaks(a, b LeakGroup) int {
	if a.Deadlock != b.Deadlock {
		if a.Deadlock {
			return -1
		}
		return 1
	}
	return cmp.Or(cmp.Compare(a.Where, b.Where), cmp.Compare(a.Started, b.Started), cmp.Compare(a.Wait, b.Wait),
		cmp.Compare(a.Test, b.Test), cmp.Compare(a.Node, b.Node))
}

func (l *leakLog) add(node string, g *waits.Group) {
	wait := g.First.Wait
	leak := LeakGroup{
		Node: node, Test: g.First.Test, Deadlock: g.Kind == waits.Deadlock, Wait: wait.Reason,
		Where: wait.Place().Where(), Started: wait.Start.Where(), Count: g.Count,
	}
	switch i, found := slices.BinarySearchFunc(l.groups, leak, compareLeaks); {
	case found && l.groups[i].Count < leak.Count:
		leak.Explanation = g.Text()
		l.groups[i] = leak
	case !found && i < maxLeaks:
		leak.Explanation = g.Text()
		l.groups = slices.Insert(l.groups[:min(len(l.groups), maxLeaks-1)], i, leak)
	}
}

// look returns the goroutines of a process that is between steps: its leaks, or all of them.
func (j *judge) look(n *node, p *process, all bool) (_ *waits.Process, whole bool) {
	goroutines, whole, err := p.executor.Look(all)
	j.err = cmp.Or(j.err, err)
	if !whole {
		goroutines = nil // A holder that is missing would pass for one that has ended.
	}
	return waits.New(n.Name, j.env.Now, goroutines), whole
}

// findLeaks notes the leaks of a node that is between steps.
func (j *judge) findLeaks(n *node) {
	if j.plan.Leaks == plan.LeaksOff {
		return
	}
	for _, p := range n.processes {
		goroutines, whole := j.look(n, p, false)
		if !whole && !slices.Contains(j.leaks.unchecked, n.Name) {
			j.leaks.unchecked = append(j.leaks.unchecked, n.Name)
		}
		for _, g := range goroutines.Leaks() {
			j.leaks.add(n.Name, g)
		}
	}
}

// lookAtEnd is called before a process that is over is cleared away. It returns the likely cause if that was a deadlock.
// One that was told to stop has been looked at before, and what it abandons while it shuts down is no leak.
func (j *judge) lookAtEnd(n *node) (cause string) {
	switch p := n.main(); {
	case p.End.Cause == kernel.Exited && p.End.Code == 0 && p.state != stopping:
		j.findLeaks(n)
	case p.End.Cause == kernel.Crashed:
		if r, _ := p.outcome(&j.plan.Limits); r.Class == Deadlock {
			return j.likelyCause(n)
		}
	}
	return ""
}

// likelyCause says what the goroutines of every node wait for, when a run is stuck. atFault may be nil.
func (j *judge) likelyCause(atFault *node) string {
	var cause waits.Cause
	for _, n := range j.nodes {
		for _, p := range n.processes {
			goroutines, _ := j.look(n, p, true)
			cause.Add(goroutines, n == atFault)
		}
	}
	return cause.String()
}

// judgeLeaks adds the leaks to a result. If it is a pass, that includes those of the nodes that still run, and may fail it.
func (j *judge) judgeLeaks(r Result) Result {
	for _, n := range j.nodes {
		if r.Verdict == Pass && !n.is(stopping) {
			j.findLeaks(n)
		}
	}
	r.Leaks, r.LeaksUnchecked = slices.Clone(j.leaks.groups), slices.Clone(j.leaks.unchecked)
	switch {
	case r.Verdict != Pass || j.plan.Leaks != plan.LeaksFail:
	case len(r.Leaks) > 0:
		r.failForLeaks()
	case len(r.LeaksUnchecked) > 0:
		r.Verdict, r.Node, r.Message, r.Outputs = Unsupported, r.LeaksUnchecked[0], "the search for leaked goroutines could not be finished", nil
	}
	return r
}

func (r *Result) failForLeaks() {
	first := r.Leaks[0]
	r.Verdict, r.Class, r.Node, r.Where, r.Outputs = Fail, Leak, first.Node, first.Where, nil
	r.Message = "goroutine leak in " + first.Wait
	if first.Deadlock {
		r.Message = "partial deadlock in " + first.Wait
	}
	if first.Test != "" {
		r.Message = first.Test + ": " + r.Message
	}
	for _, leak := range r.Leaks[:min(len(r.Leaks), maxLeaksExplained)] {
		r.Explanation += leak.Explanation
	}
	for i := range r.Tests {
		t := &r.Tests[i]
		for _, leak := range r.Leaks {
			if leak.Test == t.Name && t.Status != GoTestFail {
				t.Status, t.Output = GoTestFail, leak.Explanation
			} else if strings.HasPrefix(leak.Test, t.Name+"/") {
				t.Status = GoTestFail
			}
		}
	}
}
