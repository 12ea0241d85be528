package config

import (
	"github.com/seedfall/seedfall/engine/plan"
	"github.com/seedfall/seedfall/runner/internal/text"
)

// timingRules are the rules of the keys of plan.Timing.
var timingRules = map[string]rule{
	"Timing.aim":       {doc: "The share of faults that wait for one of aim_at, and not for a random time."},
	"Timing.aim_at":    {doc: "What faults may be aimed at.", oneOf: text.Strings(plan.DefaultFaults().AimAt...)},
	"Timing.burst":     {doc: "The chance that a fault brings another with it, mostly on the same node.", max: 0.9},
	"Timing.flap":      {doc: "The chance that a fault comes back soon after it has ended.", max: 0.9},
	"Timing.long_tail": {doc: "The chance that a fault's length is drawn from beyond its range."},
	"Timing.longest":   {doc: "The longest that long_tail makes a fault.", min: 1},
	"Timing.calm":      {doc: "The share of duration, at its end, in which no fault strikes or is in force."},
}
