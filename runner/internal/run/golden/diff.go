package golden

import (
	"fmt"
	"slices"
	"strings"

	"github.com/pmezard/go-difflib/difflib"
)

const (
	contextLines = 3
	// window is how many lines are compared from the first that differs, since matching them is quadratic or worse.
	window = 300
	// shownLines bounds a diff.
	shownLines = 50
)

// diff shows how an output differs from its golden file: as a unified diff for text, and otherwise by the first
// differing bytes.
func diff(name string, want, got []byte) string {
	if !isText(want) || !isText(got) {
		at := commonPrefix(want, got)
		return fmt.Sprintf("They first differ at byte %d.\n- %d bytes, there % x\n+ %d bytes, there % x\n",
			at, len(want), want[at:min(at+16, len(want))], len(got), got[at:min(at+16, len(got))])
	}
	a, b := slices.Collect(strings.Lines(string(asWritten(want, got)))), slices.Collect(strings.Lines(string(got)))
	skipped := max(0, commonPrefix(a, b)-contextLines)
	a, b = a[skipped:], b[skipped:]
	more := max(len(a), len(b)) > window
	a, b = a[:min(len(a), window)], b[:min(len(b), window)]

	lines := []string{"--- " + name, "+++ this run"}
	add := func(sign string, from []string) {
		for _, line := range from {
			body, ended := strings.CutSuffix(line, "\n")
			if lines = append(lines, sign+strings.ReplaceAll(body, "\r", `\r`)); !ended {
				lines = append(lines, `\ No newline at end of file`)
			}
		}
	}
	for _, hunk := range difflib.NewMatcher(a, b).GetGroupedOpCodes(contextLines) {
		lines = append(lines, fmt.Sprintf("@@ line %d @@", skipped+hunk[0].I1+1))
		for _, op := range hunk {
			if op.Tag == 'e' {
				add(" ", a[op.I1:op.I2])
			} else {
				add("-", a[op.I1:op.I2])
				add("+", b[op.J1:op.J2])
			}
		}
	}
	if more || len(lines) > shownLines {
		lines = append(lines[:min(len(lines), shownLines)], "(the rest is not shown)")
	}
	return strings.Join(lines, "\n") + "\n"
}

func commonPrefix[T comparable](a, b []T) (n int) {
	for n < min(len(a), len(b)) && a[n] == b[n] {
		n++
	}
	return n
}
