package report

import (
	"fmt"
	"strings"

	"github.com/seedfall/seedfall/engine"
	"github.com/seedfall/seedfall/engine/plan"
	"github.com/seedfall/seedfall/runner/internal/text"
)

func microseconds(at plan.Duration) string {
	return fmt.Sprintf("%4d.%06ds", at/plan.Second, at%plan.Second/plan.Microsecond)
}

func nodeName(node string) string {
	if node == "" {
		return "*"
	}
	return text.Line(node)
}

func upperVerdict(verdict engine.Verdict) string { return strings.ToUpper(text.Line(string(verdict))) }

// Paragraphs indents each part that is not empty, and puts a blank line before it.
func Paragraphs(parts ...string) string {
	var b strings.Builder
	for _, part := range parts {
		if part == "" {
			continue
		}
		b.WriteString("\n")
		for line := range strings.SplitSeq(strings.TrimSuffix(part, "\n"), "\n") {
			b.WriteString(strings.TrimRight("  "+line, " ") + "\n")
		}
	}
	return b.String()
}

// Time writes a virtual time briefly.
func Time(d plan.Duration) string { return formatSeconds(seconds(d)) }

func seconds(d plan.Duration) float64 { return float64(d) / float64(plan.Second) }

// formatSeconds writes a length of time briefly. It takes seconds because a sweep's total can overflow a Duration.
func formatSeconds(seconds float64) string {
	switch whole := int64(seconds); {
	case whole >= 48*3600:
		return fmt.Sprintf("%.1f days", seconds/(24*3600))
	case whole >= 3600:
		return fmt.Sprintf("%dh%02dm", whole/3600, whole/60%60)
	case whole >= 60:
		return fmt.Sprintf("%dm%02ds", whole/60, whole%60)
	}
	return fmt.Sprintf("%.3fs", seconds)
}
