package report

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/seedfall/seedfall/engine/plan"
	"github.com/seedfall/seedfall/runner/internal/text"
)

func unsupportedCalls(counts map[string]int) string {
	if len(counts) == 0 {
		return ""
	}
	return "unsupported calls: " + text.List(byCount(counts), 12)
}

// byCount lists names with their counts, the most frequent first.
func byCount(counts map[string]int) []string {
	names := slices.SortedFunc(maps.Keys(counts), func(a, b string) int {
		return cmp.Or(cmp.Compare(counts[b], counts[a]), cmp.Compare(a, b))
	})
	for i, name := range names {
		names[i] = fmt.Sprintf("%s %d", text.Line(text.Clip(name, 80)), counts[name])
	}
	return names
}

// faultCounts counts faults by kind.
type faultCounts map[string]int

func (c *faultCounts) add(faults []plan.Fault) {
	if *c == nil {
		*c = faultCounts{}
	}
	for _, fault := range faults {
		(*c)[string(fault.Kind)]++
	}
}

func (c faultCounts) String() string {
	if len(c) == 0 {
		return "faults: none fired"
	}
	var b strings.Builder
	line := "faults:"
	for _, item := range byCount(c) {
		if len(line)+len(item) > 100 {
			b.WriteString(line + "\n")
			line = "       "
		}
		line += " " + item + ","
	}
	return b.String() + strings.TrimSuffix(line, ",")
}
