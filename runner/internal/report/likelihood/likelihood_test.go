package likelihood

import "testing"

func TestEstimate(t *testing.T) {
	for _, want := range []Point{
		{Futures: 10, Failed: 0, Chance: 0, Low: 0, High: 0.2775},
		{Futures: 100, Failed: 50, Chance: 0.5, Low: 0.4038, High: 0.5962},
		{Futures: 10, Failed: 10, Chance: 1, Low: 0.7225, High: 1},
	} {
		got := Point{Futures: want.Futures, Failed: want.Failed}
		if got.Estimate(); got != want {
			t.Errorf("got %+v, want %+v", got, want)
		}
	}
}
