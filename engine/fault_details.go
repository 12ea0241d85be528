package engine

import (
	"github.com/seedfall/seedfall/engine/internal/faults"
	"github.com/seedfall/seedfall/engine/plan"
)

// This file draws the details that several kinds of fault have.

func drawMode(_ *cluster, _ *node, f *plan.Fault) bool {
	stream, modes := faults.Details(f, "mode"), f.Kind.Spec().Modes
	f.Mode = modes[stream.Intn(len(modes))]
	return true
}

// drawBandwidth draws from least to plan.ThrottleSpread times that, and is as likely to give one doubling as another.
func drawBandwidth(f *plan.Fault, least plan.Size) {
	const doublings = 4
	stream := faults.Details(f, "bandwidth")
	from := int64(least) * plan.ThrottleSpread >> (1 + stream.Intn(doublings))
	f.Bandwidth = plan.Size(stream.Between(from, 2*from))
}

func perSecond(bandwidth plan.Size) string {
	if bandwidth < plan.KiB {
		return bandwidth.String() + "/s"
	}
	return roundedSize(uint64(bandwidth)) + "/s"
}
