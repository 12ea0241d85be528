package engine

import (
	"fmt"

	"github.com/seedfall/seedfall/engine/internal/faults"
	"github.com/seedfall/seedfall/engine/plan"
)

// This file has the faults of a node's clocks. They never end, and only monotonic_drift touches its monotonic clock.

func init() {
	handlers[plan.ClockSkew] = handler{draw: drawSkew, apply: applySkew}
	handlers[plan.ClockDrift] = handler{draw: drawDrift, apply: applyDrift}
	handlers[plan.MonotonicDrift] = handler{draw: drawMonotonicDrift, apply: applyMonotonicDrift}
	handlers[plan.ClockJump] = handler{draw: drawJump, apply: applyJump}
}

const (
	billion = int64(plan.Second)
	// maxSkew, about 70 years, keeps any number of jumps from overflowing.
	maxSkew plan.Duration = 1 << 61
	// maxDrift, in parts per billion, keeps the clocks going forwards even when both kinds of drift slow them.
	maxDrift = billion / 4
)

func eitherWay(f *plan.Fault, bound int64) int64 {
	stream := faults.Details(f, "by")
	return stream.Between(-bound, bound)
}

func drawSkew(_ *cluster, n *node, f *plan.Fault) bool {
	f.By = plan.Duration(eitherWay(f, int64(n.Config.ClockSkew)))
	return true
}

func applySkew(_ *supervisor, n *node, f *plan.Fault) string {
	return n.moveClock("wall clock is off by ", f.By)
}

func drawJump(_ *cluster, n *node, f *plan.Fault) bool {
	stream := faults.Details(f, "by")
	if f.By = between(&stream, n.Config.ClockJump); stream.Bool() {
		f.By = -f.By
	}
	return true
}

func applyJump(_ *supervisor, n *node, f *plan.Fault) string {
	return n.moveClock("wall clock jumps by ", f.By)
}

func (n *node) moveClock(note string, by plan.Duration) string {
	if by == 0 {
		return ""
	}
	n.Clock.Skew = min(max(n.Clock.Skew+min(max(by, -maxSkew), maxSkew), -maxSkew), maxSkew)
	if by > 0 {
		note += "+"
	}
	return note + rounded(by)
}

func drawDrift(_ *cluster, n *node, f *plan.Fault) bool {
	f.Amount = eitherWay(f, int64(float64(n.Config.ClockDrift)*float64(billion)))
	return true
}

func applyDrift(s *supervisor, n *node, f *plan.Fault) string {
	if f.Amount == 0 {
		return ""
	}
	drift := min(max(f.Amount, -maxDrift), maxDrift)
	n.Clock.SetRates(s.env.Now, drift, n.Clock.MonotonicDrift)
	return fmt.Sprintf("wall clock drifts by %s a second", rounded(plan.Duration(drift)))
}

func drawMonotonicDrift(_ *cluster, n *node, f *plan.Fault) bool {
	f.Amount = eitherWay(f, int64(float64(n.Config.MonotonicDrift)*float64(billion)))
	return true
}

func applyMonotonicDrift(s *supervisor, n *node, f *plan.Fault) string {
	if f.Amount == 0 {
		return ""
	}
	drift := min(max(f.Amount, -maxDrift), maxDrift)
	if n.running() {
		n.main().executor.SetRates(n.Clock.Drift, drift)
	} else {
		n.Clock.SetRates(s.env.Now, n.Clock.Drift, drift)
	}
	return fmt.Sprintf("all clocks and timers drift by %s a second", rounded(plan.Duration(drift)))
}
