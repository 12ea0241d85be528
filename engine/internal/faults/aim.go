package faults

import (
	"slices"
	"strconv"

	"github.com/seedfall/seedfall/engine/internal/rng"
	"github.com/seedfall/seedfall/engine/plan"
	"github.com/seedfall/seedfall/engine/trace"
)

// This file aims faults at what the programs do. A fault that is aimed waits from its random time until its target comes
// up, and is then an ordinary timed fault. So a schedule holds only times, and knows nothing of aiming.

// host is what a Source knows of one machine.
type host struct {
	aimed []aimed
	stops []stopWait
	// boots counts the starts of its program.
	boots int
	// sent counts its recent messages. It halves whenever a busyPeriod has passed.
	sent   uint32
	period int64
}

// aimed is a fault that waits for an event on its machine.
type aimed struct {
	Due
	target plan.Target
	// left is how many more such events it waits for.
	left int64
}

const (
	// maxWaiting bounds each list of waiting faults. The oldest gives way, as its target may never come up.
	maxWaiting = 8
	// maxSkip and maxBootSkip are the most events that a fault lets pass, so that it does not always hit the first of a row.
	maxSkip, maxBootSkip = 8, 32
	busyPeriod           = 250 * plan.Millisecond
)

// aim returns a drawn fault as it is to strike now, or false if it has begun to wait.
func (s *Source) aim(due Due) (Due, bool) {
	stream := Details(&due.Fault, "aim")
	if len(s.timing.AimAt) == 0 || !stream.Chance(float64(s.timing.Aim)) {
		return due, true
	}
	node := s.index(due.Node)
	if node < 0 {
		node = stream.Intn(max(s.servers, 1))
	}
	switch target := s.timing.AimAt[stream.Intn(len(s.timing.AimAt))]; {
	case target == plan.AtBusiest:
		return s.moveTo(due, s.busiest(due.At)), true
	case target == plan.AtHeal:
		s.healing = appendWithin(s.healing, due, maxWaiting)
	case target == plan.AtRare && due.Kind == plan.GoroutinePause:
		return due, true // It chooses its own stop, and half of the time a rare one.
	case target == plan.AtRare:
		s.hosts[node].stops = appendWithin(s.hosts[node].stops, stopWait{s.moveTo(due, node), drawFilter(&stream, true)}, maxWaiting)
	default:
		s.hosts[node].aimed = appendWithin(s.hosts[node].aimed, aimed{s.moveTo(due, node), target, stream.Logarithmic(1, maxSkip)}, maxWaiting)
	}
	return Due{}, false
}

// moveTo returns a fault that is centred on a node, unless its kind is off there.
func (s *Source) moveTo(due Due, node int) Due {
	name := s.nodes[node]
	if due.Node == "" {
		due.Focus = name
	} else if slices.ContainsFunc(s.generators, func(g generator) bool { return g.kind == due.Kind && g.node == name }) {
		due.Node = name
	}
	return due
}

func (s *Source) index(name string) int { return slices.Index(s.nodes[:s.servers], name) }

func (h *host) recentlySent(now plan.Duration) uint32 {
	return h.sent >> min(int64(now/busyPeriod)-h.period, 32)
}

func (s *Source) busiest(now plan.Duration) (most int) {
	for i := range s.servers {
		if s.hosts[i].recentlySent(now) > s.hosts[most].recentlySent(now) {
			most = i
		}
	}
	return most
}

// Notice is told of each event on a machine.
func (s *Source) Notice(now plan.Duration, node int, event trace.Type) {
	h := &s.hosts[node]
	switch event {
	case trace.TypeSend:
		h.sent, h.period = h.recentlySent(now)+1, int64(now/busyPeriod)
	case trace.TypeStart:
		s.noticeBoot(node)
	case trace.TypeRestart:
		s.noticeBoot(node)
		s.Healed(now, s.nodes[node])
	}
	if len(h.aimed) == 0 || s.immune[node] {
		return
	}
	// Only the oldest that waits for such an event counts it, so that they do not all strike at once.
	i := slices.IndexFunc(h.aimed, func(a aimed) bool { return isTarget(a.target, event) })
	if i < 0 {
		return
	}
	if h.aimed[i].left--; h.aimed[i].left == 0 {
		s.strikeSoon(now, h.aimed[i].Due)
		h.aimed = slices.Delete(h.aimed, i, i+1)
	}
}

func isTarget(target plan.Target, event trace.Type) bool {
	switch event {
	case trace.TypeFsync, trace.TypeFdatasync, trace.TypeMsync, trace.TypeSyncWrite, trace.TypeSync:
		return target == plan.AtSync || target == plan.AtBoot
	case trace.TypeCreate, trace.TypeRename, trace.TypeExchange, trace.TypeRemove, trace.TypeTruncate, trace.TypeAllocate, trace.TypeLink:
		return target == plan.AtFile || target == plan.AtBoot
	case trace.TypeWrite, trace.TypeStore:
		return target == plan.AtWrite || target == plan.AtBoot
	case trace.TypeSend:
		return target == plan.AtSend
	case trace.TypeConnect, trace.TypeAccept:
		return target == plan.AtConnect
	}
	return false
}

// noticeBoot may aim a fault that stops a node at the process that is starting on it. No rate could do that, since a first
// boot is over in a moment and comes only once. Nor does a swarm turn it off: a second start hides no later bug.
func (s *Source) noticeBoot(node int) {
	h := &s.hosts[node]
	if h.boots++; s.following {
		return
	}
	// To a new process every stop is rare, so those that waited for one would all be spent on its start.
	h.stops, h.aimed = nil, slices.DeleteFunc(h.aimed, func(a aimed) bool { return a.target == plan.AtBoot })
	stream := rng.New(s.seed, "boot", s.nodes[node], strconv.Itoa(h.boots))
	chance := s.bootChance
	if h.boots > firstBoots {
		chance /= 4
	}
	if !stream.Chance(chance) {
		return
	}
	if g := pick(&stream, s.stoppers, s.nodes[node]); g != nil {
		due := Due{Fault: plan.Fault{Kind: g.kind, Node: g.node, Salt: uint32(stream.Uint64())}}
		h.aimed = slices.Insert(h.aimed, 0, aimed{due, plan.AtBoot, stream.Logarithmic(1, maxBootSkip)})
	}
}

// firstBoots is how many boots get the whole chance. If the first was cut short, the second is the one that sets up a disk.
const firstBoots = 2

// Healed is told that a fault has ended, and on which node, if on one.
func (s *Source) Healed(now plan.Duration, name string) {
	if len(s.healing) == 0 {
		return
	}
	due := s.healing[0]
	s.healing = s.healing[1:]
	stream := Details(&due.Fault, "after heal")
	if node := s.index(name); node >= 0 && stream.Bool() {
		due = s.moveTo(due, node)
	}
	s.strikeAt(now+drawGap(&stream, plan.Second), due)
}

// strikeSoon makes a fault strike before the next system call, or within the time that a few take.
func (s *Source) strikeSoon(now plan.Duration, due Due) {
	delay := plan.Duration(1)
	if stream := Details(&due.Fault, "delay"); stream.Intn(3) == 0 {
		delay = drawGap(&stream, 10*plan.Millisecond)
	}
	s.strikeAt(now+delay, due)
}
