package verify

import (
	"math"
	"strings"
	"testing"
)

func TestSeedsFor(t *testing.T) {
	for rate, want := range map[float64]float64{0.01: 299, 0.015: 199, 0.5: 5, 0.95: 1, 1: 1} {
		if got := seedsFor(rate, 0.95); got != want {
			t.Errorf("at a rate of %v: got %v, want %v", rate, got, want)
		}
	}
}

func TestAGuestsWordsStayText(t *testing.T) {
	table := markdown("//a:b", &Proof{Verdict: Fail, Checks: []Check{{"Fresh seeds", Fail, "| pass |\n<img> [a](b) `c`"}}})
	if want := "| Fresh seeds | fail | \\| pass \\|\\\\n\\<img\\> \\[a\\](b) \\`c\\` |\n"; !strings.Contains(table, want) {
		t.Errorf("got\n%s", table)
	}
	if got := fenced("```\n"); got != "````\n```\n````\n" {
		t.Errorf("got %q", got)
	}
}

func FuzzShare(f *testing.F) {
	for _, s := range []string{"3/200", "1.5%", "0.015", "0/0", "NaN", "Inf/Inf", "1/2%"} {
		f.Add(s)
	}
	f.Fuzz(func(t *testing.T, s string) {
		if rate, ok := share(s); ok && (rate <= 0 || rate > 1 || math.IsNaN(seedsFor(rate, 0.95))) {
			t.Errorf("%q is %v", s, rate)
		}
	})
}
