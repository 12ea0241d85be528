package engine

import (
	"cmp"
	"regexp"
	"strings"

	"github.com/seedfall/seedfall/engine/internal/wasm"
)

// IsStandard reports whether a function, as a traceback spells it, belongs to the standard library.
func IsStandard(function string) bool {
	return wasm.IsStandard(strings.TrimPrefix(function, "created by "))
}

// loggers matches the functions that panic on behalf of their callers.
var loggers = regexp.MustCompile(`^(?:go\.uber\.org/zap|github\.com/sirupsen/logrus|github\.com/rs/zerolog)[./]|\.Panic(?:f|ln|w)?\([^()]*\)$`)

// innermostUserFrame returns the file and line of the first frame of a traceback that is neither the standard
// library's nor a logger's. If a deferred call panicked again, that is counted from the first panic.
func innermostUserFrame(stack string) string {
	var function, found, inLogger string
	goroutines, passed := 0, false
	for line := range strings.SplitSeq(stack, "\n") {
		if strings.HasPrefix(line, "goroutine ") {
			if goroutines++; found != "" || inLogger != "" {
				break
			}
		}
		place, isPlace := strings.CutPrefix(line, "\t")
		place, _, _ = strings.Cut(place, " +0x")
		place, _, _ = strings.Cut(place, " fp=0x")
		switch {
		case !isPlace || goroutines == 0:
		case strings.HasPrefix(function, "panic(") && strings.HasPrefix(stack, "panic: "):
			passed = false
		case passed || IsStandard(function):
		case loggers.MatchString(function):
			inLogger = cmp.Or(inLogger, place)
		default:
			found, passed = place, true
		}
		function = line
	}
	return cmp.Or(found, inLogger)
}
