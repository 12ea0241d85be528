package engine

import (
	"fmt"
	"strings"

	"github.com/seedfall/seedfall/engine/plan"
	"github.com/seedfall/seedfall/overlays/abi"
)

// memoryUse says what filled the memory of a process that has run out of it, given the runtime's last words.
func memoryUse(census abi.Census, report string) string {
	if census.Goroutines == 0 {
		return ""
	}
	largest := census.Largest
	text := fmt.Sprintf("heap: %s\nstacks: %s, of %s\nlargest group with one stack: %s, of %s",
		roundedSize(census.Heap), roundedSize(census.Stacks), goroutines(census.Goroutines),
		roundedSize(largest.Stacks), goroutines(largest.Goroutines))
	if _, rest, found := strings.Cut(report, fmt.Sprintf("\ngoroutine %d ", largest.FirstID)); found {
		stack, _, _ := strings.Cut(rest, "\n\n")
		if where := innermostUserFrame("goroutine " + stack); where != "" {
			text += " at " + where
		}
	}
	return text
}

func goroutines(count uint64) string {
	if count == 1 {
		return "1 goroutine"
	}
	return fmt.Sprintf("%d goroutines", count)
}

func roundedSize(bytes uint64) string {
	if bytes < uint64(plan.MiB) {
		return fmt.Sprintf("%d KiB", bytes/uint64(plan.KiB))
	}
	return fmt.Sprintf("%.1f MiB", float64(bytes)/float64(plan.MiB))
}
