package seeds

import (
	"slices"
	"strings"
	"testing"
)

func TestParse(t *testing.T) {
	for spec, want := range map[string]string{
		"1-50,77":          "1-50,77",
		" 9 , 3 - 5,4,010": "3-5,9,10",
		"0":                "0",
		"1-1000000":        "1-1000000",
		"18446744073709551613-18446744073709551615": "18446744073709551613-18446744073709551615",
	} {
		seeds, err := Parse(spec)
		if got := strings.Join(Ranges(seeds), ","); err != nil || got != want {
			t.Errorf("Parse(%q) = %s, %v; want %s", spec, got, err, want)
		}
	}
}

func TestParseRefuses(t *testing.T) {
	for spec, want := range map[string]string{
		"":                       "not a seed",
		"1,":                     "not a seed",
		"-1":                     "not a seed",
		"1-2-3":                  "not a seed",
		"1..5":                   "not a seed",
		"0x10":                   "not a seed",
		"18446744073709551616":   "not a seed",
		"5-1":                    "backwards",
		"1-1000000000":           "more than 1000000 seeds",
		"1-1000000,0":            "more than 1000000 seeds",
		"0-18446744073709551615": "more than 1000000 seeds",
	} {
		if _, err := Parse(spec); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("Parse(%q) gave %v, want %q", spec, err, want)
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add("1-50,77, 3-4")
	f.Fuzz(func(t *testing.T, spec string) {
		seeds, err := Parse(spec)
		if err != nil {
			return
		}
		again, err := Parse(strings.Join(Ranges(seeds), ","))
		if err != nil || !slices.Equal(again, seeds) || !slices.IsSorted(seeds) || len(seeds) > Max {
			t.Errorf("%q does not read back from %q: %v", spec, Ranges(seeds), err)
		}
	})
}
