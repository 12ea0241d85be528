package report

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/seedfall/seedfall/runner/internal/run/failure"
	"github.com/seedfall/seedfall/runner/internal/text"
)

// Variants lists the other messages of a failure, or returns "" if there are none. runs describes the runs that gave
// one, such as "seed 5".
func Variants(variants []failure.Variant, runs func(failure.Variant) string) string {
	const most = 5
	if len(variants) == 0 {
		return ""
	}
	var b strings.Builder
	b.WriteString("The same failure with other messages:\n")
	for _, v := range variants[:min(len(variants), most)] {
		fmt.Fprintf(&b, "  %s: %s\n", runs(v), text.Line(clipMessage(v.Message)))
	}
	if len(variants) > most {
		fmt.Fprintf(&b, "  and %d more\n", len(variants)-most)
	}
	return b.String()
}

// clipMessage shortens a long message. A structured logger may put the error last, so the other fields are dropped
// before anything is cut.
func clipMessage(message string) string {
	const longest = 2 * maxLine
	if len(message) <= longest {
		return message
	}
	return text.Clip(cmp.Or(failure.Brief(message), message), longest)
}
