package cause

import "math"

// The chance that a test finds a rise where there is none is at most falseAlarm, however often it is asked. It gives up
// once what it has seen is giveUp times as likely without a rise worth reporting as with one.
const (
	falseAlarm = 0.002
	giveUp     = 10
)

// riseTest is a sequential test of whether the failure is likelier from a later moment than from an earlier one. It
// takes pairs of futures, one from each moment.
//
// Only a pair in which just one future fails tells the moments apart. If both have the same chance, that is the earlier
// or the later one as by the toss of a coin, whatever the chance is, and even though the two share a salt. A likelihood
// ratio against that coin is then a martingale, which by Ville's inequality ever reaches 1/p with a chance of at most p.
type riseTest struct {
	// least is the smallest rise that is worth waiting for.
	least float64
	// Of the pairs, ups had a failure only from the later moment, and downs only from the earlier.
	pairs, ups, downs int
}

func (t *riseTest) add(before, after bool) {
	t.pairs++
	if after && !before {
		t.ups++
	} else if before && !after {
		t.downs++
	}
}

// ratio compares a coin that gives an up with some chance to a fair one.
func (t *riseTest) ratio(up float64) float64 {
	return math.Exp(float64(t.ups)*math.Log(2*up) + float64(t.downs)*math.Log(2*(1-up)))
}

// rose reports whether the rise is too large to be luck. A mean of martingales is one too, and suits more sizes of rise.
func (t *riseTest) rose() bool {
	return (t.ratio(0.75)+t.ratio(0.9)+2*t.ratio(0.99))/4 >= 1/falseAlarm
}

// hopeless reports whether there are too many downs for a steep rise, or too few ups for one of the least size.
func (t *riseTest) hopeless() bool {
	const negligible = 5 // times less than least
	enoughUps := float64(t.ups)*math.Log(negligible) + float64(t.pairs-t.ups)*math.Log((1-t.least)/(1-t.least/negligible))
	return t.ratio(0.9) <= 1.0/giveUp || enoughUps <= -math.Log(giveUp)
}
