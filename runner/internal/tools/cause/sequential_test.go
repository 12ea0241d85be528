package cause

import (
	"math/rand/v2"
	"testing"
)

// decide runs many tests between moments with two chances. It returns the share that found a rise, and their mean length.
func decide(before, after float64) (found, pairs float64) {
	const trials = 4000
	random := rand.New(rand.NewPCG(1, 2))
	for range trials {
		t := riseTest{least: leastRise}
		for t.pairs < defaultFutures*maxGrowth && !t.rose() && (t.pairs < defaultFutures || !t.hopeless()) {
			t.add(random.Float64() < before, random.Float64() < after)
		}
		if pairs += float64(t.pairs) / trials; t.rose() {
			found += 1.0 / trials
		}
	}
	return found, pairs
}

// With no rise, ups and downs are a random walk. This adds up the chances of all walks that ever look like a rise.
func TestLookingAfterEveryPairRaisesFewFalseAlarms(t *testing.T) {
	alarms, byUps := 0.0, []float64{1}
	for steps := 1; steps <= defaultFutures*maxGrowth; steps++ {
		next := make([]float64, steps+1)
		for ups, chance := range byUps {
			next[ups] += chance / 2
			next[ups+1] += chance / 2
		}
		for ups := range next {
			if (&riseTest{ups: ups, downs: steps - ups}).rose() {
				alarms, next[ups] = alarms+next[ups], 0
			}
		}
		byUps = next
	}
	if alarms > falseAlarm || alarms < falseAlarm/4 {
		t.Errorf("the chance of a false alarm is %v", alarms)
	}
}

func TestAClearAnswerTakesFewPairs(t *testing.T) {
	for _, c := range []struct{ before, after, leastFound, mostPairs float64 }{
		{0, 1, 0.999, 11},
		{0.2, 1, 0.99, 16},
		{0.1, 0.7, 0.95, 25},
		{0, 0.2, 0.9, 60},
		{0, 0, 0, 20},
		{1, 1, 0, 20},
		{0.5, 0.5, 0, 20},
	} {
		if found, pairs := decide(c.before, c.after); found < c.leastFound || pairs > c.mostPairs+0.01 {
			t.Errorf("from %v to %v: %.3f found a rise, in %.1f pairs", c.before, c.after, found, pairs)
		}
	}
}
