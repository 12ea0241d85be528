package engine

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/seedfall/seedfall/engine/internal/race"
	"github.com/seedfall/seedfall/engine/internal/wasm"
	"github.com/seedfall/seedfall/engine/plan"
)

// DataRace is two accesses to one variable that nothing orders, of which one is a write.
type DataRace struct {
	Node string `json:"node"`
	// At is the virtual time of the later access.
	At plan.Duration `json:"at"`
	// Message names the two lines, in a fixed order, and Where is the first of them. Races with one Message are the same.
	Message string `json:"message"`
	Where   string `json:"where"`
	// Variable is set if it is a global.
	Variable string `json:"variable,omitempty"`
	// Report has both accesses and where their goroutines began, laid out as by go test -race.
	Report string `json:"report"`
}

// maxRaces bounds Result.Races, and maxRaceFrames each stack in a report.
const (
	maxRaces      = 20
	maxRaceFrames = 12
)

// withRaces returns what a run comes to, given its races. The first takes the place of any other failure, which it may
// well have caused.
func withRaces(r Result, sightings []sighting, dropped bool) Result {
	if len(sightings) == 0 {
		if dropped && r.Verdict == Pass {
			r.Verdict, r.Outputs = Unknown, nil
			r.Message = "too many races were suppressed only by their earlier access to tell whether all are; suppress the other side too"
		}
		return r
	}
	for _, s := range sightings {
		next := s.dataRace()
		if len(r.Races) < maxRaces && !slices.ContainsFunc(r.Races, func(other DataRace) bool { return other.Message == next.Message }) {
			r.Races = append(r.Races, next)
		}
	}
	first := r.Races[0]
	if r.Verdict != Pass {
		first.Report += fmt.Sprintf("\nThe run went on, and ended as %s: %s\n", r.Verdict, clip(r.Message, longestName))
	}
	r.Verdict, r.Class, r.Node, r.Message, r.Where, r.Explanation = Fail, Race, first.Node, first.Message, first.Where, first.Report
	r.Stack, r.Evidence, r.Outputs, r.Tail = "", nil, nil, clipHistories(sightings[0].tail)
	return r
}

func (s *sighting) dataRace() DataRace {
	places := []string{placeOf(s.Later.Stack), placeOf(s.Earlier.Stack)}
	slices.Sort(places)
	d := DataRace{Node: s.node, At: s.at, Where: places[0], Variable: s.Variable}
	if d.Message = "data race between " + places[0] + " and " + places[1]; places[0] == places[1] {
		d.Message = "data race at " + places[0]
	}

	var b strings.Builder
	fmt.Fprintf(&b, "WARNING: DATA RACE on %s at %v\n", s.node, s.at)
	writeAccess(&b, "", &s.Later, s.Address)
	b.WriteString("\n")
	writeAccess(&b, "previous ", &s.Earlier, s.Address)
	if s.Variable != "" {
		fmt.Fprintf(&b, "\nLocation is global %s.\n", s.Variable)
	}
	for _, a := range []*race.Access{&s.Later, &s.Earlier} {
		if len(a.Start) > 0 {
			fmt.Fprintf(&b, "\nGoroutine %d created at:\n", a.Goroutine)
			writeFrames(&b, a.Start)
		}
	}
	d.Report = b.String()
	return d
}

func writeAccess(b *strings.Builder, prefix string, a *race.Access, address uint32) {
	what, who := "read", fmt.Sprint("goroutine ", a.Goroutine)
	if a.Write {
		what = "write"
	}
	if a.Atomic {
		what = "atomic " + what
	}
	switch what = prefix + what; {
	case len(a.Stack) == 0:
		who = "another goroutine"
	case a.Goroutine == 0:
		who = "a timer"
	case a.Goroutine == 1:
		who = "main goroutine"
	}
	fmt.Fprintf(b, "%s%s at %#010x by %s:\n", strings.ToUpper(what[:1]), what[1:], address, who)
	writeFrames(b, a.Stack)
}

func writeFrames(b *strings.Builder, frames []wasm.Frame) {
	for _, f := range frames[:min(len(frames), maxRaceFrames)] {
		fmt.Fprintf(b, "  %s()\n      %s:%d\n", f.Function, f.File, f.Number)
	}
	if rest := len(frames) - maxRaceFrames; rest > 0 {
		fmt.Fprintf(b, "  and %d more\n", rest)
	}
}

// placeOf returns the file and line of a stack's innermost frame outside the standard library, or else of its innermost.
func placeOf(stack []wasm.Frame) string {
	if len(stack) == 0 {
		return "an unknown line"
	}
	f := stack[max(0, slices.IndexFunc(stack, func(f wasm.Frame) bool { return !IsStandard(f.Function) }))]
	return fmt.Sprintf("%s:%d", cmp.Or(f.File, f.Function), f.Number)
}
