//go:build linux

package main

import (
	"fmt"
	"math"
	"strings"
)

// table has a row for each bug, then each column's geometric mean, and how many times better that is than the first's.
func table(rows [][]*cell) string {
	var b strings.Builder
	line := func(head string, text func(column int) string) {
		b.WriteString("| " + head)
		for column := range rows[0] {
			b.WriteString(" | " + text(column))
		}
		b.WriteString(" |\n")
	}
	mean := func(column int) float64 {
		sum := 0.0
		for _, row := range rows {
			sum += math.Log(row[column].median().Seconds())
		}
		return math.Exp(sum / float64(len(rows)))
	}
	first := rows[0][0]
	line("Bug", func(i int) string { return rows[0][i].column.name })
	b.WriteString(strings.Repeat("|---", 1+len(rows[0])) + "|\n")
	for _, row := range rows {
		line(row[0].bug.name, func(i int) string { return row[i].String() })
	}
	line("Geometric mean", func(i int) string { return seconds(mean(i)) })
	line("Times better than "+first.column.name, func(i int) string { return fmt.Sprintf("%.2f", mean(0)/mean(i)) })
	fmt.Fprintf(&b, "\nMedian CPU time, with the seeds or the searches of explore that found the bug. A miss counts as %s.\n", seconds(first.budget.Seconds()))
	return b.String()
}

func seconds(s float64) string {
	if s >= 10 {
		return fmt.Sprintf("%.0f s", s)
	}
	return fmt.Sprintf("%.2f s", s)
}
