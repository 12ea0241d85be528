package engine

import (
	"fmt"
	"slices"
	"strings"

	"github.com/seedfall/seedfall/engine/internal/faults"
	"github.com/seedfall/seedfall/engine/internal/network"
	"github.com/seedfall/seedfall/engine/internal/rng"
	"github.com/seedfall/seedfall/engine/plan"
)

// This file has the faults that strike links and connections. Those that strike one read or datagram are the kernel's.

func init() {
	handlers[plan.Partition] = linkFault{"partition", network.Cut}.drawnBy(drawPartition)
	handlers[plan.OneWayCut] = linkFault{"one-way cut", network.Cut}.drawnBy(drawOneWayCut)
	handlers[plan.Clog] = linkFault{"clog", network.Clog}.drawnBy(drawLink)
	handlers[plan.SlowLink] = linkFault{"slow link", network.Slow}.drawnBy(drawSlowLink)
	handlers[plan.LinkThrottle] = linkFault{"throttled link", network.Throttle}.drawnBy(drawLinkThrottle)
	handlers[plan.Reset] = handler{apply: applyReset}
	handlers[plan.Blackhole] = handler{apply: applyBlackhole}
}

func drawPartition(c *cluster, _ *node, f *plan.Fault) bool {
	names, shapes := c.members(), c.plan.Faults.PartitionShapes
	if len(names) == 0 || len(shapes) == 0 {
		return false
	}
	if len(names) == 1 {
		f.Cuts = bothWays(names, c.plan.Clients())
		return true
	}
	stream := faults.Details(f, "cuts")
	rng.Shuffle(&stream, names)
	groups, apart := split(shapes[stream.Intn(len(shapes))], names, &stream)
	// Mostly the workload reaches every side, which is how it can see them disagree.
	for _, client := range c.clients() {
		if stream.Intn(3) == 0 {
			i := stream.Intn(len(groups))
			groups[i] = append(slices.Clip(groups[i]), client.Name)
		}
	}
	for i, group := range groups {
		var others []string
		for j := i + 1; j < len(groups); j++ {
			if apart(j - i) {
				others = append(others, groups[j]...)
			}
		}
		if len(others) > 0 {
			f.Cuts = append(f.Cuts, bothWays(slices.Sorted(slices.Values(group)), slices.Sorted(slices.Values(others)))...)
		}
	}
	return true
}

// split puts two or more nodes into a row of groups. apart says whether groups at a distance are cut off from each
// other. A shape that needs more nodes gives way to the next simplest.
func split(shape plan.Shape, names []string, stream *rng.Stream) (groups [][]string, apart func(distance int) bool) {
	count, half := len(names), len(names)/2
	always := func(int) bool { return true }
	switch {
	case shape == plan.ShapeOneNode || count == 2:
		return [][]string{names[:1], names[1:]}, always
	case shape == plan.ShapeHalves:
		return [][]string{names[:half], names[half:]}, always
	case shape == plan.ShapeRandomGroups:
		for left := 2 + stream.Intn(min(count, maxGroups)-1); left > 1; left-- {
			size := 1 + stream.Intn(len(names)-left+1)
			groups, names = append(groups, names[:size]), names[size:]
		}
		return append(groups, names), always
	case shape == plan.ShapeBridge || count == 3:
		return [][]string{names[:half], names[half : half+1], names[half+1:]}, func(distance int) bool { return distance == 2 }
	}
	// Each node reaches just enough of its neighbours on either side to make a majority.
	reach := (half + 1) / 2
	return slices.Collect(slices.Chunk(names, 1)), func(distance int) bool { return min(distance, count-distance) > reach }
}

// maxGroups bounds random_groups, since a cluster in many pieces only waits.
const maxGroups = 4

func bothWays(a, b []string) []plan.Cut { return []plan.Cut{{From: a, To: b}, {From: b, To: a}} }

// drawLink chooses one of a node's links, to another node or to the workload, in both directions.
func drawLink(c *cluster, n *node, f *plan.Fault) bool {
	others := slices.DeleteFunc(append(c.members(), c.plan.Clients()...), func(name string) bool { return name == n.Name })
	stream := faults.Details(f, "cuts")
	f.Cuts = bothWays([]string{n.Name}, []string{others[stream.Intn(len(others))]})
	return n.wanted()
}

func drawOneWayCut(c *cluster, n *node, f *plan.Fault) bool {
	drawn, stream := drawLink(c, n, f), faults.Details(f, "direction")
	f.Cuts = f.Cuts[stream.Intn(2):][:1]
	return drawn
}

func drawSlowLink(c *cluster, n *node, f *plan.Fault) bool {
	stream := faults.Details(f, "by")
	f.By = between(&stream, n.Config.SlowLinkLatency)
	return drawLink(c, n, f)
}

func drawLinkThrottle(c *cluster, n *node, f *plan.Fault) bool {
	drawBandwidth(f, n.Config.LinkThrottleBandwidth)
	return drawLink(c, n, f)
}

// linkFault is a kind of fault that does something to its Cuts for a while.
type linkFault struct {
	name   string
	effect network.Effect
}

func (k linkFault) drawnBy(draw func(*cluster, *node, *plan.Fault) bool) handler {
	return handler{draw: draw, apply: k.apply, undo: k.undo}
}

func (k linkFault) apply(s *supervisor, _ *node, f *plan.Fault) string {
	if len(f.Cuts) == 0 || k.effect == network.Slow && f.By <= 0 || k.effect == network.Throttle && f.Bandwidth <= 0 {
		return ""
	}
	s.net().Impair(k.impairment(s.cluster, f))
	note := fmt.Sprintf("%s for %s: %s", k.name, rounded(f.For), describeCuts(f))
	if k.effect == network.Slow {
		return note + " takes " + rounded(f.By) + " longer"
	}
	if k.effect == network.Throttle {
		return note + " carries " + perSecond(f.Bandwidth)
	}
	if f.Kind == plan.Partition {
		if names := spared(s.cluster, f.Cuts); len(names) > 0 {
			note += "; all still reach " + listNames(names)
		}
	}
	return note
}

func (k linkFault) undo(c *cluster, _ *node, f *plan.Fault) string {
	c.net().Heal(k.impairment(c, f))
	return k.name + " healed: " + describeCuts(f)
}

func (k linkFault) impairment(c *cluster, f *plan.Fault) network.Impairment {
	hosts := func(names []string) (indexes []int) {
		for _, name := range names {
			if n := c.named(name); n != nil {
				indexes = append(indexes, n.Index)
			}
		}
		return indexes
	}
	impairment := network.Impairment{Effect: k.effect, Bandwidth: f.Bandwidth}
	if k.effect == network.Slow {
		impairment.Delay = f.By
	}
	for _, cut := range f.Cuts {
		impairment.Spans = append(impairment.Spans, network.Span{From: hosts(cut.From), To: hosts(cut.To)})
	}
	return impairment
}

// spared returns the machines that cuts leave alone.
func spared(c *cluster, cuts []plan.Cut) []string {
	struck := map[string]bool{}
	for _, cut := range cuts {
		for _, name := range slices.Concat(cut.From, cut.To) {
			struck[name] = true
		}
	}
	return slices.DeleteFunc(append(c.members(), c.plan.Clients()...), func(name string) bool { return struck[name] })
}

// describeCuts writes "a -> b" for one direction. Both are "a <-> b", or "a | b" for the sides of a partition.
func describeCuts(f *plan.Fault) string {
	var parts []string
	for i := 0; i < len(f.Cuts); i++ {
		cut, sign := f.Cuts[i], " -> "
		if i+1 < len(f.Cuts) && slices.Equal(cut.From, f.Cuts[i+1].To) && slices.Equal(cut.To, f.Cuts[i+1].From) {
			if i, sign = i+1, " <-> "; f.Kind == plan.Partition {
				sign = " | "
			}
		}
		parts = append(parts, listNames(cut.From)+sign+listNames(cut.To))
	}
	return abridge(parts, "; ")
}

func listNames(names []string) string { return abridge(names, ", ") }

// abridge keeps a note short in a large cluster. The schedule has the whole of it.
func abridge(items []string, separator string) string {
	const most = 6
	if len(items) <= most {
		return strings.Join(items, separator)
	}
	return fmt.Sprintf("%s%sand %d more", strings.Join(items[:most-1], separator), separator, len(items)-most+1)
}

func applyReset(s *supervisor, n *node, f *plan.Fault) string {
	connection, found := s.net().Reset(n.Index, f.Salt)
	if !found {
		return ""
	}
	s.env.BreakConnection(&connection, f.Kind)
	return "connection reset: " + describeConnection(s.cluster, n, &connection)
}

func applyBlackhole(s *supervisor, n *node, f *plan.Fault) string {
	connection, found := s.net().Forget(n.Index, f.Salt)
	if !found {
		return ""
	}
	s.env.BreakConnection(&connection, f.Kind)
	return "connection silently dropped: " + describeConnection(s.cluster, n, &connection)
}

func describeConnection(c *cluster, n *node, connection *network.Info) string {
	return fmt.Sprintf("%s:%d <-> %s", n.Name, connection.Local.IP.Port(), c.address(n, connection.Remote))
}
