package waits

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/seedfall/seedfall/engine/plan"
)

// Bounds that keep an explanation on one screen.
const (
	maxMembers = 4
	maxCallers = 2
	maxHolders = 3
	// maxSuspects bounds the groups that are cycles, leaks or behind a mutex, and maxWaiting the others.
	maxSuspects = 4
	maxWaiting  = 6
	// maxWaitingPerNode leaves room for other nodes.
	maxWaitingPerNode = 3
)

// Cause collects the likely cause of a stuck run, one process at a time. The zero Cause is ready for use.
type Cause struct{ suspects, waiting []line }

// line is the text of a Group, and what it is ranked by. It does not keep the process's goroutines.
type line struct {
	rank  int
	since plan.Duration
	text  string
}

// Add takes in a process. The one at fault comes first among those that merely wait.
func (c *Cause) Add(p *Process, atFault bool) {
	groups := p.suspects()
	split := slices.IndexFunc(append(groups, &Group{Kind: Waiting}), func(g *Group) bool { return g.Kind == Waiting })
	for _, g := range groups[:min(split, maxSuspects)] {
		c.suspects = append(c.suspects, line{int(g.Kind), g.First.Since, g.Text()})
	}
	rank := 1
	if atFault {
		rank = 0
	}
	for _, g := range groups[split:min(len(groups), split+maxWaitingPerNode)] {
		c.waiting = append(c.waiting, line{rank, g.First.Since, fmt.Sprintf("  %s: %s%s\n", p.node, p.waiting(g.First), g.others())})
	}
}

// String returns some lines, or "" if no goroutine waits.
func (c *Cause) String() string {
	section := func(title string, lines []line, most int) string {
		if len(lines) == 0 {
			return ""
		}
		slices.SortStableFunc(lines, func(a, b line) int { return cmp.Or(cmp.Compare(a.rank, b.rank), cmp.Compare(a.since, b.since)) })
		for _, l := range lines[:min(len(lines), most)] {
			title += l.text
		}
		return title
	}
	return section("likely cause: ", c.suspects, maxSuspects) + section("waiting longest:\n", c.waiting, maxWaiting)
}

// Text explains the Group in some lines.
func (g *Group) Text() string {
	var b strings.Builder
	p, members := g.process, g.cycle
	switch {
	case len(members) == 0:
		members = []*Goroutine{g.First}
		what := "can never run again"
		if !g.First.Leaked {
			what = "blocked on a mutex"
		}
		fmt.Fprintf(&b, "%s on %s %s", count(g.Count), p.node, what)
	case len(members) == 1:
		fmt.Fprintf(&b, "deadlock on %s: a goroutine waits for a mutex that it holds", p.node)
	case slices.ContainsFunc(members, p.readsTwice):
		fmt.Fprintf(&b, "deadlock on %s: a second RLock waits behind a writer, which waits for the first", p.node)
	default:
		fmt.Fprintf(&b, "deadlock on %s: %d goroutines wait for each other's mutexes", p.node, len(members))
	}
	if len(g.cycle) > 0 && g.Count > len(members) {
		fmt.Fprintf(&b, " (%s in all)", count(g.Count))
	}
	if g.Kind == MaybeDeadlock {
		b.WriteString(", unless another goroutine unlocks it")
	}
	b.WriteString("\n")
	for _, member := range members[:min(len(members), maxMembers)] {
		p.describe(&b, member, members)
	}
	if rest := len(members) - maxMembers; rest > 0 {
		fmt.Fprintf(&b, "  and %d more\n", rest)
	}
	return b.String()
}

// readsTwice reports whether g waits in RLock behind a writer that waits for g's own read lock.
func (p *Process) readsTwice(g *Goroutine) bool {
	if g.Wait.Reason != readLock || len(g.Holders) == 0 {
		return false
	}
	writer := p.byID[g.Holders[0].ID]
	return writer != nil && writer.Wait != nil && writer.Wait.Reason == writeLock &&
		writer.Wait.Place() == g.Holders[0].Place &&
		slices.ContainsFunc(writer.Holders, func(h Holder) bool { return h.ID == g.ID })
}

// describe writes what g waits for and who holds that. Of a holder that is not among shown, it also says what it does.
func (p *Process) describe(b *strings.Builder, g *Goroutine, shown []*Goroutine) {
	fmt.Fprintf(b, "  %s\n", p.waiting(g))
	if frames := g.Wait.shown(); len(frames) > 1 {
		for _, caller := range frames[1:min(len(frames), 1+maxCallers)] {
			fmt.Fprintf(b, "    called by %s\n", caller)
		}
	}
	if g.Wait.Start.File != "" {
		fmt.Fprintf(b, "    started by %s", g.Wait.Start)
		if g.Test != "" {
			b.WriteString(", in " + g.Test)
		}
		b.WriteString("\n")
	}
	holders := slices.Clone(g.Holders)
	if i := slices.IndexFunc(holders, func(h Holder) bool { return p.inCycle[p.byID[h.ID]] }); i > 0 {
		holders[0], holders[i] = holders[i], holders[0]
	}
	for _, h := range holders[:min(len(holders), maxHolders)] {
		holder, did := p.byID[h.ID], "took the mutex"
		if h.Reader {
			did = "took a read lock"
		} else if holder != nil && holder.Wait != nil && holder.Wait.Reason == writeLock && holder.Wait.Place() == h.Place {
			did = "asked for the write lock"
		}
		fmt.Fprintf(b, "    goroutine %d %s in %s", h.ID, did, h.Place)
		switch {
		case holder == nil:
			b.WriteString(", and has ended")
		case holder.Wait == nil:
			b.WriteString(", and is running")
		case !slices.Contains(shown, holder):
			b.WriteString("\n    " + p.waiting(holder))
		}
		b.WriteString("\n")
	}
}

// waiting says in one line what g waits for. A process may have run ahead of the world, so its wait may start later than now.
func (p *Process) waiting(g *Goroutine) string {
	length := max(0, p.now-g.Since)
	if length >= plan.Millisecond {
		length -= length % plan.Millisecond
	}
	text := fmt.Sprintf("goroutine %d [%s, %s]", g.ID, g.Wait.Reason, length)
	if place := g.Wait.Place(); place.File != "" {
		text += " in " + place.String()
	}
	return text
}

func (g *Group) others() string {
	if g.Count == 1 {
		return ""
	}
	return fmt.Sprintf(", and %d more there", g.Count-1)
}

// String returns the function, without the path of its package, and the line.
func (p Place) String() string {
	name, _, generic := strings.Cut(p.Function, "[")
	if name = name[strings.LastIndex(name, "/")+1:]; generic {
		name += "[...]" + p.Function[strings.LastIndex(p.Function, "]")+1:]
	}
	return name + " at " + p.Where()
}

func count(goroutines int) string {
	if goroutines == 1 {
		return "1 goroutine"
	}
	return fmt.Sprintf("%d goroutines", goroutines)
}
