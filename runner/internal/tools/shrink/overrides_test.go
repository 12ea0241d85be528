package shrink

import "testing"

func TestOnlySizesAreScaled(t *testing.T) {
	for arg, want := range map[string]string{
		"60": "30", "-keys=61": "-keys=31", "1": "1", "20s": "10s", "--for=1m30s": "--for=45s", "15.07s": "7.54s",
		"10ms": "10ms", "0s": "0s", "0": "0", "n10": "n10", "db:7000": "db:7000", "1.5": "1.5", "1..s": "1..s",
	} {
		if got := scaled([]string{arg}, 0, 0.5)[0]; got != want {
			t.Errorf("half of %q is %q, want %q", arg, got, want)
		}
	}
}
