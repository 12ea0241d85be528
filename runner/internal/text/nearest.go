package text

import (
	"fmt"
	"strings"
)

// Unknown returns the error message for a name that is not among the known names, with the nearest as a suggestion:
// unknown node "bd"; did you mean "db"?
func Unknown[S ~string](noun string, name S, names []S) string {
	known := Strings(names...)
	complaint := fmt.Sprintf("unknown %s %s", noun, Quote(string(name)))
	if len(known) == 0 {
		return complaint + "; there are none"
	}
	nearest, near := Nearest(string(name), known)
	switch {
	case near:
		return fmt.Sprintf("%s; did you mean %s?", complaint, Quote(nearest))
	case len(known) <= 13:
		return fmt.Sprintf("%s; choose from %s", complaint, Line(strings.Join(known, ", ")))
	}
	return fmt.Sprintf("%s; the nearest is %s", complaint, Quote(nearest))
}

// Strings converts values of a named string type to strings.
func Strings[S ~string](names ...S) []string {
	list := make([]string, len(names))
	for i, name := range names {
		list[i] = string(name)
	}
	return list
}

// Nearest returns the known name most like name, and whether it is close enough to be a typo.
func Nearest(name string, known []string) (nearest string, near bool) {
	name = fold(name)
	best := 0
	for i, candidate := range known {
		folded := fold(candidate)
		// Costs are in half edits, so that an abbreviation (3) ranks between one typo (2) and two (4).
		cost := 2 * distance(name, folded)
		if min(len(name), len(folded)) >= 3 && (strings.Contains(folded, name) || strings.HasPrefix(name, folded)) {
			cost = min(cost, 3)
		}
		if i == 0 || cost < best {
			nearest, best = candidate, cost
		}
	}
	return nearest, len(known) > 0 && best <= max(3, (2*len(name)+2)/3)
}

var separators = strings.NewReplacer("_", "", "-", "", " ", "")

// fold removes case and separators, so that max_down matches maxDown. It also cuts s short, which bounds the cost of
// distance.
func fold(s string) string { return separators.Replace(strings.ToLower(s[:min(len(s), 64)])) }

// distance counts the insertions, deletions, changes and swaps of neighbours that turn a into b.
func distance(a, b string) int {
	older, old, row := make([]int, len(b)+1), make([]int, len(b)+1), make([]int, len(b)+1)
	for j := range row {
		row[j] = j
	}
	for i := range len(a) {
		older, old, row = old, row, older
		row[0] = i + 1
		for j := range len(b) {
			change := old[j]
			if a[i] != b[j] {
				change++
			}
			row[j+1] = min(change, old[j+1]+1, row[j]+1)
			if i > 0 && j > 0 && a[i] == b[j-1] && a[i-1] == b[j] {
				row[j+1] = min(row[j+1], older[j-1]+1)
			}
		}
	}
	return row[len(b)]
}
