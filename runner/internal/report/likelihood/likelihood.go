// Package likelihood has the result of the cause command: how likely a failure was at each moment of the run that ended
// in it, and the statistics behind that. It lies here because report.html draws it.
package likelihood

import (
	"math"

	"github.com/seedfall/seedfall/engine"
	"github.com/seedfall/seedfall/engine/plan"
	"github.com/seedfall/seedfall/engine/trace"
)

// Version is the version of a Chart as JSON.
const Version = 1

// Chart is the chance of one failure over virtual time.
type Chart struct {
	Version int `json:"version"`
	// These identify the run, and Time is when it ended.
	Seed      uint64         `json:"seed"`
	Verdict   engine.Verdict `json:"verdict"`
	TraceHash string         `json:"trace_hash"`
	Message   string         `json:"message,omitempty"`
	Time      plan.Duration  `json:"time"`
	// Points and Jumps are in order of time.
	Points []Point `json:"points"`
	Jumps  []Jump  `json:"jumps"`
	// Needed are faults of the run that are enough for the failure, and of which none can be left out.
	Needed []plan.Fault `json:"needed"`
	Runs   int          `json:"runs"`
	// Stopped says why the search ended early, if it did.
	Stopped string `json:"stopped,omitempty"`
}

// Point counts the outcomes of the futures that were forked at one time. A future is a copy of the run that goes on
// from there with other random choices.
type Point struct {
	At      plan.Duration `json:"at"`
	Futures int           `json:"futures"`
	// Failed had the same failure, and Other did not pass for another cause.
	Failed int `json:"failed"`
	Other  int `json:"other"`
	// Chance is Failed over Futures. Low and High are its 95% confidence interval.
	Chance float64 `json:"chance"`
	Low    float64 `json:"low"`
	High   float64 `json:"high"`
}

// Jump is a rise in the chance between two points that is statistically significant.
type Jump struct {
	Before Point `json:"before"`
	After  Point `json:"after"`
	// Between counts the events between the two points, and Events has a few of them.
	Events  []trace.Event `json:"events"`
	Between int           `json:"between"`
	// Exact is whether the rise was narrowed to one instant, or to a gap with no event in it.
	Exact bool `json:"exact"`
}

// Estimate fills in the chance and Wilson's interval, to four places.
func (p *Point) Estimate() {
	const z = 1.959964
	n := float64(p.Futures)
	chance := float64(p.Failed) / n
	centre, spread := chance+z*z/(2*n), z*math.Sqrt(chance*(1-chance)/n+z*z/(4*n*n))
	round := func(x float64) float64 { return math.Round(min(max(x, 0), 1)*1e4) / 1e4 }
	p.Chance, p.Low, p.High = round(chance), round((centre-spread)/(1+z*z/n)), round((centre+spread)/(1+z*z/n))
}
