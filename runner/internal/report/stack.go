package report

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/seedfall/seedfall/engine"
	"github.com/seedfall/seedfall/runner/internal/text"
)

// How much of a stack is shown. The result has it whole.
const (
	maxGoroutines = 3
	maxFrames     = 6
)

type frame struct {
	function, place string
	repeats         int
}

func (f frame) isUsers() bool { return !engine.IsStandard(f.function) }

// goroutine is one of a traceback, or several with the same stack.
type goroutine struct {
	// name is like "goroutine 7", and state like "[chan receive]".
	name, state string
	frames      []frame
	count       int
}

func (g *goroutine) title() string {
	if g.count == 1 {
		return g.name + " " + g.state + ":"
	}
	return fmt.Sprintf("%s %s, and %d more with this stack:", g.name, g.state, g.count-1)
}

var (
	goroutineTitle = regexp.MustCompile(`^(goroutine \d+) (?:.* )?(\[[^\[]*\]):$`)
	// The overlay's runtime prints these two.
	groupCount    = regexp.MustCompile(`^\[(\d{1,9}) goroutines have this stack\]$`)
	totalCount    = regexp.MustCompile(`(?m)^\[(\d{1,9}) goroutines in all\]$`)
	callArguments = regexp.MustCompile(`\([^()]*\)$| in goroutine \d+$`)
	frameOffsets  = regexp.MustCompile(` (\+0x|fp=0x).*$`)
)

// parseStack reads a Go traceback, in which a frame is a function and then, after a tab, its place.
func parseStack(stack string) []goroutine {
	var all []goroutine
	previous := ""
	for line := range strings.SplitSeq(stack, "\n") {
		if title := goroutineTitle.FindStringSubmatch(line); title != nil {
			all = append(all, goroutine{name: title[1], state: title[2], count: 1})
		} else if count := groupCount.FindStringSubmatch(line); count != nil && len(all) > 0 {
			all[len(all)-1].count, _ = strconv.Atoi(count[1]) // It has at most nine digits.
		} else if place, ok := strings.CutPrefix(line, "\t"); ok && len(all) > 0 {
			g := &all[len(all)-1]
			next := frame{function: callArguments.ReplaceAllString(previous, ""), place: frameOffsets.ReplaceAllString(place, "")}
			if n := len(g.frames); n > 0 && g.frames[n-1].function == next.function && g.frames[n-1].place == next.place {
				g.frames[n-1].repeats++
			} else if !strings.HasPrefix(next.function, "runtime.") && next.function != "panic" {
				g.frames = append(g.frames, next)
			}
		}
		previous = line
	}
	return all
}

func countGoroutines(list []goroutine) (sum int) {
	for _, g := range list {
		sum += g.count
	}
	return sum
}

// unprinted counts the goroutines that a traceback had no room for.
func unprinted(stack string, printed []goroutine) int {
	match := totalCount.FindStringSubmatch(stack)
	if match == nil {
		return 0
	}
	total, _ := strconv.Atoi(match[1]) // It has at most nine digits.
	return max(0, total-countGoroutines(printed))
}

// trimStack keeps the goroutines and frames that are most likely to matter.
func trimStack(r *engine.Result) string {
	all := parseStack(r.Stack)
	if len(all) == 0 {
		lines := strings.SplitN(strings.TrimSpace(r.Stack), "\n", 2*maxFrames+1)
		return text.Lines(text.Clip(strings.Join(lines[:min(len(lines), 2*maxFrames)], "\n"), maxFrames*maxLine))
	}
	shown := all[:1] // In a panic, that is the one that panicked.
	if r.Class != engine.Panic {
		users := slices.DeleteFunc(slices.Clone(all), func(g goroutine) bool { return !slices.ContainsFunc(g.frames, frame.isUsers) })
		if len(users) > 0 {
			shown = users[:min(len(users), maxGoroutines)]
		}
	}
	var b strings.Builder
	for _, g := range shown {
		b.WriteString(text.Line(text.Clip(g.title(), maxLine)) + "\n")
		// One frame of the standard library says what the user's code was calling.
		frames := g.frames[max(0, slices.IndexFunc(g.frames, frame.isUsers)-1):]
		for _, f := range frames[:min(len(frames), maxFrames)] {
			fmt.Fprintf(&b, "  %s  %s", text.Line(text.Clip(f.function, maxLine)), text.Line(text.Clip(f.place, maxLine)))
			if f.repeats > 0 {
				b.WriteString("  (recursive)")
			}
			b.WriteString("\n")
		}
		if len(frames) > maxFrames {
			fmt.Fprintf(&b, "  and %s\n", text.Count(len(frames)-maxFrames, "more frame"))
		}
	}
	rest := unprinted(r.Stack, all) - countGoroutines(shown)
	for _, g := range all {
		if len(g.frames) > 0 { // Else it is the runtime's own.
			rest += g.count
		}
	}
	if r.Class != engine.Panic && rest > 0 {
		fmt.Fprintf(&b, "and %s\n", text.Count(rest, "more goroutine"))
	}
	return b.String()
}
