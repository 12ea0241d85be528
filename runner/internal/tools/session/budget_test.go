package session

import "testing"

func FuzzBudget(f *testing.F) {
	for _, s := range []string{"500", "1h30m", "0", "-5s", "99999999999999999999"} {
		f.Add(s)
	}
	f.Fuzz(func(t *testing.T, s string) {
		var b, again budget
		if b.Set(s) != nil {
			return
		}
		if err := again.Set(b.String()); err != nil || again != b || (b.runs > 0) == (b.time > 0) {
			t.Errorf("%q is %+v, which reads back as %+v, %v", s, b, again, err)
		}
	})
}
