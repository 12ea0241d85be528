package faults

import (
	"slices"

	"github.com/seedfall/seedfall/engine/internal/rng"
	"github.com/seedfall/seedfall/engine/plan"
)

// This file has the faults that follow from others, and the lengths of all.

// Due is a timed fault that is about to strike.
type Due struct {
	plan.Fault
	// Focus is the node that a fault of the whole world should single out, if any.
	Focus string
}

// timingOf returns the Timing of one seed. A swarm turns each of its parts off for some seeds. AtBoot is not in its AimAt,
// since no fault that has a time waits for that.
func timingOf(p *plan.Plan, seed uint64) plan.Timing {
	t := p.Faults.Timing
	off := func(part string) bool {
		stream := rng.New(seed, "swarm", "timing", part)
		return p.Swarm && stream.Intn(3) == 0
	}
	t.AimAt = slices.DeleteFunc(slices.Clone(t.AimAt), func(target plan.Target) bool { return target == plan.AtBoot || off(string(target)) })
	if off("burst") {
		t.Burst = 0
	}
	if off("flap") {
		t.Flap = 0
	}
	if off("long_tail") {
		t.LongTail = 0
	}
	return t
}

// Length draws the For of a fault.
func (s *Source) Length(f *plan.Fault, r plan.Range) plan.Duration {
	stream, tail := Details(f, "for"), Details(f, "tail")
	length := plan.Duration(stream.Between(int64(r.Min), int64(r.Max)))
	switch {
	case f.Kind == plan.GoroutinePause:
		length = plan.Duration(stream.Logarithmic(max(int64(r.Min), 1), max(int64(r.Max), 1)))
	case tail.Chance(float64(s.timing.LongTail)) && s.timing.Longest > r.Max:
		long := plan.Duration(tail.Logarithmic(max(int64(r.Max), 1), int64(s.timing.Longest)))
		length = max(length, min(long, s.closesAt-f.At))
	}
	return s.clip(f.At, length)
}

// clip keeps a fault out of the calm end of a run.
func (s *Source) clip(now, length plan.Duration) plan.Duration {
	if s.timing.Calm > 0 {
		length = min(length, s.closesAt-now)
	}
	return max(length, 1)
}

// CloseAt says when Close will be called.
func (s *Source) CloseAt(at plan.Duration) { s.closesAt = at }

// Struck is told that a drawn fault has begun, on or around a node. It may bring one more, and so on.
func (s *Source) Struck(now plan.Duration, f *plan.Fault, around string) {
	if s.timing.Flap == 0 && s.timing.Burst == 0 || f.Kind.Spec().Trigger != plan.AtRandomTimes {
		return
	}
	stream := Details(f, "next")
	next := Due{Fault: plan.Fault{Kind: f.Kind, Node: f.Node, Salt: uint32(stream.Uint64())}}
	if stream.Chance(float64(s.timing.Flap)) {
		next.Cuts = f.Cuts
		s.strikeAt(now+f.For+drawGap(&stream, plan.Second), next)
		return
	}
	if !stream.Chance(float64(s.timing.Burst)) {
		return
	}
	if s.index(around) < 0 || stream.Intn(3) == 0 {
		around = s.nodes[stream.Intn(max(s.servers, 1))]
	}
	if g := pick(&stream, s.generators, around); g != nil {
		next.Kind, next.Node, next.Focus = g.kind, g.node, around
		s.strikeAt(now+drawGap(&stream, max(f.For, 100*plan.Millisecond)), next)
	}
}

// pick draws one of the generators of a node or of the world, in proportion to their rates. It returns nil if there is none.
func pick(stream *rng.Stream, generators []generator, node string) (picked *generator) {
	// Of several Poisson processes, each is first in proportion to its rate.
	var first int64
	for i := range generators {
		if g := &generators[i]; g.node == node || g.node == "" {
			if gap := stream.Exponential(g.mean); picked == nil || gap < first {
				picked, first = g, gap
			}
		}
	}
	return picked
}

// drawGap draws the time between two things that belong together. Programs work on every scale of time, so each scale is as
// likely as any other.
func drawGap(stream *rng.Stream, longest plan.Duration) plan.Duration {
	return plan.Duration(stream.Logarithmic(int64(50*plan.Microsecond), int64(longest)))
}

// strikeAt adds a fault to those that the rates give.
func (s *Source) strikeAt(at plan.Duration, due Due) {
	if s.open && !s.following {
		s.extras++
		due.At = at
		s.extra.Push(at, s.extras, due)
	}
}
