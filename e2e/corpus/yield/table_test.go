//go:build linux

package main

import (
	"slices"
	"testing"
	"time"
)

func measured(name, columnName string, misses int, found ...time.Duration) *cell {
	c := &cell{bug: bug{name: name}, column: column{name: columnName}, budget: 64 * time.Second, finds: len(found), tries: len(found) + misses}
	c.times = slices.Repeat([]time.Duration{c.budget}, misses)
	for _, s := range found {
		c.times = append(c.times, s*time.Second)
	}
	return c
}

func TestTableCountsAMissAtTheBudget(t *testing.T) {
	got := table([][]*cell{
		{measured("rare", "old", 3), measured("rare", "new", 2, 8, 1)},
		{measured("common", "old", 1, 5, 1, 3), measured("common", "new", 0, 9, 1, 1, 1)},
	})
	const want = `| Bug | old | new |
|---|---|---|
| rare | > 64 s (0/3) | > 36 s (2/4) |
| common | 4.00 s (3/4) | 1.00 s (4/4) |
| Geometric mean | 16 s | 6.00 s |
| Times better than old | 1.00 | 2.67 |

Median CPU time, with the seeds or the searches of explore that found the bug. A miss counts as 64 s.
`
	if got != want {
		t.Errorf("got:\n%s\nwant:\n%s", got, want)
	}
}

func TestDrawnSearchesHaveTheMedianOfRealOnes(t *testing.T) {
	// One seed in 10 finds the bug, so half of the searches need 7 seeds or fewer: 0.9^7 is 0.48.
	samples := append(slices.Repeat([]sample{{cpu: time.Second}}, 9), sample{time.Second, true})
	for _, c := range []struct {
		samples      []sample
		budget, want time.Duration
	}{{samples, time.Minute, 9 * time.Second}, {samples, 5 * time.Second, 5 * time.Second}, {samples[:9], time.Minute, time.Minute}} {
		if got := (&cell{times: drawSearches(c.samples, 2*time.Second, c.budget)}).median(); got != c.want {
			t.Errorf("%d samples, a load of 2s and a budget of %v: the median is %v, want %v", len(c.samples), c.budget, got, c.want)
		}
	}
}
